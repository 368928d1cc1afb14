"""A table model as an ONNX model, with all that is needed to encode a row in its metadata.

The graph takes the same steps in the same order as `measures`, `conditions` and `units`, in
float64, so that a tie falls on the same side in both.
"""

import os
from functools import partial, reduce
from itertools import combinations
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from relprior.models.onnx_graph import INPUT, Graph, write_checked
from relprior.models.table.conditions import ROUNDING, Condition
from relprior.models.table.files.probes import probes
from relprior.models.table.measures import (
    SMALLEST_BASE,
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
)
from relprior.models.table.model import TableModel
from relprior.models.table.network.ensemble import Member
from relprior.models.table.units import Answer, Flags, Group, Ramps
from relprior.tables.blanks import MARKERS
from relprior.tables.categories import TRUTHS
from relprior.tables.kinds import QUANTITIES, Column

TOLERANCE = 1e-9
"""On the logits, as a share of the largest. Only the order of a layer's sums may differ."""

ENCODING = (
    "'features' has one float64 for each of 'columns'. Put a cell in Unicode form NFKC, fold its "
    "case, trim it and make its spaces single. If it is among its column's 'synonyms', replace it; "
    "null is a blank, which is NaN. Then, by its column's entry in 'kinds': a number is itself, a "
    "date is days since 1970-01-01 (in UTC, if it has a zone), and a time is minutes. In any other "
    "column, drop the '.0' of a whole number, pad digits with zeros to the column's entry in "
    "'widths', and look it up in 'codes', which all columns share. A value that is not there gets "
    "a fresh code: a whole number above those in 'codes', the same for equal values of a row and "
    "different for different ones."
)

_OPERATORS = {
    "==": "Equal",
    "<": "Less",
    "<=": "LessOrEqual",
    ">": "Greater",
    ">=": "GreaterOrEqual",
}


def write_onnx(path: str | os.PathLike[str], model: TableModel, classes: NDArray) -> None:
    """Write the model, once ONNX Runtime has reproduced its logits."""
    ensemble, needed, columns = model.ensemble, model.needed, len(model.encoder.columns)
    graph = _TableGraph(needed)
    units = graph.units(ensemble.groups)
    total = graph.total([graph.network(member, units) for member in ensemble.members])
    logits = graph.apply("Div", total, len(ensemble.members))
    content = graph.finish(logits, np.float64, len(classes), _facts(model, classes))

    def expected(X: NDArray) -> NDArray:
        V = np.full((columns, len(X)), np.nan)
        V[needed] = X.T
        return ensemble.logits(V)

    write_checked(path, content, probes(ensemble.groups, columns)[needed].T, expected, TOLERANCE)


def _facts(model: TableModel, classes: NDArray) -> dict[str, Any]:
    columns = [model.encoder.columns[i] for i in model.needed]
    return {
        "classes": classes.tolist(),
        "columns": [column.name for column in columns],
        "kinds": [column.kind for column in columns],
        "synonyms": [_synonyms(column) for column in columns],
        "widths": [column.width for column in columns],
        "codes": {key: code for code, key in enumerate(model.encoder.vocabulary)},
        "encoding": ENCODING,
    }


def _synonyms(column: Column) -> dict[str, str | None]:
    if column.kind in QUANTITIES:
        return dict.fromkeys(sorted(MARKERS))
    keys = {text: column.key(text) for text in sorted({*MARKERS, *TRUTHS, "0", "1", "0.0", "1.0"})}
    return {text: key for text, key in keys.items() if key != text}


