"""The units that a table's network reads, from 0 to 1, in groups that the prior keeps or drops.

They are the first layers held at their defaults, and are computed from their measures directly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Measure, Values

_ROWS_AT_ONCE, _CELLS_AT_ONCE = 4096, 1 << 24


@dataclass(frozen=True)
class Answer:
    """Two units: a condition holds, and its opposite does. On a blank, neither is 1."""

    condition: Condition
    width = 2

    @property
    def measure(self) -> Measure:
        return self.condition.measure

    def __call__(self, V: Values) -> NDArray:
        return np.array([self.condition(V), self.condition.opposite(V)])


@dataclass(frozen=True)
class Ramps:
    """A unit that rises from 0 to 1 between each two knots. A blank is read as `fill`."""

    measure: Measure
    knots: tuple[float, ...]
    fill: float

    @property
    def width(self) -> int:
        return len(self.knots) - 1

    def __call__(self, V: Values) -> NDArray:
        values, knots = self.measure(V), np.array(self.knots)[:, None]
        ramps = np.where(np.isnan(values), self.fill, values) - knots[:-1]
        ramps /= np.diff(knots, axis=0)
        return np.clip(ramps, 0, 1, out=ramps)


@dataclass(frozen=True)
class Flags:
    """A unit for each of some values. On any other value, and on a blank, none is 1."""

    measure: Measure
    values: tuple[float, ...]

    @property
    def width(self) -> int:
        return len(self.values)

    def __call__(self, V: Values) -> NDArray:
        return self.measure(V) == np.array(self.values)[:, None]


Group = Answer | Ramps | Flags


def activity(groups: Sequence[Group], V: Values) -> Iterator[NDArray[np.float64]]:
    """Yield the units on a few rows at a time, with shape (rows, units)."""
    width = sum(group.width for group in groups)
    rows = min(_ROWS_AT_ONCE, 1 + _CELLS_AT_ONCE // max(width, 1))
    for start in range(0, V.shape[1], rows):
        part = V[:, start : start + rows]
        units = np.empty((width, part.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for group, place in zip(groups, places(groups), strict=True):
                units[place] = group(part)
        yield units.T


def places(groups: Sequence[Group]) -> list[slice]:
    """Return where each group stands among all the units."""
    ends = np.cumsum([group.width for group in groups], dtype=int).tolist()
    return [slice(end - group.width, end) for group, end in zip(groups, ends, strict=True)]
