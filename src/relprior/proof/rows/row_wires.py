"""A raw row of a domain, and rules about it, as parts of a circuit."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from relprior.proof.domain import Domain
from relprior.proof.rows.circuit import EXACT, Circuit, Expression, total
from relprior.proof.rule.tree import (
    AtLeast,
    Compare,
    IsBlank,
    Leaf,
    Not,
    Operator,
    Rule,
    Sum,
    Values,
)


class RowWires:
    """Gives each column a wire when it is first read. One on a grid counts the grid's steps."""

    def __init__(self, domain: Domain) -> None:
        self.domain, self.circuit = domain, Circuit()
        self._values: dict[int, Expression] = {}
        self._blanks: dict[int, Expression] = {}
        self.circuit.wire(0, 0, whole=True)  # A solver wants at least one.
        self.holds = cache(self._holds)

    def value(self, column: int) -> Expression:
        """Return a column's value, which means nothing where it is blank."""
        if column not in self._values:
            group = next((each for each in self.domain.one_hot if column in each), ())
            for each in group or (column,):
                self._add(each)
            if group:
                self.circuit.require(self.compared(total(map(self.value, group)) - 1, "=="))
        return self._values[column]

    def blank(self, columns: Iterable[int]) -> Expression:
        """Return 1 where any of some columns is blank."""
        for column in (columns := sorted(columns)):
            self.value(column)
        return self.circuit.at_least(total(self._blanks[i] for i in columns) - 1)

    def summed(self, terms: Sum) -> Expression:
        """Return the value of a rule's sum."""
        parts = (
            (self.magnitude(self.summed(term)) if isinstance(term, Sum) else self.value(term)) * by
            for term, by in terms.terms
        )
        return total(parts) + terms.constant

    def magnitude(self, expression: Expression) -> Expression:
        """Return |expression|."""
        low, high = self.circuit.bounds(expression)
        if low >= 0 or high <= 0:
            return expression if low >= 0 else -expression
        return self.circuit.rectified(expression) * 2 - expression

    def compared(self, expression: Expression, operator: Operator) -> Expression:
        """Return 1 where `expression operator 0`."""
        at_least = self.circuit.at_least
        if operator in ("==", "!="):
            equal = self.both(at_least(expression), at_least(-expression))
            return equal if operator == "==" else 1 - equal
        return at_least(
            expression if ">" in operator else -expression, strictly="=" not in operator
        )

    def unless_blank(self, truth: Expression, columns: Iterable[int]) -> Expression:
        """Return `truth`, but 0 where any of some columns is blank."""
        return self.both(truth, 1 - self.blank(columns))

    def both(self, first: Expression, second: Expression) -> Expression:
        """Return 1 where two truths are 1."""
        return self.circuit.at_least(first + second - 2)

    def rows_at(self, point: NDArray, others: Values) -> Values:
        """Return `others`, with the columns that have wires set to their values at a point."""
        V = others.copy()
        for column, value in self._values.items():
            span, blank = self.domain.spans[column], self._blanks[column]
            ((wire, step),) = value.factors.items()
            number = round(point[wire]) * step if self.circuit.whole[wire] else point[wire]
            is_blank = blank.constant or any(point[each] > 0.5 for each in blank.factors)
            V[column] = (
                np.nan if is_blank else min(max(float(number), float(span.low)), float(span.high))
            )
        return V

    def _holds(self, rule: Rule) -> Expression:
        match rule:
            case Compare(terms, operator):
                return self.unless_blank(self.compared(self.summed(terms), operator), rule.columns)
            case IsBlank(column):
                return self.blank([column])
            case Not(part):
                return 1 - self.holds(part)
            case AtLeast(count, parts):
                return self.circuit.at_least(total(map(self.holds, parts)) - count)
            case Leaf(wire=wire):
                return wire(self)

    def _add(self, column: int) -> None:
        span, circuit = self.domain.spans[column], self.circuit
        # A grid too fine for floats to count is covered by the reals.
        whole = span.step is not None and max(-span.low, span.high) <= EXACT * span.step
        step = span.step if span.step and whole else Fraction(1)
        wire = circuit.wire(float(span.low / step), float(span.high / step), whole=whole)
        circuit.inputs.append(wire)
        value = self._values[column] = Expression({wire: step})
        self._blanks[column] = Expression({}, int(span.values == ()))
        if span.blank and span.values != ():
            self._blanks[column] = Expression({circuit.wire(0, 1, whole=True): 1})
        if span.values and (not whole or len(span.values) <= (span.high - span.low) / step):
            listed = total(self.compared(value - each, "==") for each in span.values)
            circuit.require(circuit.at_least(listed - 1))
