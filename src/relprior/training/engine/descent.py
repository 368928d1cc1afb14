"""The update: gradient, prior and optimiser, in one pass over the weights."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from relprior.training.engine.compilation import inlined
from relprior.training.engine.lanes import (
    LANES,
    clip,
    load,
    magnitude,
    multiply_add,
    store,
    total,
    twice_root_plus,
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
    LIVE,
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
"""Steps between flushes: 0.9¹²⁸·NEGLIGIBLE is still a normal float32."""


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
    machine.clock[0] += 1
    if not adam:
        return Step(False, lr, lr, 0.0)
    warmth = machine.warmth
    warmth[0] = BETA_1 * warmth[0] + (1 - BETA_1)
    warmth[1] = BETA_2 * warmth[1] + (1 - BETA_2)
    root = 2 * math.sqrt(warmth[1] / (1 - BETA_2))  # Twice, as in `twice_root_plus`.
    return Step(True, lr, lr * (1 - BETA_1) / warmth[0] * root, ADAM_EPSILON * root)


@inlined
def update(machine: Machine, layer: int, batch: int, step: Step) -> None:
    """Update one layer from the activity and delta of a batch."""
    start, rows = machine.layers[layer, START], machine.layers[layer, ROWS]
    norm = machine.layers[layer, NORM]
    by_row, by_lane = machine.activity[layer], machine.delta[layer]
    if layer == len(machine.layers) - 1:
        by_row, by_lane = by_lane, by_row
    for block in range(machine.layers[layer, LIVE]):
        first, lane = start + block * rows, block * LANES
        if batch > 1:
            multiply(machine.scratch, by_row[:batch, :rows].T, by_lane[:, lane:], indices(batch))
        vector = load(by_lane, (0, lane))
        # With a constant for the norm, the commonest case compiles to a loop without its tests.
        if norm == NO_PRIOR:
            _update_block(machine, first, by_row[0, :rows], vector, batch, NO_PRIOR, step)
        else:
            _update_block(machine, first, by_row[0, :rows], vector, batch, norm, step)


@inlined
def _update_block(
    machine: Machine, first: int, scales: NDArray, vector: Any, batch: int, norm: int, step: Step
) -> None:
    for row in range(len(scales)):
        gradient = load(machine.scratch, (row, 0)) if batch > 1 else scales[row] * vector
        strength = load(machine.state, (STRENGTH, first + row, 0))
        if step.adam:
            add_to_moments(machine.state, first + row, 1, gradient, norm, strength)
        descend(machine.state, first + row, 1, gradient, norm, strength, step)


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
def flush(machine: Machine) -> None:
    """Zero the weights and momenta that are decaying toward the denormal range.

    It is called after each step, and acts after every FLUSH_EVERY.
    """
    if machine.clock[0] % FLUSH_EVERY:
        return
    state = machine.state
    for row in range(state.shape[1]):
        weight, m = load(state, (WEIGHT, row, 0)), load(state, (MOMENTUM, row, 0))
        store(state, (WEIGHT, row, 0), zero_unless_above(weight, magnitude(weight), NEGLIGIBLE))
        store(state, (MOMENTUM, row, 0), zero_unless_above(m, magnitude(m), NEGLIGIBLE))


@inlined
def descend(
    state: NDArray, row: int, scale: float, vector: Any, norm: int, strength: Any, step: Step
) -> Any:
    """Move one row of weights, given the cross entropy's gradient scale·vector, and return it.

    Under Adam, the gradient must already be in the moments.
    """
    weight, default = load(state, (WEIGHT, row, 0)), load(state, (DEFAULT, row, 0))
    if step.adam:
        m, v = load(state, (MOMENTUM, row, 0)), load(state, (VARIANCE, row, 0))
        weight = multiply_add(-step.rate, m / twice_root_plus(v, step.epsilon), weight)
    else:
        if norm == L1:
            weight = weight - _times_sign(step.rate * strength, weight - default)
        elif norm == L2:
            weight = multiply_add(-2 * step.rate * strength, weight - default, weight)
        weight = multiply_add(scale, -step.rate * vector, weight)
    if norm == PROXIMAL:
        weight = clip(default, weight - step.lr * strength, weight + step.lr * strength)
    elif norm == DECAY:
        offset = (weight - default) / multiply_add(step.lr, strength, 1)
        weight = default + zero_unless_above(offset, magnitude(offset), NEGLIGIBLE)
    store(state, (WEIGHT, row, 0), weight)
    return weight


@inlined
def add_to_moments(
    state: NDArray, row: int, scale: float, vector: Any, norm: int, strength: Any
) -> None:
    """Add the gradient of one row, with its penalty's, to Adam's moments."""
    offset = load(state, (WEIGHT, row, 0)) - load(state, (DEFAULT, row, 0))
    if norm == L1:
        gradient = multiply_add(scale, vector, _times_sign(strength, offset))
    elif norm == L2:
        gradient = multiply_add(2 * strength, offset, scale * vector)
    else:
        gradient = scale * vector
    m = multiply_add(BETA_1, load(state, (MOMENTUM, row, 0)), gradient)
    v = multiply_add(BETA_2, load(state, (VARIANCE, row, 0)), NEGLIGIBLE**2)  # So it is never 0.
    v = multiply_add(gradient, gradient, v)
    store(state, (MOMENTUM, row, 0), m)
    store(state, (VARIANCE, row, 0), v)


@inlined
def _times_sign(size: Any, x: Any) -> Any:
    """Return size·sign(x), as a ramp so steep that only a negligible x is on it."""
    return clip(x * NEGLIGIBLE**-2, 0 - size, size)
