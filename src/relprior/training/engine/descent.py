"""The update: gradient, prior and optimiser, in one pass over the weights."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from relprior.training.engine.compilation import inlined
from relprior.training.engine.lanes import (
    LANES,
    load,
    magnitude,
    multiply_add,
    sqrt,
    store,
    total,
    with_sign,
    zero_unless_above,
    zeros,
)
from relprior.training.engine.layout import (
    AWAKE,
    BLOCKS,
    DECAY,
    DEFAULT,
    L1,
    L2,
    MOMENTUM,
    NO_PRIOR,
    NORM,
    PROXIMAL,
    ROWS,
    START,
    STRENGTH,
    VARIANCE,
    WEIGHT,
    Machine,
)
from relprior.training.engine.propagation import NEGLIGIBLE, indices, multiply
from relprior.training.settings import ADAM_BETAS, ADAM_EPSILON

BETA_1, BETA_2 = ADAM_BETAS

FLUSH_EVERY = 128
"""Steps between calls of `flush`: 0.9¹²⁸·NEGLIGIBLE² is still a normal float32."""


class Step(NamedTuple):
    """The optimiser's constants for one step."""

    adam: bool
    lr: float
    rate: float
    epsilon: float


@inlined
def next_step(machine: Machine, adam: bool, lr: float) -> Step:
    """Advance the optimiser's clock.

    Adam moves a weight by lr·m̂ / (√v̂ + ε). We store m and v without their factors (1 − β), and
    fold those and the bias corrections into `rate` and `epsilon`, once for all the weights.
    """
    if not adam:
        return Step(False, lr, lr, 0.0)
    warmth = machine.warmth
    warmth[0] = BETA_1 * warmth[0] + (1 - BETA_1)
    warmth[1] = BETA_2 * warmth[1] + (1 - BETA_2)
    root = math.sqrt(warmth[1] / (1 - BETA_2))
    return Step(True, lr, lr * (1 - BETA_1) / warmth[0] * root, ADAM_EPSILON * root)


@inlined
def update(machine: Machine, layer: int, batch: int, step: Step) -> None:
    """Update one layer from the activity and delta of a batch."""
    start, rows = machine.layers[layer, START], machine.layers[layer, ROWS]
    norm = machine.layers[layer, NORM]
    by_row, by_lane = machine.activity[layer], machine.delta[layer]
    if layer == len(machine.layers) - 1:
        by_row, by_lane = by_lane, by_row
    for block in range(machine.layers[layer, BLOCKS]):
        first, lane = start + block * rows, block * LANES
        if batch > 1:
            multiply(machine.scratch, by_row[:batch, :rows].T, by_lane[:, lane:], indices(batch))
        vector = load(by_lane, (0, lane))
        for row in range(rows):
            gradient = load(machine.scratch, (row, 0)) if batch > 1 else by_row[0, row] * vector
            strength = load(machine.state, (STRENGTH, first + row, 0))
            descend(machine.state, first + row, gradient, norm, strength, step)


@inlined
def shrink_groups(machine: Machine, lr: float) -> None:
    """Take the group lasso's proximal step on the first layer, and list the inputs left awake."""
    state, rows = machine.state, machine.layers[0, ROWS]
    end, awake = machine.layers[0, BLOCKS] * rows, 0
    for group in range(len(machine.groups) - 1):
        low, high = machine.groups[group], machine.groups[group + 1]
        squares = zeros(state)
        for first in range(0, end, rows):
            for row in range(first + low, first + high):
                weight = load(state, (WEIGHT, row, 0))
                squares = multiply_add(weight, weight, squares)
        length, t = math.sqrt(total(squares)), lr * state[STRENGTH, low, 0]
        kept = 1 - t / length if length > t else 0.0
        for first in range(0, end, rows):
            for row in range(first + low, first + high):
                store(state, (WEIGHT, row, 0), kept * load(state, (WEIGHT, row, 0)))
        for row in range(low, high if kept else low):
            machine.awake[0, awake] = row
            awake += 1
    machine.awake[0, awake], machine.layers[0, AWAKE] = rows - 1, awake + 1  # The bias.


