"""The second level of the prior on items: one match unit for each pair.

A match unit computes relu(1 − d / reach), where d = Σ|uᵢ − vᵢ| is the sum of the pair's comparison
units. It gives about 1 for two showings of one item, and 0 for two different items.
"""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.errors import RelpriorWarning
from relprior.network import Layer
from relprior.relations import Relation, distances, forms_of, sizes

_VALUES_SAMPLED = 4_000_000
_FLOOR = 0.02
"""Distances below this share of a large one count as alike, on the logarithmic scale."""
_EXACT_SHARE = 1 / 3
"""If this share of the near pairs are exactly equal, the items carry no noise."""
_FEWEST_EXACT = 0.02
"""Or this share, if the other near pairs do not crowd together as noisy repeats would."""
_CROWDED = 1.5
_COLLISIONS = 0.001


def default_layer(relation: Relation, reach: ArrayLike) -> Layer:
    """Return the match units, as a layer that reads the comparison units."""
    lengths = sizes(relation)
    own = np.repeat(np.eye(len(lengths), dtype=bool), 2 * lengths, axis=1)
    return Layer(np.where(own, -1 / np.reshape(reach, (-1, 1)), 0), np.ones(len(lengths)))


def estimate_reach(relation: Relation, X: NDArray) -> NDArray[np.float64]:
    """Return each match unit's reach: halfway from the farthest repeat to the nearest other pair.

    It needs no labels. Pairs of one width are pooled, since they compare items of one kind. A
    match unit that asks for anything but equality stands alone.
    """
    lengths, found = sizes(relation), _sampled_distances(relation, X)
    equal = [form.kind == "equal" for form in forms_of(relation)]
    pooled = np.logical_and.reduceat(equal, np.cumsum(lengths) - lengths)
    pools = np.where(pooled, lengths, -np.arange(len(lengths)))
    reach = np.empty(len(lengths))
    for pool in np.unique(pools):
        members = pools == pool
        reach[members] = _boundary(np.sort(found[:, members], axis=None), lengths[members][0])
    return reach


def warn_unless_repeated(relation: Relation, X: NDArray, stacklevel: int) -> None:
    """Warn if no pair of items is much closer than most, since no reach can then be found."""
    found = _sampled_distances(relation, X)
    if not (found <= np.quantile(found, 0.9) / 2).any():
        warnings.warn(
            f"{relation} finds no item twice in any training row. Check that a row holds its "
            "items one after another, and that they are in the same units.",
            RelpriorWarning,
            stacklevel=stacklevel + 1,
        )


def _sampled_distances(relation: Relation, X: NDArray) -> NDArray[np.floating]:
    rows = np.linspace(0, len(X) - 1, min(len(X), -(-_VALUES_SAMPLED // relation.comparisons)))
    return distances(relation, np.asarray(X[rows.astype(np.intp)], np.float64))


def _boundary(d: NDArray, width: int) -> float:
    """Split ascending distances into near and far by Otsu's method, on a logarithmic scale."""
    if d[0] == d[-1]:
        return float(d[0]) / 2 or 1.0
    logs = np.log(d + _FLOOR * np.quantile(d[d > 0], 0.9))
    counts = np.arange(1, len(d))
    between = np.cumsum(logs - logs.mean())[:-1] ** 2 / (counts * (len(d) - counts))
    near, exact = int(between.argmax()) + 1, int(np.count_nonzero(d == 0))
    if exact >= near * (_EXACT_SHARE if _crowd(d[exact:], near - exact) else _FEWEST_EXACT):
        # Items of few features often lie closer together than any two that training showed.
        return float(d[exact]) * min(0.5, _COLLISIONS ** (1 / width))
    return float(d[near - 1] + d[near]) / 2


def _crowd(d: NDArray, near: int) -> bool:
    """Return whether, for one of the first `near` distances r, far more lie within r than up to 2r.

    Items of one feature, such as ids, are near each other by chance, but then at every distance
    about as often. The factor on r allows for the rounding of distances on a grid.
    """
    within, twice = (np.searchsorted(d, times * d[: max(near, 0)]) for times in (1.001, 2.002))
    return bool((within > _CROWDED * (twice - within) + 3 * np.sqrt(twice)).any())
