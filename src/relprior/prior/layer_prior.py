"""A layer's prior: its mean, and how strongly each unit is pulled toward it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.network import Layer, Network
from relprior.prior.penalty import Norm

SPARE_UNITS = 32
"""Beside the units that a relation needs, a layer has this many to learn anything else."""

LOOSE_SHARE = 0.1
"""The strength on spare units and on a tied readout's deviations, as a share of λ."""


class LayerPrior(NamedTuple):
    """The mean of a layer's weights and biases, the strength on each unit, and the norm.

    If `tied` is not 0, the layer's first `tied` inputs have the weights μ + δ of a tied readout,
    and the prior is on δ alone. Under the norm "group", `groups` numbers the group of each input,
    rising from 0, and there is a strength for each group.
    """

    default: Layer
    strength: NDArray[np.float64]
    norm: Norm
    tied: int = 0
    groups: NDArray[np.intp] | None = None

    def strength_by_weight(self) -> Layer:
        """Return the strength on each weight and bias. Under "group", it is λ_g·√(size of W_g)."""
        weight, bias = map(np.zeros_like, self.default)
        if self.groups is not None:
            weight[:] = (self.strength * np.sqrt(len(bias) * np.bincount(self.groups)))[self.groups]
        else:
            weight[:, : self.tied or None] = self.strength[:, None]
            bias[:] = 0 if self.tied or self.norm == "decay" else self.strength
        return Layer(weight, bias)


def with_spare_units(
    wired: Layer, shape: tuple[int, ...], dtype: DTypeLike
) -> tuple[Layer, NDArray[np.float64]]:
    """Return a default padded with zeros to a layer's shape, and each unit's share of λ."""
    units, inputs = wired.weight.shape
    default = Layer(np.zeros(shape, dtype), np.zeros(shape[0], dtype))
    default.weight[:units, :inputs], default.bias[:units] = wired
    return default, np.where(np.arange(shape[0]) < units, 1, LOOSE_SHARE)


def first_layer(network: Network) -> Layer:
    """Return the comparison units at D, or as many of them as the first layer has room for."""
    relation, units = network.relation, len(network.layers[0].bias)
    return Layer(relation.default_matrix()[:units], relation.default_bias()[:units])
