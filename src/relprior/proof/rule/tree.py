"""A rule about a row, as a tree. `parser.py` makes one from text.

It reads V, a table's values of shape (columns, rows), in which a blank is NaN, a date is days and a
category is a code. Every comparison with a blank is false, `!=` too.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Operator = Literal["==", "!=", "<", "<=", ">", ">="]

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

ROUNDING = 2.0**-49
"""A sum this close to 0, as a share of its terms, is 0: 0.1 + 0.2 is 0.3."""


@dataclass(frozen=True)
class Sum:
    """Σ factor·term + constant. A term is a column, or another sum, which stands for its `abs`."""

    terms: tuple[tuple[int | Sum, Fraction], ...]
    constant: Fraction = Fraction(0)

    @property
    def columns(self) -> frozenset[int]:
        each = (term.columns if isinstance(term, Sum) else {term} for term, _ in self.terms)
        return frozenset().union(*each)

    @property
    def rounds(self) -> bool:
        """Whether it can be off in floats. A plain difference of two values has the right sign."""
        plain = all(isinstance(term, int) and abs(factor) == 1 for term, factor in self.terms)
        return not plain or len(self.terms) + bool(self.constant) > 2

    def __call__(self, V: Values) -> tuple[Values, Values]:
        """Return its value on each row, and the sum of its terms' sizes."""
        total, size = np.zeros((2, V.shape[1]))
        for term, factor in self.terms:
            value, part = term(V) if isinstance(term, Sum) else (V[term], np.abs(V[term]))
            total = total + float(factor) * (np.abs(value) if isinstance(term, Sum) else value)
            size = size + abs(float(factor)) * part
        return total + float(self.constant), size + abs(float(self.constant))


@dataclass(frozen=True)
class Compare:
    """`sum operator 0`."""

    sum: Sum
    operator: Operator

    @property
    def columns(self) -> frozenset[int]:
        return self.sum.columns

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        with np.errstate(over="ignore", invalid="ignore"):
            value, size = self.sum(V)
            close = np.abs(value) <= self.sum.rounds * ROUNDING * size
            # Terms that cancel exactly leave the constant, however small: |a − a| is below 1e-9.
            value[close & (Sum(self.sum.terms)(V)[0] != 0)] = 0
        return OPERATORS[self.operator](value, 0) & ~np.isnan(value)


@dataclass(frozen=True)
class IsBlank:
    column: int

    @property
    def columns(self) -> frozenset[int]:
        return frozenset([self.column])

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        return np.isnan(V[self.column])


@dataclass(frozen=True)
class AtLeast:
    """At least `count` of some rules hold: all of them for `and`, and one for `or`."""

    count: int
    parts: tuple[Rule, ...]

    @property
    def columns(self) -> frozenset[int]:
        return frozenset().union(*(part.columns for part in self.parts))

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        return sum((part(V) for part in self.parts), np.zeros(V.shape[1], int)) >= self.count


@dataclass(frozen=True)
class Not:
    part: Rule

    @property
    def columns(self) -> frozenset[int]:
        return self.part.columns

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        return ~self.part(V)


@dataclass(frozen=True)
class Leaf:
    """A question that the language cannot write, such as a count. It brings its own meaning."""

    columns: frozenset[int]
    test: Callable[[Values], NDArray[np.bool_]]
    wire: Callable[[Any], Any]
    """The same test in a circuit: from a `RowWires` to an expression that is 1 where it holds."""

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        return self.test(V)


Rule = Compare | IsBlank | AtLeast | Not | Leaf


def all_of(*parts: Rule) -> Rule:
    return parts[0] if len(parts) == 1 else AtLeast(len(parts), parts)


def any_of(*parts: Rule) -> Rule:
    return parts[0] if len(parts) == 1 else AtLeast(1, parts)