class _TableGraph(Graph):
    """A measure has the shape (rows, 1), and a group of units (rows, its width)."""

    def __init__(self, needed: list[int]) -> None:
        super().__init__(np.float64, len(needed))
        self._positions = {column: position for position, column in enumerate(needed)}

    def network(self, member: Member, units: str) -> str:
        for index, layer in enumerate(member):
            weight, bias = (array.astype(np.float64) for array in layer)
            units = self.apply("Relu", units) if index else units
            if weight.size:
                units = self.apply("Gemm", units, weight, bias, transB=1)
            else:  # Nothing is read, so every row gets the bias.
                rows = self.apply("Shape", units, end=1)
                shape = self.apply("Concat", rows, np.array(bias.shape, np.int64), axis=0)
                units = self.apply("Expand", bias, shape)
        return units

    def units(self, groups: tuple[Group, ...]) -> str:
        return self.apply("Concat", *map(self._group, groups), axis=1) if groups else INPUT

    def total(self, terms: list[str]) -> str:
        return reduce(partial(self.apply, "Add"), terms)

    def _group(self, group: Group) -> str:
        match group:
            case Answer(condition):
                excess = self._excess(condition)
                both = (self._holds(excess, c.operator) for c in (condition, condition.opposite))
                return self.cast(self.apply("Concat", *both, axis=1), np.float64)
            case Flags(measure, values):
                equal = self.apply("Equal", self._measure(measure), np.array(values, np.float64))
                return self.cast(equal, np.float64)
            case Ramps(measure, knots, fill):
                x, at = self._measure(measure), np.array(knots, np.float64)
                x = self.apply("Where", self.apply("IsNaN", x), fill, x)
                rise = self.apply("Div", self.apply("Sub", x, at[:-1]), np.diff(at))
                return self.apply("Clip", rise, 0, 1)
        assert_never(group)

    def _holds(self, excess: str, operator: str) -> str:
        if operator == "!=":  # Not the negation of Equal, which would hold on a blank.
            return self.apply("Greater", self.apply("Abs", excess), 0)
        return self.apply(_OPERATORS[operator], excess, 0)

    def _excess(self, condition: Condition) -> str:
        measure, threshold = condition.measure, condition.threshold
        if isinstance(measure, Linear) and measure.base is not None:
            limit = self.apply("Mul", threshold, self._magnitude(measure.base))
            excess = self.apply("Sub", self._numerator(measure), limit)
        else:
            excess = self.apply("Sub", self._measure(measure), threshold)
        if not condition.rounds:
            return excess
        size = self.total([self._magnitude(i) for i in measure.columns])
        on = self.apply("LessOrEqual", self.apply("Abs", excess), self.apply("Mul", ROUNDING, size))
        return self.apply("Where", on, 0, excess)

    def _measure(self, measure: Measure) -> str:
        match measure:
            case Linear(base=base):
                if base is None:
                    return self._numerator(measure)
                size = self._magnitude(base)
                tiny = self.apply("Less", size, SMALLEST_BASE)
                size = self.apply("Where", tiny, SMALLEST_BASE, size)
                return self.apply("Div", self._numerator(measure), size)
            case EqualPairs(columns):
                sides = zip(*combinations(columns, 2), strict=True)
                return self._count(self.apply("Equal", *(self._columns(*side) for side in sides)))
            case Occurrences(columns, value):
                return self._count(self.apply("Equal", self._columns(*columns), value))
            case Spread(columns):
                x = self._columns(*columns)
                ends = (self.apply(end, x, axes=[1]) for end in ("ReduceMax", "ReduceMin"))
                blank = self.apply("Greater", self._count(self.apply("IsNaN", x)), 0)
                return self.apply("Where", blank, np.nan, self.apply("Sub", *ends))
            case Calendar(columns, part):
                days = self._columns(*columns)
                if part == "weekday":
                    return self._modulo(self.apply("Add", self.apply("Floor", days), 3), 7)
                hours = self.apply("Add", self.apply("Mul", days, 24), 1e-7)
                return self._modulo(self.apply("Floor", hours), 24)
            case Blank(columns):
                return self._count(self.apply("IsNaN", self._columns(*columns)))
        assert_never(measure)

    def _numerator(self, measure: Linear) -> str:
        total = self.total([self._columns(i) for i in measure.plus])
        total = reduce(partial(self.apply, "Sub"), map(self._columns, measure.minus), total)
        return self.apply("Abs", total) if measure.absolute else total

    def _columns(self, *columns: int) -> str:
        positions = np.array([self._positions[i] for i in columns], np.int64)
        return self.apply("Gather", INPUT, positions, axis=1)

    def _magnitude(self, column: int) -> str:
        return self.apply("Abs", self._columns(column))

    def _count(self, flags: str) -> str:
        return self.apply("ReduceSum", self.cast(flags, np.float64), np.array([1], np.int64))

    def _modulo(self, whole: str, period: int) -> str:
        """ONNX's remainder of floats keeps the sign, which is negative before 1970."""
        signed = self.apply("Mod", whole, period, fmod=1)
        return self.apply("Mod", self.apply("Add", signed, period), period, fmod=1)
