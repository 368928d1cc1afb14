"""A network, its prior and its optimiser's state, laid out for the kernels.

A hidden layer is cut into blocks of LANES units. A block has one row of LANES weights for each
input, and the bias is the weight of an input that is always 1. The readout has too few units to
fill the lanes, so it is stored the other way round: blocks of LANES inputs, a row for each class.
Padding weighs 0, gets no gradient, and so stays 0.

What a layer reads is laid out as [features or units | 1 | extras]. The extras are the DR units
in a fused layer, and in a tied one the pool: the sum of the comparison units, whose weight is μ.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.prior.tied_readout import TIED_GAIN, tied_weights
from relprior.training.engine.lanes import LANES
from relprior.training.settings import Settings
from relprior.training.start import Start

# The planes of Machine.state.
WEIGHT, DEFAULT, MOMENTUM, VARIANCE, STRENGTH = range(5)
# The columns of Machine.layers.
START, BLOCKS, ROWS, NORM, AWAKE, LIVE = range(6)
NO_PRIOR, L1, L2, PROXIMAL, DECAY, GROUP = range(6)
_NORMS = {"l1": L1, "l2": L2, "proximal": PROXIMAL, "decay": DECAY, "group": GROUP}


class Machine(NamedTuple):
    """All the memory of one run."""

    state: NDArray  # (plane, row, LANES): every block of every layer, one after another
    layers: NDArray  # (layer, column): where each layer lies in `state`, and its prior
    groups: NDArray  # (group + 1,): the first input of each group, and then the end; or empty
    awake: NDArray  # (layer, input): its first AWAKE entries are the inputs of no group at rest
    units: NDArray  # (unit,): which of the network's units is at each place of the first layer
    activity: NDArray  # (layer, example, input): what each layer reads
    delta: NDArray  # (layer, example, unit): the loss's gradient at each layer's output
    scratch: NDArray  # (row, LANES): the gradient of one block, or transposed weights
    pool: NDArray  # (unit,): TIED_GAIN for each unit of the first layer that is tied; or empty
    clock: NDArray  # (1,): how many steps have been taken
    warmth: NDArray  # (2,): Adam's bias corrections, 1 − βᵗ


class Examples(NamedTuple):
    """The training rows."""

    inputs: NDArray  # (example, input): what the first layer reads
    fused: NDArray  # (example, DR unit): Mid Fusion's units, or no columns
    labels: NDArray  # (example,)
    weights: NDArray  # (example,)


def pack_examples(network: Network, X: NDArray, y: NDArray, weights: NDArray) -> Examples:
    """Lay out the training rows for `network`."""
    X = np.asarray(X, dtype=network.dtype)
    nothing = X[:, :0]
    units = network.relation.differences(X) if network.fusion else nothing
    early, mid = (units, nothing) if network.fusion == "early" else (nothing, units)
    inputs = np.concatenate([X, np.ones((len(X), 1), X.dtype), early], axis=1)
    return Examples(
        np.ascontiguousarray(inputs), np.array(mid, order="C"), np.array(y, np.intp), weights
    )


def pack(start: Start, settings: Settings, batch_size: int) -> Machine:
    """Lay out a network for training on batches of up to `batch_size` rows."""
    network = _with_pool(start.network, start.tied)
    blocks = [_to_blocks(network, index, layer) for index, layer in enumerate(network.layers)]
    sizes = [array.shape[0] * array.shape[1] for array in blocks]
    layers = np.zeros((len(blocks), 6), np.intp)
    layers[:, START] = np.cumsum([0, *sizes[:-1]])
    layers[:, [BLOCKS, ROWS]] = [array.shape[:2] for array in blocks]
    layers[:, AWAKE], layers[:, LIVE] = layers[:, ROWS], layers[:, BLOCKS]
    width = _padded(max(max(len(array) * LANES, array.shape[1]) for array in blocks))
    width |= LANES  # Rows a power of two apart would compete for the same lines of the cache.
    rows = sum(sizes) + (40 - sum(sizes)) % 64  # So would planes that lie whole pages apart.

    def allocate(*shape: int) -> NDArray:
        return _aligned_zeros(shape, network.dtype)

    machine = Machine(
        state=allocate(5, rows, LANES),
        layers=layers,
        groups=_group_edges(start),
        awake=np.tile(np.arange(width, dtype=np.uintp), (len(blocks), 1)),
        units=np.arange(len(network.layers[0].bias)),
        activity=allocate(len(blocks), batch_size, width),
        delta=allocate(len(blocks), batch_size, width),
        scratch=allocate(width, LANES),
        pool=allocate(_padded(start.tied)),
        clock=np.zeros(1, np.intp),
        warmth=np.zeros(2),
    )
    for index, array in enumerate(blocks):
        blocks_of(machine, WEIGHT, index)[:] = array
        machine.activity[index, :, _bias_position(network, index)] = 1
    for index, prior in enumerate(start.priors):
        machine.layers[index, NORM] = _NORMS[prior.norm]
        for plane, layer in (DEFAULT, prior.default), (STRENGTH, prior.strength_by_weight()):
            blocks_of(machine, plane, index)[:] = _to_blocks(network, index, layer)
    machine.pool[: start.tied] = TIED_GAIN
    return machine


def unpack(machine: Machine, like: Network) -> Network:
    """Copy the present weights into a network of the same shape as `like`."""
    tied = int(np.count_nonzero(machine.pool))
    like, layers = _with_pool(like, tied), []
    for index, layer in enumerate(like.layers):
        blocks = blocks_of(machine, WEIGHT, index)
        matrix = blocks.transpose(1, 0, 2).reshape(blocks.shape[1], -1)
        matrix = (matrix if _is_readout(like, index) else matrix.T)[: len(layer.bias)]
        plain, bias = _plain_inputs(like, index), _bias_position(like, index)
        weight = np.empty(layer.weight.shape, like.dtype)
        weight[:, :plain] = matrix[:, :plain]
        weight[:, plain:] = matrix[:, bias + 1 : bias + 1 + weight.shape[1] - plain]
        layers.append(Layer(weight, matrix[:, bias].copy()))
    if machine.layers[0, LIVE] < machine.layers[0, BLOCKS]:
        places, (first, second, *_) = np.argsort(machine.units), layers
        layers[0] = Layer(first.weight[places], first.bias[places])
        second.weight[:, : len(places)] = second.weight[:, places]
    if tied:
        weight, shared = layers[1].weight[:, :-1].copy(), layers[1].weight[:, -1:]
        weight[:, :tied] = tied_weights(shared, weight[:, :tied])
        layers[1] = layers[1]._replace(weight=weight)
    return replace(like, layers=tuple(layers))


def _group_edges(start: Start) -> NDArray[np.intp]:
    if not start.priors or (groups := start.priors[0].groups) is None:
        return np.zeros(0, np.intp)
    return np.cumsum([0, *np.bincount(groups)], dtype=np.intp)


def _with_pool(network: Network, tied: int) -> Network:
    """Give the second layer a column for μ, which starts at 0."""
    if not tied:
        return network
    first, second, *others = network.layers
    second = second._replace(weight=np.pad(second.weight, [(0, 0), (0, 1)]))
    return replace(network, layers=(first, second, *others))


def _to_blocks(network: Network, index: int, layer: Layer) -> NDArray:
    plain, bias = _plain_inputs(network, index), _bias_position(network, index)
    units, inputs = len(layer.bias), bias + 1 + network.layers[index].weight.shape[1] - plain
    readout, extras = _is_readout(network, index), layer.weight[:, plain:]  # A prior has no μ.
    shape = (units, _padded(inputs)) if readout else (_padded(units), inputs)
    matrix = np.zeros(shape, network.dtype)
    matrix[:units, :plain], matrix[:units, bias] = layer.weight[:, :plain], layer.bias
    matrix[:units, bias + 1 : bias + 1 + extras.shape[1]] = extras
    matrix = matrix if readout else matrix.T
    return matrix.reshape(len(matrix), -1, LANES).transpose(1, 0, 2)


def blocks_of(machine: Machine, plane: int, index: int) -> NDArray:
    """Return one plane of one layer, as a view of shape (block, row, LANES)."""
    start, blocks, rows = machine.layers[index, START : ROWS + 1].tolist()
    return machine.state[plane, start : start + blocks * rows].reshape(blocks, rows, LANES)


def _plain_inputs(network: Network, index: int) -> int:
    if index:
        return len(network.layers[index - 1].bias)
    return network.relation.in_features if network.fusion else network.layers[0].weight.shape[1]


def _bias_position(network: Network, index: int) -> int:
    plain = _plain_inputs(network, index)
    return _padded(plain) if index else plain


def _is_readout(network: Network, index: int) -> bool:
    return index == len(network.layers) - 1


def _padded(count: int) -> int:
    return -(-int(count) // LANES) * LANES


def _aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> NDArray:
    """Return zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES, dtype)
    skip = -memory.ctypes.data % 64 // dtype.itemsize
    return memory[skip : skip + size].reshape(shape)
