"""A circuit: a row, a rule and a network as one set of bounded variables, called wires.

Wires are tied by linear inequalities and by two kinds of gate: a ReLU, and a step that is 1 where
its input reaches a threshold. Expressions have exact fractions for factors. Each sum gets one wire,
however often and at whatever scale it is used, so what a rule says of a − b is known to the unit
that computes a − b. A sum of whole numbers is a whole number, so a step on it is exact.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor, gcd, inf, lcm, nextafter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Number = int | Fraction
EXACT = 2**46
"""Whole numbers up to this stay well apart in float64, also in a sum of a few."""
OWN_ROUNDING = 2.0**-50


@dataclass(frozen=True, eq=False)
class Expression:
    """Σ factor·wire + constant."""

    factors: Mapping[int, Number] = field(default_factory=dict)
    constant: Number = 0

    def __add__(self, other: Expression | Number) -> Expression:
        return total([self, other if isinstance(other, Expression) else Expression({}, other)])

    def __mul__(self, by: Number) -> Expression:
        factors = {wire: factor * by for wire, factor in self.factors.items() if by}
        return Expression(factors, self.constant * by)

    def __neg__(self) -> Expression:
        return self * -1

    def __sub__(self, other: Expression | Number) -> Expression:
        return self + -other

    def __rsub__(self, other: Number) -> Expression:
        return -self + other


def total(parts: Iterable[Expression]) -> Expression:
    """Return the sum of some expressions."""
    factors: dict[int, Number] = {}
    constant: Number = 0
    for part in parts:
        constant += part.constant
        for wire, factor in part.factors.items():
            factors[wire] = factors.get(wire, 0) + factor
    return Expression({wire: factor for wire, factor in factors.items() if factor}, constant)


class Inequality(NamedTuple):
    """factors·wires ≤ limit."""

    wires: NDArray[np.intp]
    factors: NDArray[np.float64]
    limit: float


class Step(NamedTuple):
    """Where the output is 1 the input is `on` or more, and where it is 0, `off` or less."""

    input: int
    output: int
    on: float
    off: float


class Circuit:
    """Built wire by wire, each after those that it depends on."""

    def __init__(self) -> None:
        self.low: list[float] = []
        self.high: list[float] = []
        self.whole: list[bool] = []
        self.inequalities: list[Inequality] = []
        self.inputs: list[int] = []
        """The wires that make up the row."""
        self.relus: list[tuple[int, int]] = []
        self.steps: list[Step] = []
        self.tallies: list[tuple[int, NDArray[np.intp], NDArray[np.float64]]] = []
        """The sums of steps' outputs, such as `and` and `or`: the wire, terms and factors."""
        self._made: dict[object, int] = {}
        self._answers: set[int] = set()

    def wire(self, low: float, high: float, *, whole: bool = False) -> int:
        """Return a new wire that is free within its bounds."""
        self.low.append(low)
        self.high.append(high)
        self.whole.append(whole)
        return len(self.low) - 1

    def require(self, truth: Expression) -> None:
        """Keep only the assignments on which an expression of 0 or 1 is 1."""
        wires, factors = _arrays(truth.factors)
        self.inequalities.append(Inequality(wires, -factors, float(truth.constant - 1)))

    def at_least(self, expression: Expression, *, strictly: bool = False) -> Expression:
        """Return 1 where an expression is at least 0, or `strictly` above it, and 0 elsewhere."""
        if not expression.factors:
            return Expression(
                {}, int(expression.constant > 0 if strictly else expression.constant >= 0)
            )
        wire, scale = self._summed(expression)
        if scale < 0:
            return 1 - self.at_least(-expression, strictly=not strictly)
        threshold = Fraction(-expression.constant) / scale
        on: float
        off: float
        if not self.whole[wire]:
            on = nextafter(float(threshold), inf) if strictly else float(threshold)
            off = nextafter(on, -inf)
        elif 0 < abs(threshold - round(threshold)) <= 1e-12 * max(abs(float(threshold)), 1):
            on = off = round(threshold)  # Floats may put that value on either side.
        else:
            on = floor(threshold) + 1 if strictly else ceil(threshold)
            off = on - 1
        if off < self.low[wire] or on > self.high[wire]:
            return Expression({}, int(off < self.low[wire]))
        if (self.low[wire], self.high[wire]) == (off, on) and off < on and self.whole[wire]:
            return Expression({wire: 1}, -int(off))
        # Two steps that leave the same value open may each decide it their own way.
        key = "step", wire, on, off, (threshold, strictly) if on == off else None
        if key not in self._made:
            self._made[key] = self.wire(0, 1, whole=True)
            self._answers.add(self._made[key])
            self.steps.append(Step(wire, self._made[key], on, off))
        return Expression({self._made[key]: 1})

    def rectified(self, expression: Expression) -> Expression:
        """Return max(expression, 0)."""
        if not expression.factors:
            return Expression({}, max(expression.constant, 0))
        wire, scale = self._summed(expression)
        shift = Fraction(expression.constant) / abs(scale)
        key = "relu", wire, scale > 0, shift
        if key not in self._made:
            whole = self.whole[wire] and shift.denominator == 1
            factors = np.array([1.0 if scale > 0 else -1.0])
            self._made[key] = self.relu(
                self.sum(np.array([wire]), factors, float(shift), whole=whole)
            )
        return Expression({self._made[key]: abs(scale)})

    def rounded(self, expression: Expression) -> Expression:
        """Return an expression as a wire of its own, give or take the rounding of its sum."""
        made = self.sum(
            *_arrays(expression.factors), float(expression.constant), share=OWN_ROUNDING
        )
        return Expression({made: 1})

    def between_0_and_1(self, expression: Expression) -> Expression:
        """Return as a wire an expression that is known to lie there, though its terms do not."""
        (wire,) = (result := self.rounded(expression)).factors
        self.low[wire], self.high[wire] = max(self.low[wire], 0), min(self.high[wire], 1)
        return result

    def floor(self, expression: Expression) -> Expression:
        """Return the greatest whole number that an expression reaches."""
        low, high = self.bounds(expression)
        result = Expression({self.wire(floor(low) - 1, floor(high) + 1, whole=True): 1})
        self.require(self.at_least(expression - result))
        self.require(self.at_least(result + 1 - expression, strictly=True))
        return result

    def relu(self, wire: int) -> int:
        """Return a wire that is max(wire, 0)."""
        output = self.wire(max(self.low[wire], 0), max(self.high[wire], 0), whole=self.whole[wire])
        self.relus.append((wire, output))
        return output

    def sum(
        self,
        wires: NDArray[np.intp],
        factors: NDArray[np.float64],
        constant: float,
        *,
        share: float = 0,
        error: float = 0,
        whole: bool = False,
    ) -> int:
        """Return a wire for factors·wires + constant, within `error` and a `share` of each term.

        A term that is never negative is off by a share of what it is on the row at hand, so it adds
        no error where it is 0. Any other is off by a share of the most that it can be.
        """
        low, high = (np.array([side[i] for i in wires]) for side in (self.low, self.high))
        if not whole:  # The factors themselves are rounded.
            share, error = share + OWN_ROUNDING, error + OWN_ROUNDING * abs(constant)
        size = np.abs(factors) * np.maximum(-low, high)
        error += share * float(size[low < 0].sum())
        spread = share * np.abs(factors) * (low >= 0)
        least, most = factors - spread, factors + spread
        slack = error + (not whole) * OWN_ROUNDING * (len(wires) + 2) * (size.sum() + abs(constant))
        wire = self.wire(
            float(np.minimum(least * low, least * high).sum() + constant - slack),
            float(np.maximum(most * low, most * high).sum() + constant + slack),
            whole=whole,
        )
        reads = np.append(wires, wire)
        self.inequalities.append(Inequality(reads, np.append(least, -1), error - constant))
        self.inequalities.append(Inequality(reads, np.append(-most, 1), error + constant))
        return wire

    def wired(self, expression: Expression) -> tuple[int, float, float]:
        """Return a wire, a scale and a shift, such that the expression is scale·wire + shift."""
        if not expression.factors:
            return self.wire(0, 0, whole=True), 0, float(expression.constant)
        wire, scale = self._summed(expression)
        return wire, float(scale), float(expression.constant)

    def bounds(self, expression: Expression) -> tuple[float, float]:
        """Return the least and the most that an expression can be, but for rounding."""
        wire, scale, shift = self.wired(expression)
        low, high = sorted((scale * self.low[wire], scale * self.high[wire]))
        return low + shift, high + shift

    def _summed(self, expression: Expression) -> tuple[int, Fraction]:
        """Return a wire and a scale, whose product is the expression less its constant."""
        items = sorted((wire, Fraction(factor)) for wire, factor in expression.factors.items())
        if len(items) == 1:
            return items[0]
        numerators, denominators = zip(
            *(factor.as_integer_ratio() for _, factor in items), strict=True
        )
        scale = Fraction(gcd(*numerators), lcm(*denominators)) * (1 if items[0][1] > 0 else -1)
        whole = (
            all(self.whole[wire] for wire, _ in items)
            and sum(
                abs(factor / scale) * int(max(-self.low[wire], self.high[wire], 1))
                for wire, factor in items
            )
            <= EXACT
        )
        scale = scale if whole else items[0][1]
        key = tuple((wire, factor / scale) for wire, factor in items)
        if key not in self._made:
            self._made[key] = self.sum(*_arrays(dict(key)), 0, whole=whole)
            if whole and self._answers >= expression.factors.keys():
                self.tallies.append((self._made[key], *_arrays(dict(key))))
        return self._made[key], scale


def _arrays(factors: Mapping[int, Number]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    return np.array(list(factors), np.intp), np.array(list(map(float, factors.values())))
