"""Where a run starts, and the prior on each of its layers: what both trainers are handed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.prior import match_units
from relprior.training.settings import LOOSE_SHARE, Settings

FREE_STRENGTH = 0.1
"""On the layer after the match units, so that it reads no more of them than the rule needs."""


class LayerPrior(NamedTuple):
    """The prior's mean, and its strength on each unit. "proximal" is L1, as a proximal step."""

    default: Layer
    strength: NDArray[np.float64]
    kind: Literal["l1", "l2", "proximal"]


class Start(NamedTuple):
    """The first weights of a run, and the priors on its first layers."""

    network: Network
    priors: tuple[LayerPrior, ...]


class Descent(NamedTuple):
    """One run from its start to its last checkpoint: the arguments of a trainer."""

    settings: Settings
    start: Start
    X: NDArray
    y: NDArray
    checkpoints: Sequence[int]


def start_of(settings: Settings, X: NDArray, classes: int) -> Start:
    """Return the start of a run on rows X, in their dtype."""
    network = settings.initial_network(classes, X.dtype)
    strength = settings.strength / settings.divisor
    if settings.norm is None or strength == 0:
        return Start(network, ())
    if settings.method != "tied":
        default = Layer(settings.default_matrix(), np.zeros(settings.hidden))
        strengths = np.full(settings.hidden, strength)
        return Start(network, (LayerPrior(default, strengths, settings.norm),))

    first, second, *others = network.layers
    D = settings.relation.default_matrix()[: settings.hidden]
    priors = [_start_at(first, Layer(D, np.zeros(len(D))), strength)]
    if not settings.two_level:
        second.weight[:, : len(D)] = 0  # The tied readout starts at μ = δ = 0.
        return Start(network, tuple(priors))

    reach = match_units.estimate_reach(settings.relation, X)
    priors.append(_start_at(second, match_units.default_layer(settings.relation, reach), strength))
    free = others[0]
    # A pair that never matches in training then has no say when it matches later.
    free.weight[:, : len(reach)] = 0
    free.bias[:] = np.abs(free.bias)
    nothing = Layer(*map(np.zeros_like, free))
    priors.append(LayerPrior(nothing, np.full(len(free.bias), FREE_STRENGTH), "proximal"))
    return Start(network, tuple(priors))


def split_held(start: Start) -> tuple[Network, Start]:
    """Return the two levels at their defaults, and the start of the free layers after them."""
    network, priors = start
    levels = replace(network, layers=tuple(prior.default for prior in priors[:2]))
    return levels, Start(replace(network, layers=network.layers[2:]), priors[2:])


def _start_at(layer: Layer, values: Layer, strength: float) -> LayerPrior:
    """Set the first units of a layer to `values`. The others are spare, with a prior at 0."""
    units, inputs = values.weight.shape
    default = Layer(*map(np.zeros_like, layer))
    default.weight[:units, :inputs], default.bias[:units] = values
    layer.weight[:units], layer.bias[:units] = default.weight[:units], default.bias[:units]
    share = np.where(np.arange(len(layer.bias)) < units, 1, LOOSE_SHARE)
    return LayerPrior(default, strength * share, "proximal")
