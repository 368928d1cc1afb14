"""A model's logits as sums and ReLUs of a row's inputs."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise

from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.table import measures
from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear, Measure
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Answer, Flags, Group, Ramps
from relprior.models.vnnlib.relus import Affine, added, combined, require_few_weights
from relprior.models.vnnlib.row import Row
from relprior.network import Layer, Network
from relprior.tables.table import listed


def network_logits(row: Row, network: Network) -> list[Affine]:
    """Return the logits of a classifier or a module."""
    x, relation = row.values, network.relation
    if network.scaling:
        shifts, scales = (array.tolist() for array in network.scaling)
        x = [(a - shift) * (1 / scale) for a, shift, scale in zip(x, shifts, scales, strict=True)]
    if network.fused_layer is None:
        return _run(row, network.layers, x)
    require_few_weights(2 * relation.comparisons * relation.in_features)
    sums = _linear(relation.default_matrix(), relation.default_bias(), x)
    units = list(map(row.graph.relu, sums))
    differences = [added(units[i : i + 2]) for i in range(0, len(units), 2)]
    if before := network.layers[: network.fused_layer]:
        x = list(map(row.graph.relu, _run(row, before, x)))
    return _run(row, network.layers[network.fused_layer :], x + differences)


def ensemble_logits(row: Row, ensemble: Ensemble) -> list[Affine]:
    """Return the logits of a table model."""
    units = [unit for group in ensemble.groups for unit in _units(row, group)]
    each = [_run(row, member, units) for member in ensemble.members]
    return [added(logits) * (1 / len(each)) for logits in zip(*each, strict=True)]


def _run(row: Row, layers: Sequence[Layer], x: list[Affine]) -> list[Affine]:
    require_few_weights(sum(layer.weight.size for layer in layers))
    for index, (weight, bias) in enumerate(layers):
        x = _linear(weight, bias, list(map(row.graph.relu, x)) if index else x)
    return x


def _linear(weight: NDArray, bias: NDArray, x: list[Affine]) -> list[Affine]:
    return [
        combined([*zip(weights, x, strict=True), (1, shift)])
        for weights, shift in zip(weight.tolist(), bias.tolist(), strict=True)
    ]


def _units(row: Row, group: Group) -> list[Affine]:
    match group:
        case Answer(condition):
            return [_holds(row, condition), _holds(row, condition.opposite)]
        case Flags(measure, values):
            return [_holds(row, Condition(measure, "==", value)) for value in values]
        case Ramps(measure, knots, fill):
            if isinstance(measure, Linear) and measure.base is not None:
                raise _refusal(row, measure, "a quotient")
            relu, value = row.graph.relu, _value(row, measure)
            blank, ramps = _is_blank(row, measure), []
            for low, high in pairwise(map(float, knots)):
                ramp = (relu(value - low) - relu(value - high)) * (1 / (high - low))
                filled = min(max((float(fill) - low) / (high - low), 0), 1)
                ramps.append(_unless(row, ramp, blank) + blank * filled)
            return ramps


def _holds(row: Row, condition: Condition) -> Affine:
    """Return 1 where a condition holds, and 0 elsewhere."""
    measure, limit = condition.measure, Affine({}, Fraction(repr(float(condition.threshold))))
    if isinstance(measure, Linear) and measure.base is not None:
        limit = row.graph.abs(row.values[measure.base]) * limit.constant
    z = _value(row, measure) - limit

    def above(*, strictly: bool) -> Affine:
        if not z.factors:
            return Affine({}, int(z.constant > 0 if strictly else z.constant >= 0))
        if not (counted := row.counted(z, strictly=strictly)):
            fix = "Give a grid, as in domain={column: (low, high, step)}."
            raise _refusal(row, measure, "a threshold on the real values", fix)
        return row.reaches(*counted)

    operator = condition.operator
    if operator in ("==", "!="):
        truth = above(strictly=False) - above(strictly=True)
    else:
        truth = above(strictly=operator in (">", "<="))
    truth = 1 - truth if operator in ("!=", "<", "<=") else truth
    return _unless(row, truth, _is_blank(row, measure))


def _value(row: Row, measure: Measure) -> Affine:
    """Return a measure, before any division by its base."""
    x, relu = row.values, row.graph.relu
    match measure:
        case Linear(plus, minus, absolute):
            value = added(x[i] for i in plus) - added(x[i] for i in minus)
            return row.graph.abs(value) if absolute else value
        case measures.EqualPairs(columns):
            pairs = (Linear((i,), (j,)) for i, j in combinations(columns, 2))
            return added(_holds(row, Condition(pair, "==", 0)) for pair in pairs)
        case measures.Occurrences(columns, held):
            return added(_holds(row, Condition(Linear((i,)), "==", held)) for i in columns)
        case measures.Spread(columns):
            highest = reduce(lambda a, b: a + relu(b - a), (x[i] for i in columns))
            return highest - reduce(lambda a, b: a - relu(a - b), (x[i] for i in columns))
        case measures.Blank(columns):
            return row.blanks(columns)
        case measures.Calendar(_, part):
            raise _refusal(row, measure, f"the {part}")


def _is_blank(row: Row, measure: Measure) -> Affine:
    count = row.blanks(measure.columns if isinstance(measure, Linear | measures.Spread) else ())
    return count - row.graph.relu(count - 1)


def _unless(row: Row, unit: Affine, blank: Affine) -> Affine:
    return row.graph.relu(unit - blank) if blank.factors or blank.constant else unit


def _refusal(
    row: Row, measure: Measure, what: str, fix: str = "Verify it without that option."
) -> InputError:
    names = listed([row.domain.encoder.columns[i].name for i in measure.columns])
    return InputError(
        f"The model reads {what} of {names}, which a network of ReLUs cannot compute, so it "
        f"cannot be written as VNN-LIB. {fix}"
    )
