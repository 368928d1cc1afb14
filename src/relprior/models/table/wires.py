"""A table model as parts of a circuit: its units on the raw row, then its networks."""

from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise

import numpy as np

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import (
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
)
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Answer, Flags, Group, Ramps
from relprior.proof.rows.circuit import Expression, total
from relprior.proof.rows.network_wires import Signal, layer_outputs
from relprior.proof.rows.row_wires import RowWires
from relprior.proof.rule.tree import ROUNDING


def ensemble_outputs(row: RowWires, ensemble: Ensemble) -> list[Expression]:
    """Return the logits, times the number of networks."""
    units = [unit for group in ensemble.groups for unit in _units(row, group)]
    each = [layer_outputs(row.circuit, member, units, np.float64) for member in ensemble.members]
    return [total(logits) for logits in zip(*each, strict=True)]


def condition_wire(row: RowWires, condition: Condition) -> Expression:
    """Return 1 where a condition holds."""
    measure, limit = condition.measure, Expression({}, _decimal(condition.threshold))
    if isinstance(measure, Linear) and measure.base is not None:
        limit = row.magnitude(row.value(measure.base)) * limit.constant
    excess = _value(row, measure) - limit
    if condition.rounds:
        excess = _blurred(row, excess, measure.columns)
    return row.unless_blank(row.compared(excess, condition.operator), _blanked_by(measure))


def _blurred(row: RowWires, excess: Expression, columns: tuple[int, ...]) -> Expression:
    """Return an excess, give or take what a condition reads as 0, if that can span a step."""
    spans = [row.domain.spans[i] for i in columns]
    blur = 2 * ROUNDING * float(sum(max(-span.low, span.high) for span in spans))
    if 0 < min(span.step or 0 for span in spans) <= 2 * blur:
        return excess + Expression({row.circuit.wire(-blur, blur): 1})
    return excess


def _units(row: RowWires, group: Group) -> list[Signal]:
    match group:
        case Answer(condition):
            conditions = [condition, condition.opposite]
        case Flags(Spread(columns)) if any(row.domain.spans[i].step != 1 for i in columns):
            # A flag asks for one float, and 0.4 − 0.1 is not the float that 0.5 − 0.2 is.
            return _anything(row, group.width)
        case Flags(measure, values):
            conditions = [Condition(measure, "==", value) for value in values]
        case Ramps():
            return _ramps(row, group)
    return [Signal(condition_wire(row, condition)) for condition in conditions]


def _anything(row: RowWires, count: int) -> list[Signal]:
    """Return units of which nothing is known but that they lie from 0 to 1."""
    return [Signal(Expression({row.circuit.wire(0, 1): 1})) for _ in range(count)]


def _ramps(row: RowWires, ramps: Ramps) -> list[Signal]:
    circuit, measure = row.circuit, ramps.measure
    if isinstance(measure, Linear) and measure.base is not None:
        return _anything(row, ramps.width)  # A quotient is not linear.
    value, blank = _value(row, measure), row.blank(_blanked_by(measure))
    size = sum(max(map(abs, circuit.bounds(row.value(i)))) for i in measure.columns)
    signals = []
    for low, high in pairwise(map(Fraction, ramps.knots)):
        rise = circuit.rectified(value - low) - circuit.rectified(value - high)
        ramp = circuit.between_0_and_1(rise * (1 / (high - low)))
        if blank.factors or blank.constant:
            filled = min(max((Fraction(ramps.fill) - low) / (high - low), Fraction(0)), Fraction(1))
            ramp = circuit.rectified(ramp - blank) + blank * filled
        error = ROUNDING * (1 + len(measure.columns) * (size + abs(low)) / (high - low))
        signals.append(Signal(ramp, min(float(error), 1)))
    return signals


def _value(row: RowWires, measure: Measure) -> Expression:
    """Return a measure, before any division by its base."""
    circuit = row.circuit
    match measure:
        case Linear(plus, minus, absolute):
            value = total(map(row.value, plus)) - total(map(row.value, minus))
            return row.magnitude(value) if absolute else value
        case EqualPairs(columns):
            pairs = (Linear((i,), (j,)) for i, j in combinations(columns, 2))
            return total(condition_wire(row, Condition(pair, "==", 0)) for pair in pairs)
        case Occurrences(columns, held):
            return total(condition_wire(row, Condition(Linear((i,)), "==", held)) for i in columns)
        case Spread(columns):
            values = list(map(row.value, columns))
            highest = reduce(lambda a, b: a + circuit.rectified(b - a), values)
            return highest - reduce(lambda a, b: a - circuit.rectified(a - b), values)
        case Calendar((column,), part):
            days = row.value(column)
            count, cycle = (days + 3, 7) if part == "weekday" else (days * 24 + _decimal(1e-7), 24)
            whole = circuit.floor(count)
            return whole - circuit.floor(whole * Fraction(1, cycle)) * cycle
        case Blank(columns):
            return row.blank(columns)


def _blanked_by(measure: Measure) -> tuple[int, ...]:
    return () if isinstance(measure, EqualPairs | Occurrences | Blank) else measure.columns


def _decimal(number: float) -> Fraction:
    """Return the decimal that a float stands for, as a rule would write it."""
    return Fraction(repr(float(number)))
