"""Training one network on a table's units, under the group lasso."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.measures import Calendar, Linear, Spread, Values
from relprior.models.table.network.ensemble import Member, run
from relprior.models.table.units import Answer, Group, activity, places
from relprior.network import Layer
from relprior.prior.group_lasso import group_lasso, no_comparisons
from relprior.training.settings import Settings
from relprior.training.start import Progress
from relprior.training.trainers import train

LEVELS = 255
"""A unit is kept in a byte, so that a million rows of them fit in memory."""
MOST_GAIN = 3.0
BLANKED_SHARE, _MOST_BLANKED = 0.02, 32
_CELLS = 2**23
"""About the most units that are held as floats at once."""


class Plan(NamedTuple):
    """How one network is trained.

    Under Adam, a group's weights move at about the ratio of their gradient to its noise, and the
    proximal step takes back the strength. A gradient that n rows give by chance has the ratio
    √(batch / n). So `strength` is given in that unit, and means the same on a table of any size.
    """

    strength: float
    steps: int
    width: int
    batch: int
    lr: float
    decay: float


@dataclass(frozen=True, eq=False)
class Examples:
    """Some rows' units, labels and weights. Indexing gives the units as the trainer reads them."""

    groups: Sequence[Group]
    units: NDArray[np.uint8]  # Of all the table's rows.
    y: NDArray[np.intp]
    weights: NDArray[np.float64]
    rows: NDArray[np.intp]
    classes: int
    mean: NDArray[np.float32]
    gain: NDArray[np.float32]
    dtype = np.dtype(np.float32)

    @classmethod
    def of(cls, groups: Sequence[Group], V: Values, y: NDArray, weights: NDArray) -> Self:
        """Centre each unit, and scale each group toward a variance of 1 in all."""
        units, done = np.empty((len(y), sum(group.width for group in groups)), np.uint8), 0
        for part in activity(groups, V):
            part *= LEVELS
            units[done : (done := done + len(part))] = np.rint(part, out=part)
        sample = units[:: units.size // _CELLS + 1] / np.float32(LEVELS)
        gain = variance = sample.var(axis=0)
        for place in places(groups):
            gain[place] = max(variance[place].sum(), MOST_GAIN**-2) ** -0.5
        rows, classes = np.arange(len(y)), int(y.max()) + 1
        return cls(groups, units, y, weights, rows, classes, sample.mean(axis=0), gain)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.units.shape[1]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        scaled: NDArray = self.units[self.rows[rows]] * (self.gain / LEVELS)
        scaled -= self.gain * self.mean
        return scaled

    def only(self, rows: NDArray[np.intp]) -> Self:
        """Return those of the table's rows."""
        return replace(self, rows=rows)

    @property
    def never_blank(self) -> list[slice]:
        """Where the conditions stand that could meet a blank, though they met none in the table."""
        return [
            place
            for group, place in zip(self.groups, places(self.groups), strict=True)
            if isinstance(group, Answer)
            and isinstance(group.measure, Linear | Spread | Calendar)
            and self.units[:, place].any(axis=1).all()
        ]

    def merged(self) -> Self:
        """Return one row for each pattern of a few yes-or-no units and label, weighing them all.

        Light copies, with a condition blanked, teach what the label is where that is not known.
        """
        keys = (self.units[self.rows] > 0) @ (1 << np.arange(self.shape[1])) * self.classes
        _, first, which = np.unique(keys + self.y[self.rows], True, True)
        rows, weights = self.rows[first], np.bincount(which, self.weights[self.rows])
        commonest = np.argsort(-weights, kind="stable")[:_MOST_BLANKED]
        parts: list[tuple[NDArray, ...]] = [(self.units[rows], self.y[rows], weights)]
        for place in self.never_blank:
            units = self.units[rows[commonest]]
            units[:, place] = 0
            parts.append((units, self.y[rows[commonest]], BLANKED_SHARE * weights[commonest]))
        units, y, masses = map(np.concatenate, zip(*parts, strict=True))
        return replace(self, units=units, y=y, weights=masses, rows=np.arange(len(y)))

    def logits(self, member: Member) -> NDArray[np.float32]:
        """Return a trained network's outputs on these rows."""
        parts = np.array_split(self.rows, len(self) * self.shape[1] // _CELLS + 1)
        return np.concatenate([run(member, self.units[p] / np.float32(LEVELS)) for p in parts])


def trained(examples: Examples, plan: Plan, seed: int, device: str, progress: Progress) -> Member:
    """Return a network that reads the units as they are, from 0 to 1."""
    rows, groups = len(examples), examples.groups
    batch, weights = _even_batch(rows, plan.batch), examples.weights[examples.rows]
    if not groups:  # The classes' shares, as if each had half a row more.
        shares = np.bincount(examples.y[examples.rows], weights, examples.classes)
        logits = np.log(shares + 0.5 * examples.weights.min())
        return (Layer(np.zeros((examples.classes, 0), np.float32), logits.astype(np.float32)),)
    group_of_unit = np.repeat(np.arange(len(groups)), [group.width for group in groups])
    settings = Settings(
        relation=no_comparisons(len(group_of_unit)),
        method=group_lasso(group_of_unit, np.ones(len(groups)), plan.decay),
        hidden=plan.width,
        depth=2,
        strength=plan.strength * (batch / rows) ** 0.5,
        lr=plan.lr,
        epochs=max(2, round(plan.steps / -(-rows // batch))),
        batch_size=batch,
        seed=seed,
    )
    (network,) = train(
        settings,
        examples if rows * len(group_of_unit) > _CELLS else examples[np.arange(rows)],
        examples.y[examples.rows],
        classes=examples.classes,
        weights=weights / weights.mean(),
        progress=progress,
        device=device,
    )
    (weight, bias), *others = network.layers
    weight = weight * examples.gain
    bias = bias - weight @ examples.mean
    for place in examples.never_blank:
        # Yes and no added up to 1 on every row. So this changes nothing but a blank, to the mean.
        usual = weight[:, place] @ examples.mean[place]
        weight[:, place], bias = weight[:, place] - usual[:, None], bias + usual
    return (Layer(weight, bias), *others)


def _even_batch(rows: int, most: int) -> int:
    """Return a size that leaves the last batch nearly full. Under Adam, a tiny one is a jolt."""
    sizes = range(most, most // 2, -1)
    even = (size for size in sizes if (rows - 1) % size + 1 >= 0.75 * size)
    return min(next(even, most), rows)
