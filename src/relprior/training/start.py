"""Where a run starts, and the prior on each of its layers: what every trainer is handed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

from relprior.network import Network
from relprior.prior.layer_prior import LayerPrior
from relprior.training.settings import Settings

Progress = Callable[[float], object]
"""Called now and then with the share of the work that is done, from 0 to 1."""


class Start(NamedTuple):
    """The first weights of a run, and the priors on its first layers."""

    network: Network
    priors: tuple[LayerPrior, ...]

    @property
    def tied(self) -> int:
        """How many units of the first layer share their readout. Only the second layer ties."""
        return self.priors[1].tied if len(self.priors) > 1 else 0


class Descent(NamedTuple):
    """One run from its start to its last checkpoint: the arguments of a trainer."""

    settings: Settings
    start: Start
    X: Any  # An array. The engine also takes `Rows`.
    y: NDArray
    checkpoints: Sequence[int]
    weights: NDArray  # What each row's cross entropy is multiplied by.


def start_of(settings: Settings, X: Any, classes: int, dtype: DTypeLike | None = None) -> Start:
    """Return the start of a run on rows X, in `dtype` or their own."""
    network = settings.initial_network(classes, X.dtype if dtype is None else dtype)
    priors, strength = settings.definition.priors, settings.strength / settings.divisor
    return Start(network, priors(network, strength, X) if priors and strength else ())


def split_held(start: Start, levels: int) -> tuple[Network, Start]:
    """Return the first layers at their defaults, and the start of the free layers after them."""
    network, priors = start
    held = replace(network, layers=tuple(prior.default for prior in priors[:levels]))
    return held, Start(replace(network, layers=network.layers[levels:]), priors[levels:])
