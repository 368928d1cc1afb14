"""An epoch of the commonest run: one hidden layer, two classes, and one row at a time.

Such a step is short, and each part waits for the last. With two classes the loss reads only the
margin between the logits, so there is one sum across the lanes, and its slope at each hidden unit
is known before the error is. One visit to each weight of the first layer serves for its update and
the next row's forward pass.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.training.engine.compilation import inlined, short_loops
from relprior.training.engine.descent import Step, add_to_moments, descend, flush, next_step
from relprior.training.engine.lanes import (
    LANES,
    load,
    multiply_add,
    store,
    total,
    zero_unless_above,
    zeros,
)
from relprior.training.engine.layout import (
    BLOCKS,
    L1,
    L2,
    LIVE,
    NO_PRIOR,
    NORM,
    PROXIMAL,
    ROWS,
    START,
    STRENGTH,
    WEIGHT,
    Examples,
    Machine,
)
from relprior.training.engine.propagation import (
    NEGLIGIBLE,
    extras_position,
    fill_pool,
    forward,
    set_row,
)


def is_shallow(machine: Machine) -> bool:
    """Return whether `run_epoch` covers the run."""
    layers, batch_size = machine.layers, machine.activity.shape[1]
    return (len(layers), layers[-1, ROWS], batch_size) == (2, 2, 1) and layers[0, NORM] <= PROXIMAL


@inlined
def run_epoch(machine: Machine, examples: Examples, order: NDArray, adam: bool, lr: float) -> None:
    """Take a step on each row in `order`."""
    short_loops()
    inputs, fused, labels, weights = examples
    set_row(machine.activity[0, 0], inputs[order[0]])
    forward(machine, 0, 1)
    for count in range(len(order)):
        row, following = order[count], order[min(count + 1, len(order) - 1)]
        if fused.shape[1]:
            set_row(machine.activity[1, 0, extras_position(machine) :], fused[row])
        if len(machine.pool):
            fill_pool(machine, 0)
        step = next_step(machine, adam, lr)
        error = _error(_margin(machine), labels[row], weights[row])
        _update_and_forward(machine, inputs[row], inputs[following], error, step)
        flush(machine)


@inlined
def _margin(machine: Machine) -> float:
    """Return logit 1 − logit 0, and leave its slope at each hidden unit in `delta`."""
    short_loops()
    state, start = machine.state, machine.layers[1, START]
    margin = zeros(state)
    for block in range(machine.layers[1, BLOCKS]):
        first, lane = start + 2 * block, block * LANES
        units = load(machine.activity, (1, 0, lane))
        slope = load(state, (WEIGHT, first + 1, 0)) - load(state, (WEIGHT, first, 0))
        margin = multiply_add(slope, units, margin)
        if lane < len(machine.pool):
            mu = state[WEIGHT, start + 2 * machine.layers[0, BLOCKS] :, 1]
            slope = multiply_add(mu[1] - mu[0], load(machine.pool, (lane,)), slope)
        store(machine.delta, (0, 0, lane), zero_unless_above(slope, units, 0))
    return total(margin)


@inlined
def _error(margin: float, label: int, weight: float) -> Any:
    """Return the loss's slope in the margin, in the weights' own precision, which is quicker."""
    sign = np.float32(2 * label - 1)
    size = weight / (np.float32(1) + math.exp(sign * margin))
    return -sign * (np.float32(0) if size < np.float32(NEGLIGIBLE) else size)


@inlined
def _update_readout(machine: Machine, error: float, norm: int, step: Step) -> None:
    state, start = machine.state, machine.layers[1, START]
    for block in range(machine.layers[1, BLOCKS]):
        units = load(machine.activity, (1, 0, block * LANES))
        for c in range(2):
            row = start + 2 * block + c
            strength = load(state, (STRENGTH, row, 0))
            if step.adam:
                add_to_moments(state, row, error if c else -error, units, norm, strength)
            descend(state, row, error if c else -error, units, norm, strength, step)


@inlined
def _update_and_forward(
    machine: Machine, x: NDArray, next_x: NDArray, error: float, step: Step
) -> None:
    """Update both layers from the row x, and run next_x through the new weights."""
    # With constants for arguments, each case compiles to a loop without a branch in it.
    _, lr, rate, epsilon = step
    if step.adam:
        _under_each_prior(machine, x, next_x, error, Step(True, lr, rate, epsilon))
    else:
        _under_each_prior(machine, x, next_x, error, Step(False, lr, rate, epsilon))


@inlined
def _under_each_prior(
    machine: Machine, x: NDArray, next_x: NDArray, error: float, step: Step
) -> None:
    norm, readout_norm = machine.layers[0, NORM], machine.layers[1, NORM]
    if readout_norm == NO_PRIOR:
        _update_readout(machine, error, NO_PRIOR, step)
    else:
        _update_readout(machine, error, readout_norm, step)
    if norm == L1:
        _first_layer(machine, x, next_x, error, L1, step)
    elif norm == L2:
        _first_layer(machine, x, next_x, error, L2, step)
    elif norm == PROXIMAL:
        _first_layer(machine, x, next_x, error, PROXIMAL, step)
    else:
        _first_layer(machine, x, next_x, error, NO_PRIOR, step)


@inlined
def _first_layer(
    machine: Machine, x: NDArray, next_x: NDArray, error: float, norm: int, step: Step
) -> None:
    short_loops()
    state, blocks = machine.state, machine.layers[0, LIVE]
    for turn in range(blocks):
        # To and fro, so that a step begins with the blocks that are still in the cache.
        block = blocks - 1 - turn if machine.clock[0] & 1 else turn
        first, lane = block * len(x), block * LANES
        strength = load(state, (STRENGTH, first, 0))
        delta = error * load(machine.delta, (0, 0, lane))
        # In one loop with the update, a row would be too long a chain to overlap with the next.
        for row in range(len(x) if step.adam else 0):
            add_to_moments(state, first + row, x[row], delta, norm, strength)
        z = zeros(state)
        for row in range(len(x)):
            weight = descend(state, first + row, x[row], delta, norm, strength, step)
            z = multiply_add(next_x[row], weight, z)
        store(machine.activity, (1, 0, lane), zero_unless_above(z, z, 0))
