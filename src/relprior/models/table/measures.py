"""Measures: the quantities that a comparison sets against a threshold, such as a − b.

They read `V`, a table's values as float64 of shape (columns, rows). A blank is NaN, and so is any
measure that it enters. Dates are days, and equal categories have equal codes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

SMALLEST_BASE = 1e-100
"""Stands for a base of 0, so that 0 is near 0 in any proportion, and nothing else is."""


@dataclass(frozen=True)
class Linear:
    """Σ plus − Σ minus over columns: a row of the default matrix. A lone column is one too.

    `absolute` takes its magnitude, which is the sum of that row's two comparison units. `base`
    divides it by the magnitude of a column, to compare in proportion.
    """

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()
    absolute: bool = False
    base: int | None = None

    @property
    def columns(self) -> tuple[int, ...]:
        return self.plus + self.minus

    def numerator(self, V: Values) -> Values:
        """Return the values before they are divided by the base."""
        total = reduce(np.add, (V[i] for i in self.plus))
        total = reduce(np.subtract, (V[i] for i in self.minus), total)
        return np.abs(total) if self.absolute else total

    def __call__(self, V: Values) -> Values:
        if self.base is None:
            return self.numerator(V)
        return self.numerator(V) / np.maximum(np.abs(V[self.base]), SMALLEST_BASE)


@dataclass(frozen=True)
class EqualPairs:
    """How many pairs among like columns are equal: the sum of their match units.

    A blank is equal to nothing, so a count is never blank.
    """

    columns: tuple[int, ...]

    def __call__(self, V: Values) -> Values:
        return _count([V[i] == V[j] for i, j in combinations(self.columns, 2)])


@dataclass(frozen=True)
class Occurrences:
    """How many of some like columns hold a value."""

    columns: tuple[int, ...]
    value: float

    def __call__(self, V: Values) -> Values:
        return _count([V[i] == self.value for i in self.columns])


@dataclass(frozen=True)
class Spread:
    """The largest of some like columns, less the smallest."""

    columns: tuple[int, ...]

    def __call__(self, V: Values) -> Values:
        return np.ptp(V[list(self.columns)], axis=0)


@dataclass(frozen=True)
class Calendar:
    """A date's day of the week, from 0 for Monday, or its hour."""

    columns: tuple[int]
    part: Literal["weekday", "hour"]

    def __call__(self, V: Values) -> Values:
        days = V[self.columns[0]]
        if self.part == "weekday":
            return (np.floor(days) + 3) % 7  # Days count from 1970-01-01, a Thursday.
        return np.floor(days * 24 + 1e-7) % 24  # A third of a millisecond undoes the rounding.


@dataclass(frozen=True)
class Blank:
    """1 where a column is blank, and 0 elsewhere."""

    columns: tuple[int]

    def __call__(self, V: Values) -> Values:
        return np.isnan(V[self.columns[0]]).astype(np.float64)


Measure = Linear | EqualPairs | Occurrences | Spread | Calendar | Blank


def compares(measure: Measure) -> bool:
    """Say whether a measure reads several columns, and so is a comparison."""
    return len(measure.columns) > 1


def _count(flags: Sequence[NDArray[np.bool_]]) -> Values:
    return np.add.reduce(flags, dtype=np.int32).astype(np.float64)
