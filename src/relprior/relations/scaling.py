"""Standardising features without breaking the relation between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.relations import Relation, distances, forms_of, from_forms, is_equality
from relprior.relations.forms import Form

_VALUES_SAMPLED = 4_000_000
_NEAR_MISS = 0.02
"""A miss at this quantile counts as 1, so that the units tell even a near miss from a hit.
The very least would let one stray row set the scale."""
_DECIMALS = 6
"""Values with more decimal places than this lie on no grid."""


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


def scaled_relation(
    relation: Relation, X: NDArray, scaling: Scaling | None, largest_weight: float
) -> Relation:
    """Return the relation that holds on the scaled rows just where `relation` holds on X.

    Equalities stay as they are, since their columns are scaled alike. Any other form is rewritten
    in the scaled inputs, and measured in its own near misses rather than in its columns' spread:
    a total of millions may be wrong by 1. No weight exceeds `largest_weight`.
    """
    if is_equality(relation):
        return relation
    scaling = scaling or Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
    forms = (
        form if form.kind == "equal" else _scaled_form(form, X, scaling, largest_weight)
        for form in forms_of(relation)
    )
    return from_forms(forms, relation.in_features, f"scaled({relation})", relation.matches)


def _scaled_form(form: Form, X: NDArray, scaling: Scaling, largest_weight: float) -> Form:
    if form.kind == "less":
        gaps = abs(form.value(X))
        form = form._replace(margin=float(gaps[gaps > 0].min(initial=form.margin)))
    weights = form.weights * scaling.scale[list(form.positions)]
    offset, size = float(form.value(scaling.shift)), abs(weights).max()
    misses = form.difference(X)[~form.holds(X)]
    miss = np.quantile(misses, _NEAR_MISS) if len(misses) else size
    unit = float(max(miss, size / largest_weight))
    return form._replace(
        weights=tuple((weights / unit).tolist()), offset=offset / unit, margin=form.margin / unit
    )


def comparison_steps(
    relation: Relation, X: NDArray, scaling: Scaling | None = None
) -> NDArray[np.float64]:
    """Return the least amount by which the values of each comparison can differ, once scaled.

    That is their last decimal place, such as a cent, or for reals the least gap between any two.
    """
    pairs = zip(relation.left, relation.right, strict=True)
    steps = np.array([_step(np.unique(X[:, pair])) for pair in pairs])
    return steps / scaling.scale[list(relation.left)] if scaling else steps


def _step(values: NDArray) -> float:
    """Return the step of ascending values, allowing for their type's rounding: 0.1 + 0.2 is 0.3."""
    exact = values.astype(np.float64)
    rounding = 2 * float(np.finfo(np.result_type(values, np.float32)).eps) * np.abs(exact)
    finest = np.finfo(np.float64).eps * np.abs(exact).max()
    for places in range(_DECIMALS + 1):
        if (np.abs(exact - exact.round(places)) <= rounding).all():
            return float(max(finest, 10.0**-places))
    gaps = np.diff(exact)
    return float(max(finest, gaps[gaps > rounding[1:]].min(initial=10.0**-_DECIMALS)))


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
