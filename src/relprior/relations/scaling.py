"""Standardising features without breaking the equalities between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.relations import Relation, distances

_VALUES_SAMPLED = 4_000_000


class Scaling(NamedTuple):
    """x ↦ (x − shift) / scale, in float64, so that large values keep their small differences."""

    shift: NDArray[np.float64]
    scale: NDArray[np.float64]

    def apply(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the scaled rows."""
        return (np.asarray(X, np.float64) - self.shift) / self.scale


def fit_scaling(X: NDArray, relation: Relation) -> Scaling | None:
    """Return one mean and deviation for each group of columns that the relation ties together.

    A group of nothing but 0 and 1 is left as it is, and None means that all of them are. Noisy
    items get one deviation for all their features.
    """
    _, group = np.unique(relation.groups(), return_inverse=True)

    def pooled(per_column: NDArray) -> NDArray:
        return (np.bincount(group, per_column) / np.bincount(group))[group]

    binary = pooled(((X == 0) | (X == 1)).all(axis=0)) == 1
    if binary.all():
        return None
    limits = np.finfo(np.float64)
    size = np.clip(pooled(np.abs(X).max(axis=0)), limits.tiny, limits.max)
    mean = pooled((X / size).mean(axis=0))  # In units of `size`, no square can overflow.
    deviation = np.sqrt(pooled(((X / size - mean) ** 2).mean(axis=0)))
    constant = deviation < 1e-14
    scale = np.where(binary | constant, 1, deviation * size)
    if relation.matches and not constant.all() and not _repeats_exactly(relation, X):
        # A feature that the few items of training hardly use is all noise, and must stay small.
        compared = np.unique(relation.left + relation.right)
        scale[compared] = (deviation * size)[compared].mean() or 1
    elif relation.matches and not constant.all():
        # A feature that the few items of training happen to share may tell later ones apart.
        scale[constant] = np.median(scale[~constant])
    return Scaling(np.where(binary, 0, mean * size), scale)


def dwarfing_cell(X: NDArray, scaling: Scaling) -> tuple[int, int] | None:
    """Return the row and column of a value so large that scaling loses the others, if any.

    That is where it overflows, or makes one float32 of a column's quartiles, which differ.
    """
    quartiles = np.quantile(X, [0.25, 0.75], axis=0, method="nearest")
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = scaling.apply(quartiles).astype(np.float32)
        finite = np.isfinite(scaling.apply([X.min(axis=0), X.max(axis=0)])).all(axis=0)
    lost = ~finite | ((low == high) & (quartiles[0] != quartiles[1]))
    if not lost.any():
        return None
    (alike,) = np.nonzero(scaling.scale == scaling.scale[lost.argmax()])
    row, column = np.unravel_index(np.abs(X[:, alike]).argmax(), (len(X), len(alike)))
    return int(row), int(alike[column])


def _repeats_exactly(relation: Relation, X: NDArray) -> bool:
    rows = X[:: len(X) * relation.comparisons // _VALUES_SAMPLED + 1]
    return bool((distances(relation, rows) == 0).any())
