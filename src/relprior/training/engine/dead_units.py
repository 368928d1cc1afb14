"""Leaving out the work on units that have died, which changes a run by rounding alone.

With no prior, a unit of the first layer that no training row activates gets no gradient. Once its
momentum is spent it can never move again. Under Adam, that is often the fate of most of a wide
layer. Such units are moved behind the others, and the kernels stop after the LIVE blocks.
"""

import numpy as np
from numpy.typing import NDArray

from relprior.training.engine.lanes import LANES
from relprior.training.engine.layout import LIVE, MOMENTUM, VARIANCE, WEIGHT, Machine, blocks_of

_ROUNDING = 1e-4
"""More than the order of its terms changes a sum by, as a share of their sizes."""
STEPS_TO_DIE = 200
"""About how long Adam's momentum takes to fall below the rounding of a float32."""


@np.errstate(over="ignore", invalid="ignore")  # The run may have diverged.
def set_aside_dead(machine: Machine, inputs: NDArray) -> None:
    """Move the dead units of a run with no prior to the end, if that spares a whole block."""
    live = machine.layers[0, LIVE]
    m, v = blocks_of(machine, MOMENTUM, 0), blocks_of(machine, VARIANCE, 0)
    dead = (abs(m) <= np.finfo(m.dtype).eps * np.sqrt(v)).all(axis=1).ravel()
    if _blocks_for(~dead) >= live:
        return
    weights = blocks_of(machine, WEIGHT, 0).transpose(1, 0, 2).reshape(inputs.shape[1], -1)[:, dead]
    dead[dead] = (inputs @ weights <= -_ROUNDING * (abs(inputs) @ abs(weights))).all(axis=0)
    if _blocks_for(~dead) < live:
        _reorder(machine, np.argsort(dead, kind="stable"))  # The padding stays last.
        machine.layers[0, LIVE] = _blocks_for(~dead)
        machine.activity[1, :, : len(dead)] = 0


def _blocks_for(units: NDArray[np.bool_]) -> int:
    return -(-int(units.sum()) // LANES)


def _reorder(machine: Machine, order: NDArray[np.intp]) -> None:
    """Put the first layer's units in a new order, with the weights that read them."""
    machine.units[:] = machine.units[order[: len(machine.units)]]
    blocks, lanes = np.divmod(order.reshape(-1, LANES), LANES)
    for plane in WEIGHT, MOMENTUM, VARIANCE:
        first, second = blocks_of(machine, plane, 0), blocks_of(machine, plane, 1)
        first[:] = first[blocks, :, lanes].transpose(0, 2, 1)
        if len(machine.layers) == 2:  # The readout has its inputs in the lanes.
            second[: len(blocks)] = second[blocks, :, lanes].transpose(0, 2, 1)
        else:
            second[:, : len(order)] = second[:, order]
