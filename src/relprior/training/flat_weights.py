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
    """For each parameter: where it starts, and its prior's mean and strength."""

    weights: NDArray
    default: NDArray
    strength: NDArray
    norm: Norm | None  # All the priors of one network have one norm.


def flatten(run: Descent) -> Flat:
    """Lay out the start of a run."""
    (network, priors), tied = run.start, run.start.tied
    defaults = [Layer(*map(np.zeros_like, layer)) for layer in network.layers]
    strengths = [Layer(*map(np.zeros_like, layer)) for layer in network.layers]
    for index, prior in enumerate(priors):
        defaults[index] = prior.default
        strengths[index].weight[:, : prior.tied or None] = prior.strength[:, None]
        strengths[index].bias[:] = 0 if prior.tied else prior.strength
    shared = np.zeros(len(network.layers[1].bias) if tied else 0)
    weights, mean, strength = (
        np.concatenate([*(a.ravel() for layer in layers for a in layer), shared], dtype=run.X.dtype)
        for layers in (network.layers, defaults, strengths)
    )
    return Flat(weights, mean, strength, priors[0].norm if priors else None)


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
