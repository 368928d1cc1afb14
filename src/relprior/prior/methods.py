"""One record for each method: all that the trainers, the classifier and a study know of it.

A new prior is a function that returns a `LayerPrior` for each of the first layers, and a record
here. The engine needs new code only for a new norm.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from relprior.network import Fusion, Layer, Network
from relprior.prior import match_units
from relprior.prior.layer_prior import LOOSE_SHARE, LayerPrior, first_layer, with_spare_units
from relprior.prior.noisy_distance import WEIGHTINGS, distance_network
from relprior.prior.penalty import Norm
from relprior.relations import Relation

Priors = tuple[LayerPrior, ...]

FREE_UNITS = 128
"""The width of the layers that follow the match units."""
FREE_STRENGTH = 0.1
"""On the layer after the match units, so that it reads no more of them than the rule needs."""
HELD = 30.0
"""Adam moves a weight by about lr a step at most, and the proximal step takes back lr·strength.
So this strength holds every weight at its default, and a tenth of it the comparison units alone."""


def _plain_widths(relation: Relation, hidden: int, depth: int) -> list[int]:
    return [hidden] * depth


@dataclass(frozen=True)
class Method:
    """How a network is built and regularised."""

    title: str
    priors: Callable[[Network, float, NDArray], Priors] | None = None
    """From a newly drawn network, the strength and the training rows, to the priors on its first
    layers. It may set starting weights, in place."""
    strengths: tuple[float, ...] = ()
    """What strength="auto" tries, the strongest first. At 0 there is no prior at all."""
    fusion: Fusion | None = None
    widths: Callable[[Relation, int, int], list[int]] = _plain_widths
    """From the relation, `hidden` and `depth`, to the widths of the hidden layers."""
    levels: int = 0
    """How many first layers are left at their defaults, untrained, from the strength HELD on."""
    cools: bool = False
    """Whether the learning rate falls toward 0 over the second half of the epochs. At a constant
    rate, the noise of the last batches would leave weights off their defaults."""
    tightens: bool = False
    """Whether training ends at the tightest boundary that the rows allow."""
    largest_weight: float = 1e5
    """The most that a weight of D may be, on standardised inputs. At 1e5, float32's rounding is a
    hundredth of a near miss. Weights that start at random have to travel to D, and need it near."""
    on_items: Method | None = None
    """The method that takes this one's place on a relation among items."""
    on_noisy_pairs: bool = False
    """Whether strength="auto" tries `distance_methods` first, where like pairs are not equal."""
    solve: Callable[[Relation, NDArray, NDArray], Network] | None = None
    """From the rows and their labels straight to the network, in place of descent."""


def _erbp(norm: Norm, network: Network, strength: float, X: NDArray) -> Priors:
    """The paper's prior: random first weights, pulled toward D by a penalty."""
    weight = network.layers[0].weight
    default, _ = with_spare_units(first_layer(network), weight.shape, weight.dtype)
    return (LayerPrior(default, np.full(len(weight), strength), norm),)


def _tied(network: Network, strength: float, X: NDArray) -> Priors:
    """Start at D, and read the comparison units through a tied readout at μ = δ = 0."""
    first, second, *_ = network.layers
    D = first_layer(network)
    second.weight[:, : len(D.bias)] = 0
    deviations = _toward_zero(second, LOOSE_SHARE * strength)._replace(tied=len(D.bias))
    return _start_at(first, D, strength), deviations


def _two_level(network: Network, strength: float, X: NDArray) -> Priors:
    """Start at D, then at a match unit for each pair of items, and let free layers read those."""
    first, second, free, *_ = network.layers
    reach = match_units.estimate_reach(network.relation, X)
    # A pair that never matches in training then has no say when it matches later.
    free.weight[:, : len(reach)] = 0
    free.bias[:] = np.abs(free.bias)
    return (
        _start_at(first, first_layer(network), strength),
        _start_at(second, match_units.default_layer(network.relation, reach), strength),
        _toward_zero(free, FREE_STRENGTH),
    )


def _two_level_widths(relation: Relation, hidden: int, depth: int) -> list[int]:
    spare = hidden - 2 * relation.comparisons
    return [hidden, len(relation.matches) + spare] + [FREE_UNITS] * depth


def _start_at(layer: Layer, wired: Layer, strength: float) -> LayerPrior:
    """Set the first units of a layer to `wired`. The others are spare, with a prior at 0."""
    units = len(wired.bias)
    default, share = with_spare_units(wired, layer.weight.shape, layer.weight.dtype)
    layer.weight[:units], layer.bias[:units] = default.weight[:units], default.bias[:units]
    return LayerPrior(default, strength * share, "proximal")


def _toward_zero(layer: Layer, strength: float) -> LayerPrior:
    nothing = Layer(*map(np.zeros_like, layer))
    return LayerPrior(nothing, np.full(len(layer.bias), strength), "proximal")


_PENALTIES = (1.0, 0.1, 0.01, 0.001, 0.0001, 0.0)

METHODS = {
    "standard": Method("Standard"),
    "early-fusion": Method("Early Fusion", fusion="early"),
    "mid-fusion": Method("Mid Fusion", fusion="mid"),
    "erbp-l1": Method("ERBP L1", partial(_erbp, "l1"), _PENALTIES, largest_weight=1),
    "erbp-l2": Method("ERBP L2", partial(_erbp, "l2"), _PENALTIES, largest_weight=1),
    "tied": Method(
        "Tied",
        _tied,
        strengths=(HELD, 3.0, 1.0, 0.3, 0.03, 0.0),
        cools=True,
        tightens=True,
        on_noisy_pairs=True,
        on_items=Method(
            "Two-level",
            _two_level,
            strengths=(HELD, 3.0, 0.3, 0.0),
            widths=_two_level_widths,
            levels=2,
            cools=True,
        ),
    ),
}

WITH_PRIOR = tuple(name for name, method in METHODS.items() if method.priors)
WITH_FUSION = tuple(name for name, method in METHODS.items() if method.fusion)


def method_on(name: str, relation: Relation) -> Method:
    """Return the record that a method's name stands for on a relation."""
    method = METHODS[name]
    return method.on_items if method.on_items and relation.matches else method


def distance_methods(units: NDArray, like: int) -> list[Method]:
    """Return a threshold on each kind of distance, the strongest prior first."""
    return [
        Method(title, solve=partial(distance_network, weighting, units, like))
        for title, weighting in WEIGHTINGS.items()
    ]
