"""The values that one column can take."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

ZERO, ONE = Fraction(0), Fraction(1)
WHOLE = 2**53
"""Up to here, a float holds every whole number."""


@dataclass(frozen=True)
class Span:
    """One column's values, in the units of V. A value stands for the float nearest to it."""

    low: Fraction
    high: Fraction
    """Both ends are included, and are multiples of `step`."""
    step: Fraction | None
    """The grid, such as 1/100 for cents. It is None for real numbers, and 1 for codes."""
    values: tuple[Fraction, ...] | None = None
    """If they are listed: just these, ascending. With none, the column is always blank."""
    blank: bool = False

    @classmethod
    def listing(cls, values: Iterable[Fraction], step: Fraction | None, blank: bool) -> "Span":
        """Return the span of just these values."""
        ordered = tuple(sorted(set(values)))
        return cls(min(ordered, default=ZERO), max(ordered, default=ZERO), step, ordered, blank)

    @property
    def is_bit(self) -> bool:
        """Whether it holds nothing but 0 or 1."""
        return self.step == 1 and self.low >= 0 and self.high <= 1 and not self.blank

    def contains(self, column: Values) -> NDArray[np.bool_]:
        """Say which entries it holds, but for the rounding of floats."""
        largest = float(max(-self.low, self.high))
        if self.values is not None:
            inside = np.isin(column, [float(value) for value in self.values])
        elif self.step is None:
            inside = (column >= float(self.low)) & (column <= float(self.high))
        else:
            point = nearest(column, self.step)
            inside = (point >= float(self.low)) & (point <= float(self.high))
            inside &= lie_on(column, self.step, largest)
        return inside | (np.isnan(column) & self.blank)

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        """Return values that are spread evenly, and blank only if nothing else can be."""
        if self.values is not None:
            return rng.choice([float(value) for value in self.values] or [math.nan], count)
        if self.step is None:
            share, low, high = rng.random(count), float(self.low), float(self.high)
            return np.clip((1 - share) * low + share * high, low, high)
        steps = rng.integers(int(self.low / self.step), int(self.high / self.step) + 1, count)
        return steps * float(self.step.numerator) / self.step.denominator


BIT = Span(ZERO, ONE, ONE)
ALWAYS_BLANK = Span.listing((), ONE, blank=True)


def decimal(number: float) -> Fraction:
    """Return the shortest decimal that gives this float: 1/10 for 0.1."""
    return Fraction(repr(float(number)))


@np.errstate(over="ignore", invalid="ignore")
def nearest(values: Values, step: Fraction) -> Values:
    """Return the multiple of `step` that is nearest to each value."""
    top, bottom = float(step.numerator), float(step.denominator)
    return np.rint(values * bottom / top) * top / bottom


@np.errstate(over="ignore", invalid="ignore")
def lie_on(values: Values, step: Fraction, largest: Values | float) -> NDArray[np.bool_]:
    """Say which values are multiples of `step`, in columns whose largest size is `largest`.

    0.1 + 0.2 is a multiple of 0.1, and so is the float32 0.1.
    """
    point, size = nearest(values, step), float(step)
    near = point == values
    if not near.all():
        near |= np.abs(point - values) <= np.minimum(2.0**-46 * largest, 1e-6 * size)
        # On a finer grid than this, every float32 would lie.
        near |= (point.astype(np.float32) == values) & (largest <= 2**22 * size)
    return near