@inlined
def update_and_forward(machine: Machine, x: NDArray, next_x: NDArray, step: Step) -> None:
    """Update the first layer from the single row x, and run next_x through the new weights.

    The forward pass comes almost free, since each weight is in a register already.
    """
    # With constants for arguments, each case compiles to a loop without a branch in it.
    if step.adam:
        _under_each_prior(machine, x, next_x, Step(True, step.lr, step.rate, step.epsilon))
    else:
        _under_each_prior(machine, x, next_x, Step(False, step.lr, step.rate, step.epsilon))


@inlined
def _under_each_prior(machine: Machine, x: NDArray, next_x: NDArray, step: Step) -> None:
    norm = machine.layers[0, NORM]
    if norm == L1:
        _first_layer(machine, x, next_x, L1, step)
    elif norm == L2:
        _first_layer(machine, x, next_x, L2, step)
    elif norm == PROXIMAL:
        _first_layer(machine, x, next_x, PROXIMAL, step)
    else:
        _first_layer(machine, x, next_x, NO_PRIOR, step)


@inlined
def _first_layer(machine: Machine, x: NDArray, next_x: NDArray, norm: int, step: Step) -> None:
    rows, state = machine.layers[0, ROWS], machine.state
    for block in range(machine.layers[0, BLOCKS]):
        first, lane = block * rows, block * LANES
        strength, delta = load(state, (STRENGTH, first, 0)), load(machine.delta, (0, 0, lane))
        z = other = zeros(state)  # Two sums take turns, so that neither waits for its last term.
        for row in range(rows):
            weight = descend(state, first + row, x[row] * delta, norm, strength, step)
            z, other = other, multiply_add(next_x[row], weight, z)
        z = z + other
        store(machine.activity, (1, 0, lane), zero_unless_above(z, z, 0))


@inlined
def flush(machine: Machine) -> None:
    """Zero the moments that are decaying toward the denormal range."""
    for plane in range(MOMENTUM, VARIANCE + 1):
        for row in range(machine.state.shape[1]):
            moment = load(machine.state, (plane, row, 0))
            kept = zero_unless_above(moment, magnitude(moment), NEGLIGIBLE**2)
            store(machine.state, (plane, row, 0), kept)


@inlined
def descend(state: NDArray, row: int, gradient: Any, norm: int, strength: Any, step: Step) -> Any:
    """Move one row of weights, given the cross entropy's gradient, and return it."""
    weight = load(state, (WEIGHT, row, 0))
    if norm == L1:
        offset = weight - load(state, (DEFAULT, row, 0))
        gradient = gradient + zero_unless_above(with_sign(strength, offset), magnitude(offset), 0)
    elif norm == L2:
        offset = weight - load(state, (DEFAULT, row, 0))
        gradient = multiply_add(2 * strength, offset, gradient)
    direction = gradient = zero_unless_above(gradient, magnitude(gradient), NEGLIGIBLE)
    if step.adam:
        m = multiply_add(BETA_1, load(state, (MOMENTUM, row, 0)), gradient)
        v = multiply_add(BETA_2, load(state, (VARIANCE, row, 0)), gradient * gradient)
        store(state, (MOMENTUM, row, 0), m)
        store(state, (VARIANCE, row, 0), v)
        direction = m / (sqrt(v) + step.epsilon)
    weight = multiply_add(-step.rate, direction, weight)
    if norm == PROXIMAL:
        default = load(state, (DEFAULT, row, 0))
        excess = magnitude(weight - default) - step.lr * strength
        weight = default + zero_unless_above(with_sign(excess, weight - default), excess, 0)
    elif norm == DECAY:
        default = load(state, (DEFAULT, row, 0))
        offset = (weight - default) / multiply_add(step.lr, strength, 1)
        weight = default + zero_unless_above(offset, magnitude(offset), NEGLIGIBLE)
    store(state, (WEIGHT, row, 0), weight)
    return weight
