"""Bounding a network's float32 rounding errors, by an interval around each weight.

In any order, with or without fused multiply-add, each of a sum's k nonzero terms is rounded at
most k times, and so is off by a factor within 1 ± γ(k), where γ(k) = ku / (1 − ku) and u = 2⁻²⁴
(Higham, Accuracy and Stability of Numerical Algorithms, chapter 3). Bits and the outputs of ReLUs
are never negative, so the computed sum lies between the exact ones with the weights w ∓ γ|w|. A
term that is 0 on some input then adds no error there.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer
from relprior.proof.deadline import Deadline
from relprior.relations.scaling import Scaling

UNIT_ROUNDOFF = 2.0**-24
TINY = float(np.finfo(np.float32).tiny)
LARGEST = float(np.finfo(np.float32).max)


class Span(NamedTuple):
    """On inputs a ≥ 0, a layer's computed output lies from low(a) to high(a).

    The weights are float64, and stored by columns, which is how the bounds read them.
    """

    low: Layer
    high: Layer


class Envelope(NamedTuple):
    """Bounds on a network that hold however it is rounded: its hidden layers, and its margins.

    The margins are lower bounds, one for each output other than the positive one.
    `wins` bounds the positive output minus the other, and `loses` the other minus the positive.
    """

    hidden: tuple[Span, ...]
    wins: Layer
    loses: Layer


def enclose(
    layers: list[Layer], scaling: Scaling | None, positive: int, deadline: Deadline
) -> Envelope | None:
    """Return the envelope of unfolded layers on bits, or None if a value may not be finite."""
    spans, size = [], np.ones(layers[0].weight.shape[1])
    for index, layer in enumerate(layers):
        if index == 0 and scaling:
            span, size = _widen_scaled(layer, scaling, deadline)
        else:
            span, size = _widen(layer, size, deadline, reads_bits=index == 0)
        if not (size < LARGEST).all():
            return None
        spans.append(span)

    low, high = spans.pop()
    # The proof's own sums, in float64, are rounded too. No term of theirs exceeds `size`.
    own_error = 2.0**-50 * sum(layer.weight.shape[1] + 8 for layer in layers) * size
    floor, ceiling = low.bias - own_error, high.bias + own_error
    others = np.arange(len(size)) != positive
    return Envelope(
        tuple(spans),
        wins=Layer(low.weight[positive] - high.weight[others], floor[positive] - ceiling[others]),
        loses=Layer(low.weight[others] - high.weight[positive], floor[others] - ceiling[positive]),
    )


def fold_scaling(layer: Layer, scaling: Scaling) -> Layer:
    """Return the float64 layer that does to bits what `layer` does to scaled bits."""
    at_0, at_1 = scaling.apply([[0], [1]])
    return Layer(layer.weight * (at_1 - at_0), layer.bias + layer.weight @ at_0)


def _widen(
    layer: Layer, inputs: NDArray, deadline: Deadline, *, reads_bits: bool
) -> tuple[Span, NDArray]:
    """Return the span, and a bound on each unit's partial sums, given one on each input."""
    units, width = layer.weight.shape
    low, high = (np.empty((units, width + 1), order="F") for _ in range(2))
    inputs, size = np.append(inputs, 1), np.empty(units)
    for rows in deadline.blocks(units, width):
        terms = np.hstack([layer.weight[rows], layer.bias[rows, None]], dtype=np.float64)
        magnitude = np.abs(terms)
        count = np.count_nonzero(terms, axis=1)
        error = _error(magnitude, count)
        error[:, -1] += _underflow(count)
        if reads_bits:
            error[_sums_exactly(magnitude)] = 0
        low[rows], high[rows] = terms - error, terms + error
        size[rows] = magnitude @ inputs + error @ inputs
    return Span(Layer(low[:, :-1], low[:, -1]), Layer(high[:, :-1], high[:, -1])), size


def _widen_scaled(layer: Layer, scaling: Scaling, deadline: Deadline) -> tuple[Span, NDArray]:
    """As `_widen`, for a first layer after a scaling. Its whole error goes into the bias."""
    units, width = layer.weight.shape
    inputs = np.append(np.abs(scaling.apply([[0], [1]])).max(axis=0), 1)
    lost = np.append(2 * TINY * (1 + 1 / np.abs(scaling.scale)), 0)  # To underflow, in scaling.
    weight, (bias, slack, size) = np.empty((units, width), order="F"), np.empty((3, units))
    for rows in deadline.blocks(units, width):
        terms = np.hstack([layer.weight[rows], layer.bias[rows, None]], dtype=np.float64)
        magnitude = np.abs(terms)
        count = np.count_nonzero(terms, axis=1) + 3  # Subtract, divide, and round to float32.
        slack[rows] = _error(magnitude, count) @ inputs + magnitude @ lost + _underflow(count)
        size[rows] = magnitude @ inputs + slack[rows]
        weight[rows], bias[rows] = fold_scaling(Layer(terms[:, :-1], terms[:, -1]), scaling)
    if not (inputs < LARGEST / 2).all():
        size[:] = np.inf
    return Span(Layer(weight, bias - slack), Layer(weight, bias + slack)), size


def _error(magnitude: NDArray, count: NDArray) -> NDArray:
    """Return how far each weight may seem to move, in rows with `count` nonzero terms."""
    ku = (count[:, None] + 1) * UNIT_ROUNDOFF
    error = magnitude * np.where(ku < 1, ku / (1 - ku), np.inf)
    np.copyto(error, magnitude, where=magnitude < TINY)  # A subnormal weight may be read as 0.
    return error


def _underflow(count: NDArray) -> NDArray:
    """Return twice what is lost if every product and every partial sum is flushed to 0."""
    return 4 * TINY * count


def _sums_exactly(magnitude: NDArray) -> NDArray[np.bool_]:
    """Return, for each row, whether every sum of some of its terms is a normal float32 or 0."""
    _, exponent = np.frexp(magnitude.sum(axis=1, keepdims=True))
    step = np.maximum(np.ldexp(UNIT_ROUNDOFF, exponent), TINY)
    return np.asarray((np.rint(magnitude / step) * step == magnitude).all(axis=1))
