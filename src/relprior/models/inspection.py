"""What became of the prior in a trained network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.prior.noisy_distance import distance_weights

SAMPLED_ROWS = 2000
NAMES_SHOWN = 6


def deviation(network: Network) -> NDArray:
    """Return W − D for the first layer."""
    weight = network.layers[0].weight
    if distance_weights(network) is not None:  # All its units are rows of D.
        return np.zeros_like(weight)
    return weight - network.relation.default_matrix(len(weight))


def reliance(network: Network, X: NDArray) -> float:
    """Return the share of rows whose prediction changes if the comparison units say nothing.

    They are held at their means over the rows, since 0 would itself say "equal".
    """
    X = X[:: -(-len(X) // SAMPLED_ROWS)]
    first, *others = network.layers
    is_distance = distance_weights(network) is not None
    units = len(first.bias) if is_distance else 2 * network.relation.comparisons
    weight, bias = first.weight.copy(), first.bias.copy()
    activity = np.maximum(replace(network, layers=(first,)).logits(X), 0)
    weight[:units], bias[:units] = 0, activity[:, :units].mean(axis=0)
    silenced = replace(network, layers=(Layer(weight, bias), *others))
    return float(np.mean(silenced.predict(X) != network.predict(X)))


def describe(network: Network, names: Sequence[str], reliance: float) -> list[str]:
    """Return a sentence each on the comparison units, the spare ones and the relation's part."""
    units = 2 * network.relation.comparisons
    compared, spare = np.split(deviation(network), [units])
    return [
        f"{np.count_nonzero(compared):,} of the comparison units' {compared.size:,} weights "
        f"left D{_largest(compared, names)}.",
        f"{spare.any(axis=1).sum():,} of the {len(spare):,} spare units are in use"
        f"{_largest(spare, names)}.",
        f"The comparison units decide {reliance:.0%} of the predictions on the training rows.",
    ]


def describe_matches(network: Network) -> str:
    """Return a sentence on which pairs of items a two-level network looks at."""
    pairs = len(network.relation.matches)
    read = network.layers[2].weight[:, :pairs].any(axis=0)
    return f"The free layers read {read.sum():,} of the {pairs:,} match units."


def describe_distance(network: Network, names: Sequence[str]) -> list[str]:
    """Return a sentence on what a distance network is, and one on the features' weights."""
    left, scaled = list(network.relation.left), distance_weights(network)
    units = network.scaling.scale[left] if network.scaling else np.ones(len(left))
    assert scaled is not None
    weights = scaled / (units / units.max()) ** 2
    opening = "Like pairs are near but not equal, so the model is a threshold on their"
    if np.allclose(weights, weights[0], rtol=1e-3, atol=0):
        return [f"{opening} Euclidean distance."]
    slight = [names[left[i]] for i in np.flatnonzero(scaled < scaled.max() / 10)]
    listed = f": {_first_few(slight)}" if slight else ""
    return [
        f"{opening} distance, with a weight for each feature.",
        f"{len(slight):,} of the {len(left):,} features count for little{listed}.",
    ]


def _largest(offsets: NDArray, names: Sequence[str]) -> str:
    size = np.abs(offsets).sum(axis=0)
    order = [i for i in np.argsort(-size, kind="stable") if size[i] > size.max() / 4]
    return f", mostly on {_first_few([names[i] for i in order])}" if order else ""


def _first_few(names: Sequence[str]) -> str:
    others = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + others
