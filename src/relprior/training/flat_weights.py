"""A network and its prior as flat vectors, so that many networks stack as the rows of a matrix.

The order is each layer's weight and then its bias. A tied readout holds δ in place of the weights
that it ties, and its `shared` weights come last.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from relprior.network import Layer, Network
from relprior.prior.penalty import Norm
from relprior.prior.tied_readout import tied_weights
from relprior.training.start import Descent


class Flat(NamedTuple):
    """For each parameter: where it starts, its prior's mean, and its strength under each norm."""

    weights: NDArray
    default: NDArray
    strength: dict[Norm, NDArray]
    groups: NDArray[np.intp]  # The group of each input of the first layer.


def flatten(run: Descent) -> Flat:
    """Lay out the start of a run."""
    (network, priors), tied = run.start, run.start.tied
    shared = np.zeros(len(network.layers[1].bias) if tied else 0)

    def flat(given: dict[int, Layer]) -> NDArray:
        """Join the layers that are given, by index, with zeros for the others."""
        layers = (given.get(i, map(np.zeros_like, like)) for i, like in enumerate(network.layers))
        arrays = [array.ravel() for layer in layers for array in layer]
        return np.concatenate([*arrays, shared], dtype=network.dtype)

    strength = {
        norm: flat({i: p.strength_by_weight() for i, p in enumerate(priors) if p.norm == norm})
        for norm in {prior.norm for prior in priors}
    }
    default = flat({index: prior.default for index, prior in enumerate(priors)})
    groups = priors[0].groups if priors else None
    if groups is None:
        groups = np.zeros(network.layers[0].weight.shape[1], np.intp)
    return Flat(flat(dict(enumerate(network.layers))), default, strength, groups)


def layers_of(W: Tensor, like: Descent) -> list[tuple[Tensor, Tensor]]:
    """From (..., parameters) to each layer's (..., outputs, inputs) and (..., outputs)."""
    layers, tied = like.start.network.layers, like.start.tied
    sizes = [array.size for layer in layers for array in layer]
    *parts, shared = W.split([*sizes, W.shape[-1] - sum(sizes)], dim=-1)
    weights = [
        part.unflatten(-1, layer.weight.shape)
        for part, layer in zip(parts[::2], layers, strict=True)
    ]
    if tied:
        deviation, free = weights[1].split([tied, weights[1].shape[-1] - tied], dim=-1)
        weights[1] = torch.cat([tied_weights(shared[..., None], deviation), free], dim=-1)
    return list(zip(weights, parts[1::2], strict=True))


def unflatten(weights: Tensor, like: Descent) -> Network:
    """Return a network with a copy of one row of weights, which is on the CPU."""
    layers = (Layer(*(part.numpy().copy() for part in layer)) for layer in layers_of(weights, like))
    return replace(like.start.network, layers=tuple(layers))
