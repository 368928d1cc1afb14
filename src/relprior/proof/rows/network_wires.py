"""A network's layers as parts of a circuit, with all that rounding can make of them.

The bound is that of `rounding.py`: each of a unit's k terms is off by a share γ(k) at most.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.network import Layer, Network
from relprior.proof.rows.circuit import Circuit, Expression, total
from relprior.proof.rows.row_wires import RowWires
from relprior.relations.relation import forms_of

FEW_TERMS = 4
"""A first-layer unit with no more terms is summed exactly, so that a rule can share its sum."""


class Overflow(Exception):
    """On some row of the domain, a sum of the network may not be finite."""


class Signal(NamedTuple):
    """What a layer reads: an exact value, and how far the computed one may be from it."""

    value: Expression
    error: float = 0


def network_outputs(row: RowWires, network: Network, dtype: DTypeLike) -> list[Expression]:
    """Return the logits of a network that reads the raw row, and computes in `dtype`."""
    circuit, unit, count = row.circuit, _roundoff(dtype), network.relation.in_features
    shifts, scales = network.scaling or (np.zeros(count), np.ones(count))
    needed = network.layers[0].weight[:, :count].any(axis=0) | bool(network.fusion)
    inputs = [Signal(Expression())] * count
    for i in np.flatnonzero(needed).tolist():
        value = (row.value(i) - Fraction(shifts[i])) * (1 / Fraction(scales[i]))
        # The raw value is rounded, then its difference from the shift, the quotient and its cast.
        raw = _size(circuit, row.value(i)) / abs(scales[i])
        is_exact = row.domain.spans[i].step == 1 and raw < 1 / unit and not network.scaling
        inputs[i] = Signal(value, 0 if is_exact else 2 * unit * (raw + 2 * _size(circuit, value)))
    fused = _differences(circuit, network, inputs, unit) if network.fusion else []
    return layer_outputs(circuit, network.layers, inputs, dtype, (network.fused_layer, fused))


def layer_outputs(
    circuit: Circuit,
    layers: Sequence[Layer],
    inputs: Sequence[Signal],
    dtype: DTypeLike,
    fused: tuple[int | None, Sequence[Signal]] = (None, ()),
) -> list[Expression]:
    """Return the outputs of linear layers with ReLUs between. One layer may read `fused` too."""
    for index, layer in enumerate(layers):
        inputs = [*inputs, *fused[1]] if index == fused[0] else inputs
        is_last = index == len(layers) - 1
        read = np.ones(len(layer.bias), bool) if is_last else layers[index + 1].weight.any(axis=0)
        sums = _sums(circuit, layer, inputs, np.asarray(read), dtype, shared=index == 0)
        inputs = [Signal(each if is_last else _rectified(circuit, each)) for each in sums]
    return [signal.value for signal in inputs]


def _sums(
    circuit: Circuit,
    layer: Layer,
    inputs: Sequence[Signal],
    read: NDArray[np.bool_],
    dtype: DTypeLike,
    *,
    shared: bool,
) -> list[Expression]:
    """Return a wire for each unit's sum as it is computed, and 0 for a unit that nothing reads."""
    weight, bias = (array.astype(np.float64) for array in layer)
    wires, scales, shifts = (
        np.array([circuit.wired(each.value) for each in inputs]).reshape(-1, 3).T
    )
    sizes = np.array([_size(circuit, each.value) + each.error for each in inputs])
    errors, limits = np.array([each.error for each in inputs]), _limits(dtype)
    if not (np.abs(weight) @ sizes + np.abs(bias) < min(float(limits.max) / 2, 1e150)).all():
        raise Overflow
    sums = [Expression()] * len(bias)
    for i in np.flatnonzero(read[: len(bias)]).tolist():
        (terms,) = np.nonzero(weight[i] * sizes)
        w, magnitude = weight[i, terms], np.abs(weight[i, terms])
        ku = (len(terms) + 3) * _roundoff(dtype)
        share = ku / (1 - ku)
        error = share * abs(bias[i]) + (1 + share) * magnitude @ errors[terms]
        error += 4 * float(limits.tiny) * (len(terms) + 1 + magnitude.sum() + sizes[terms].sum())
        if shared and 1 < len(terms) <= FEW_TERMS:
            exact = total(inputs[j].value * Fraction(weight[i, j]) for j in terms.tolist())
            wire, scale, shift = circuit.wired(exact + Fraction(bias[i]))
            error += share * magnitude @ sizes[terms]
            made = circuit.sum(np.array([wire]), np.array([scale]), shift, error=error)
        else:
            error += share * magnitude @ np.abs(shifts[terms])
            reads, constant = wires[terms].astype(np.intp), w @ shifts[terms] + bias[i]
            made = circuit.sum(reads, w * scales[terms], constant, share=share, error=error)
        sums[i] = Expression({made: 1})
    return sums


def _rectified(circuit: Circuit, unit: Expression) -> Expression:
    alive = [wire for wire in unit.factors if circuit.high[wire] > 0]
    return Expression({circuit.relu(wire): 1 for wire in alive})


def _differences(
    circuit: Circuit, network: Network, inputs: Sequence[Signal], unit: float
) -> list[Signal]:
    """Return the DR units of a fusion."""
    signals = []
    for form in forms_of(network.relation):
        terms = [
            (inputs[i], weight) for i, weight in zip(form.positions, form.weights, strict=True)
        ]
        z = total(each.value * Fraction(by) for each, by in terms) + Fraction(form.offset)
        units = (circuit.rectified(z * sign + Fraction(shift)) for sign, shift in form.units)
        size = sum(abs(by) * (_size(circuit, each.value) + each.error) for each, by in terms)
        error = sum(abs(by) * each.error for each, by in terms)
        error += 2 * (len(terms) + 4) * unit * (size + abs(form.offset) + form.margin)
        signals.append(Signal(total(units), 2 * error))
    return signals


def _size(circuit: Circuit, expression: Expression) -> float:
    return max(map(abs, circuit.bounds(expression)))


def _limits(dtype: Any) -> np.finfo:
    return np.finfo(dtype)


def _roundoff(dtype: DTypeLike) -> float:
    return float(_limits(dtype).eps) / 2
