"""Conditions: the yes-or-no questions that a table model asks of a row, such as a − b > 2."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.measures import Linear, Measure, Spread, Values
from relprior.proof.rule.tree import OPERATORS, ROUNDING, Operator

OPPOSITE: dict[str, Operator] = {
    "==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
}  # fmt: skip
MIRRORED: dict[str, Operator] = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


@dataclass(frozen=True)
class Condition:
    """`measure operator threshold`. On a blank it is false, and so is its opposite."""

    measure: Measure
    operator: Operator
    threshold: float

    @property
    def opposite(self) -> "Condition":
        return replace(self, operator=OPPOSITE[self.operator])

    @property
    def rounds(self) -> bool:
        """Whether it can be off in floats. Two plain terms are compared without any rounding."""
        match self.measure:
            case Linear(columns=columns):
                return len(columns) + bool(self.threshold) > 2
            case Spread():
                return bool(self.threshold)
        return False

    def __call__(self, V: Values) -> NDArray[np.bool_]:
        excess = self.excess(V)
        return OPERATORS[self.operator](excess, 0) & ~np.isnan(excess)

    def excess(self, V: Values) -> Values:
        """Return a number whose sign says on which side of the threshold each row lies."""
        measure = self.measure
        if isinstance(measure, Linear) and measure.base is not None:
            excess = measure.numerator(V) - self.threshold * np.abs(V[measure.base])
        else:
            excess = measure(V) - self.threshold
        if self.rounds:
            size = sum(np.abs(V[i]) for i in measure.columns)
            excess[np.abs(excess) <= ROUNDING * size] = 0
        return excess
