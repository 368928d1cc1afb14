"""The forward and backward passes over one batch."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from relprior.training.engine.compilation import inlined, short_loops
from relprior.training.engine.lanes import (
    LANES,
    load,
    multiply_add,
    store,
    total,
    transpose,
    zero_unless_above,
    zeros,
)
from relprior.training.engine.layout import AWAKE, BLOCKS, LIVE, ROWS, START, WEIGHT, Machine

NEGLIGIBLE = 1e-15
"""Smaller gradients are dropped: their squares would be denormal, and slow on many processors."""

WORTH_TRANSPOSING = 8
"""From this batch size on, it pays to transpose a layer's weights for the backward pass."""


@inlined
def multiply(out: NDArray, scalars: NDArray, vectors: NDArray, terms: Iterable[int]) -> None:
    """Set out[r] to Σₖ scalars[r, k]·vectors[k] over k in `terms`, for the first LANES columns."""
    rows = len(scalars)
    if rows < 4:
        for r in range(rows):
            a = b = zeros(out)  # Two sums take turns, so that neither waits for its last term.
            for k in terms:
                a, b = b, multiply_add(scalars[r, k], load(vectors, (k, 0)), a)
            store(out, (r, 0), a + b)
        return
    for start in range(0, rows, 4):  # Four independent sums keep the multipliers busy.
        r = min(start, rows - 4)  # The last four may overlap those before them.
        tile = scalars[r:]
        a = b = c = d = zeros(out)
        for k in terms:
            vector = load(vectors, (k, 0))
            a = multiply_add(tile[0, k], vector, a)
            b = multiply_add(tile[1, k], vector, b)
            c = multiply_add(tile[2, k], vector, c)
            d = multiply_add(tile[3, k], vector, d)
        store(out, (r, 0), a)
        store(out, (r + 1, 0), b)
        store(out, (r + 2, 0), c)
        store(out, (r + 3, 0), d)


@inlined
def indices(count: int) -> range:
    """Return range(count), unsigned, which spares each index the test for a negative one."""
    return range(np.uintp(count))


@inlined
def set_row(target: NDArray, source: NDArray) -> None:
    """Copy `source` to the start of `target`."""
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def forward(machine: Machine, layer: int, batch: int) -> None:
    """Compute relu(Wx + b) of a hidden layer, as the activity that the next layer reads."""
    start, rows = machine.layers[layer, START], machine.layers[layer, ROWS]
    inputs, outputs = machine.activity[layer, :batch], machine.activity[layer + 1]
    awake = machine.awake[layer, : machine.layers[layer, AWAKE]]
    for block in range(machine.layers[layer, LIVE]):
        lane = block * LANES
        multiply(outputs[:, lane:], inputs, machine.state[WEIGHT, start + block * rows :], awake)
        for example in range(batch):
            z = load(outputs, (example, lane))
            store(outputs, (example, lane), zero_unless_above(z, z, 0))


@inlined
def extras_position(machine: Machine) -> int:
    """Return where the second layer reads the DR units or the pool."""
    return machine.layers[0, BLOCKS] * LANES + 1


@inlined
def fill_pool(machine: Machine, example: int) -> None:
    """Sum the tied units."""
    pooled = zeros(machine.pool)
    for lane in range(0, len(machine.pool), LANES):
        units = load(machine.activity, (1, example, lane))
        pooled = multiply_add(load(machine.pool, (lane,)), units, pooled)
    machine.activity[1, example, extras_position(machine)] = total(pooled)


@inlined
def readout_error(machine: Machine, example: int, label: int, weight: float, batch: int) -> None:
    """Set the readout's delta to weight·(softmax(logits) − onehot(label)) / batch."""
    short_loops()
    layer = len(machine.layers) - 1
    error, classes = machine.delta[layer, example], machine.layers[layer, ROWS]
    for c in range(classes):
        error[c] = _row_product(machine, layer, c, machine.activity[layer, example])
    if classes == 2:  # One exponential and one division, where every step waits for them.
        value = weight / (batch * (1 + math.exp(error[label] - error[1 - label])))
        value = 0 if value < NEGLIGIBLE else value
        error[label], error[1 - label] = -value, value
        return
    largest = error[0]
    for c in range(1, classes):
        largest = max(largest, error[c])
    partition = 0.0
    for c in range(classes):
        error[c] = math.exp(error[c] - largest)
        partition += error[c]
    for c in range(classes):
        value = weight * (error[c] / partition - (c == label)) / batch
        error[c] = 0 if abs(value) < NEGLIGIBLE else value


@inlined
def backward(machine: Machine, batch: int) -> None:
    """Carry the readout's delta back to every hidden layer."""
    short_loops()
    layers, activity, delta = machine.layers, machine.activity, machine.delta
    last = len(layers) - 1
    for layer in range(last, 0, -1):
        if layer == last or batch >= WORTH_TRANSPOSING:
            _backward_in_blocks(machine, layer, batch)
            continue
        for example in range(batch):
            for unit in range(layers[layer - 1, LIVE] * LANES):
                delta[layer - 1, example, unit] = (
                    _row_product(machine, layer, unit, delta[layer, example])
                    if activity[layer, example, unit] > 0
                    else 0
                )
    if len(machine.pool):
        for example in range(batch):
            _backward_through_pool(machine, example)


@inlined
def _backward_in_blocks(machine: Machine, layer: int, batch: int) -> None:
    """Carry a layer's delta back to the one before it, LANES inputs at a time."""
    start, rows = machine.layers[layer, START], machine.layers[layer, ROWS]
    below = machine.delta[layer - 1]
    for block in range(machine.layers[layer - 1, BLOCKS]):
        lane = block * LANES
        if layer == len(machine.layers) - 1:
            units, weights = rows, machine.state[WEIGHT, start + block * rows :]
        else:
            units, weights = machine.layers[layer, BLOCKS] * LANES, machine.scratch
            for other in range(machine.layers[layer, BLOCKS]):
                square = (WEIGHT, start + other * rows + lane, 0)
                transpose(machine.state, square, weights, (other * LANES, 0))
        multiply(below[:, lane:], machine.delta[layer, :batch], weights, indices(units))
        for example in range(batch):
            at, active = (example, lane), load(machine.activity, (layer, example, lane))
            store(below, at, zero_unless_above(load(below, at), active, 0))


@inlined
def _backward_through_pool(machine: Machine, example: int) -> None:
    position, error = extras_position(machine), machine.delta[1, example]
    if len(machine.layers) == 2:
        classes = machine.layers[1, ROWS]
        first, back = machine.layers[1, START] + position // LANES * classes, 0.0
        for c in range(classes):
            back += error[c] * machine.state[WEIGHT, first + c, position % LANES]
    else:
        back = _row_product(machine, 1, position, error)
    for lane in range(0, len(machine.pool), LANES):
        at = (0, example, lane)
        units = load(machine.activity, (1, example, lane))
        share = zero_unless_above(load(machine.pool, (lane,)), units, 0)
        store(machine.delta, at, multiply_add(back, share, load(machine.delta, at)))


@inlined
def _row_product(machine: Machine, layer: int, row: int, values: NDArray) -> float:
    """Return the dot product of `values` with one row, taken across all of a layer's blocks."""
    start, rows = machine.layers[layer, START], machine.layers[layer, ROWS]
    short_loops()
    product = zeros(values)
    for block in range(machine.layers[layer, BLOCKS]):
        weights = load(machine.state, (WEIGHT, start + block * rows + row, 0))
        product = multiply_add(weights, load(values, (block * LANES,)), product)
    return total(product)
