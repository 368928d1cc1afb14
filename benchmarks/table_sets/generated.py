"""Tables whose label is a formula of three comparisons, hidden among columns that do not matter.

Each comparison's outcome is drawn first, and then columns that have that outcome. A look-alike is
drawn in the very same way from an outcome that the label ignores, so only the label tells it from
a true comparison. No gap is left at a boundary: amounts differ by a cent, and dates by a day.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.random import Generator

from .split import Split, split_of

TARGET = "label"
LEVELS = np.array(["amber", "blue", "coral", "green", "grey", "olive", "red", "white"])
LOOK_ALIKE_SHARE = 0.5  # of the columns that do not matter, as far as whole comparisons fit
BLANK_COLUMNS, BLANK_CELLS = 0.3, 0.1  # shares of the single columns, and of such a column's cells

Columns = list[np.ndarray]


@dataclass(frozen=True)
class Draw:
    """Random values, one for each row."""

    rng: Generator
    is_test: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.is_test)

    def flags(self, chance: float) -> np.ndarray:
        return self.rng.random(self.rows) < chance

    def signs(self) -> np.ndarray:
        return self.rng.choice([-1, 1], self.rows)

    def log_uniform(self, low: float, high: float) -> np.ndarray:
        return low * (high / low) ** self.rng.random(self.rows)

    def cents(self, spread: float = 0.5) -> np.ndarray:
        typical = self.rng.choice([5_000, 20_000, 100_000])
        return np.ceil(typical * self.rng.lognormal(0, spread, self.rows))

    def dates(self) -> np.ndarray:
        return np.datetime64("2022-01-01", "s") + self.days(0, 1_000)

    def days(self, low: int, high: int) -> np.ndarray:
        return self.rng.integers(low, high + 1, self.rows).astype("timedelta64[D]")

    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        """Two codes that differ in every row. Half of the test rows' codes are new."""
        size, prefix = self.rng.choice([20, 50, 100]), self.rng.choice(["K", "QX", "ZR"])
        book = np.array([f"{prefix}-{number}" for number in 1000 + self.rng.permutation(2 * size)])
        first = self.rng.integers(size, size=self.rows)
        second = (first + self.rng.integers(1, size, self.rows)) % size
        shift = self.is_test * (size // 2)
        return book[first + shift], book[second + shift]

    def gaps(self, within: np.ndarray, tolerance: float) -> np.ndarray:
        """Signed differences: up to the tolerance where `within`, elsewhere up to ten times it."""
        size = np.where(within, self.rng.random(self.rows), self.log_uniform(1, 10))
        return tolerance * size * self.signs()

    def rows_where(self, holds: np.ndarray, pool: np.ndarray, outcomes: np.ndarray) -> Columns:
        """For each row, a row of the pool with the outcome that it needs."""
        yes, no = (self.rng.choice(pool[side], self.rows) for side in (outcomes, ~outcomes))
        return list(np.where(holds[:, None], yes, no).T)


def equal(draw: Draw, holds: np.ndarray) -> Columns:
    """a = b, on codes."""
    a, other = draw.codes()
    return [a, np.where(holds, a, other)]


def after(draw: Draw, holds: np.ndarray) -> Columns:
    """a > b, on dates up to a month apart."""
    b = draw.dates()
    return [b + np.where(holds, draw.days(1, 30), draw.days(-30, 0)), b]


def near(draw: Draw, holds: np.ndarray) -> Columns:
    """|a − b| ≤ t, to the cent."""
    b = draw.cents()
    # Half a cent more, so that rounding carries no row across the boundary.
    a = b + np.round(draw.gaps(holds, draw.rng.choice([50, 100, 200]) + 0.5))
    return [a / 100, b / 100]


def in_proportion(draw: Draw, holds: np.ndarray) -> Columns:
    """|log(a / b)| ≤ t, on amounts so spread out that no absolute tolerance would do."""
    b = draw.cents(spread=1.2) / 100
    return [b * np.exp(draw.gaps(holds, draw.rng.choice([0.02, 0.05, 0.1]))), b]


def total(draw: Draw, holds: np.ndarray) -> Columns:
    """a + b = c, to the cent. A wrong total is off by up to 20.00."""
    a, b = draw.cents(), draw.cents()
    error = np.where(holds, 0, np.floor(draw.log_uniform(1, 2_000)) * draw.signs())
    return [a / 100, b / 100, (a + b + error) / 100]


def count(draw: Draw, holds: np.ndarray) -> Columns:
    """Among four like columns, either some two are equal, or two or more hold one given value."""
    if draw.rng.random() < 0.5:
        pool = draw.rng.integers(1, 10, (10_000, 4))
        return draw.rows_where(holds, pool, (np.diff(np.sort(pool)) == 0).any(axis=1))
    levels = draw.rng.choice(LEVELS, 3, replace=False)
    pool = draw.rng.choice(levels, (10_000, 4))
    return draw.rows_where(holds, pool, (pool == levels[0]).sum(axis=1) >= 2)


KINDS: list[Callable[[Draw, np.ndarray], Columns]] = [
    equal,
    after,
    near,
    in_proportion,
    total,
    count,
]
SINGLES: list[Callable[[Draw], np.ndarray]] = [
    lambda draw: draw.cents() / 100,
    lambda draw: draw.rng.normal(size=draw.rows).round(3),
    lambda draw: draw.rng.poisson(draw.rng.uniform(1, 20), draw.rows),
    lambda draw: draw.dates(),
    lambda draw: draw.rng.choice(LEVELS[: draw.rng.integers(3, len(LEVELS) + 1)], draw.rows),
    lambda draw: draw.codes()[0],
    lambda draw: draw.flags(draw.rng.uniform(0.2, 0.8)),
]
# Each formula, and the chances of its three terms that make the classes about even.
FORMULAS = {
    "and": (lambda p, q, r: p & q & r, (0.8, 0.8, 0.8)),
    "or": (lambda p, q, r: p | q | r, (0.2, 0.2, 0.2)),
    "majority": (lambda p, q, r: p & q | p & r | q & r, (0.5, 0.5, 0.5)),
    "mixed": (lambda p, q, r: p & q | r, (0.6, 0.6, 0.2)),
}


@dataclass(frozen=True)
class Generated:
    split: Split
    truth: dict[str, tuple[str, ...]]  # each true comparison's kind, and its columns
    formula: str


def distractors(draw: Draw, width: int, kinds: list, chances: list[float]) -> list[pd.Series]:
    """`width` columns that do not matter: look-alikes of the true kinds in turn, then singles."""
    columns: list[pd.Series] = []
    for turn in range(width):
        if len(columns) >= LOOK_ALIKE_SHARE * width:
            break
        alike = kinds[turn % 3](draw, draw.flags(chances[turn % 3]))
        if len(columns) + len(alike) <= width:
            columns += map(pd.Series, alike)
    while len(columns) < width:
        single = pd.Series(draw.rng.choice(SINGLES)(draw))
        has_blanks = single.dtype != bool and draw.rng.random() < BLANK_COLUMNS
        columns.append(single.mask(draw.flags(BLANK_CELLS)) if has_blanks else single)
    return columns


def generate(
    width: int, seed: int, rows: int = 600, test_rows: int = 2_000, random_labels: bool = False
) -> Generated:
    """A table of `width` columns, at least 9, named c0, c1, ... in a random order.

    Seeds 0 and 1 share the six kinds between them, as do 2 and 3, and so on. The formulas come in
    turn, and a term is its comparison or the opposite. `random_labels` shuffles the labels alone.
    """
    dealt = np.random.default_rng([width, seed // 2, 0]).permutation(KINDS)
    kinds = list(dealt.reshape(2, 3)[seed % 2])
    draw = Draw(np.random.default_rng([width, seed, 1]), np.arange(rows + test_rows) >= rows)
    name = list(FORMULAS)[seed % len(FORMULAS)]
    formula, chances = FORMULAS[name]
    terms = [draw.flags(chance) for chance in chances]
    outcomes = [term ^ (draw.rng.random() < 0.5) for term in terms]

    names = iter(f"c{place}" for place in draw.rng.permutation(width))
    columns, truth = {}, {}
    for kind, holds in zip(kinds, outcomes, strict=True):
        compared = {next(names): pd.Series(values) for values in kind(draw, holds)}
        columns |= compared
        truth[kind.__name__] = tuple(compared)
    others = distractors(draw, width - len(columns), kinds, [holds.mean() for holds in outcomes])
    columns |= zip(names, others, strict=True)

    table = pd.DataFrame({f"c{place}": columns[f"c{place}"] for place in range(width)})
    labels = formula(*terms).astype(int)
    table[TARGET] = draw.rng.permutation(labels) if random_labels else labels
    return Generated(split_of(table.iloc[:rows], table.iloc[rows:], TARGET), truth, name)


def ranked_first(truth: dict[str, tuple[str, ...]], found: list[tuple[str, ...]]) -> bool:
    """Whether a ranking names every true set of columns before it names any distractor.

    A comparison within a true set, such as one pair of four counted columns, is neither.
    """
    true_sets = {frozenset(columns) for columns in truth.values()}
    leading = takewhile(
        lambda columns: any(map(columns.issubset, true_sets)), map(frozenset, found)
    )
    return true_sets <= set(leading)
