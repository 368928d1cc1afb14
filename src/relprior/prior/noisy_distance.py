"""The default for noisy pairs: a threshold on Σ wᵢ·(uᵢ − vᵢ)², written as a network.

Under Gaussian noise, the log odds that two vectors show one thing fall in step with that sum. A
square is a sum of ramps, so the network is D several times over, each copy with a larger dead zone.
The weights are those of the Euclidean distance, or come from each feature's mean squared difference
among the like pairs, sᵢ, and among the others, dᵢ. Nothing in it can learn an item by heart.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from relprior.network import Layer, Network
from relprior.relations import Relation, is_equality

Weighting = Callable[[NDArray, NDArray], NDArray]
"""From s and d, in the user's units, to w."""

RAMPS = 5
_SPACING = (
    0.6  # Of the ramps, in standard differences. Beyond the last, an outlier counts linearly.
)
_SIGNIFICANT = 4.0
_SHARPNESS = 8.0  # Of the smoothed count of errors, for each unit of log odds.
_MISFIT = 4.0
"""Sides that lie this much further apart than they would if standardised are in other units."""
_MOST_WEIGHTS = 100_000_000


def _worth(s: NDArray, d: NDArray) -> NDArray:
    """Return 0 for a feature that is all noise, rising to 1 at half the usual share of signal."""
    signal = np.maximum(1 - s / np.where(d > 0, d, np.inf), 0)
    known = signal[d > 0]
    return np.minimum(2 * signal * known.sum() / (known @ known), 1) if known.any() else signal


WEIGHTINGS: dict[str, Weighting] = {
    "Euclidean distance": lambda s, d: np.ones_like(s),
    "Distance by worth": _worth,
    "Distance by worth and some noise": lambda s, d: _worth(s, d) / (s + s.mean()),
    "Distance by worth and noise": lambda s, d: (
        _worth(s, d) / np.where(d > 0, s + d / 1000, np.inf)
    ),
}
"""From the strongest prior to the weakest."""


def distance_network(
    weighting: Weighting, units: NDArray, like: int, relation: Relation, X: NDArray, y: NDArray
) -> Network:
    """Return the network for two classes, of which `like` has the like pairs.

    units[i] is what a difference of 1 in comparison i of X is in the user's units.
    """
    apart = relation.differences(X)
    squares = (apart * (units := units / units.max())) ** 2
    s, d = squares[y == like].mean(axis=0) + 1e-300, squares[y != like].mean(axis=0)
    w = weighting(s, d) * units**2
    w = w / w.max() if w.any() else np.ones_like(w)

    # A feature that training hardly uses may be used later, so its ramps reach as far as others'.
    spread = w * (apart**2).mean(axis=0)
    usual = spread @ spread / (spread.sum() or 1)
    step = _SPACING * np.sqrt(np.maximum(spread, usual / 10) / np.maximum(w, 1e-12)) + 1e-12
    starts = np.arange(RAMPS)[:, None] * step
    slopes = w * step * np.minimum(np.arange(1, RAMPS + 1), 2)[:, None]
    distance = sum(np.maximum(apart - a, 0) @ b for a, b in zip(starts, slopes, strict=True))
    intercept, slope = _logistic(np.asarray(distance), y == like)

    first = Layer(np.tile(relation.default_matrix(), (RAMPS, 1)), -np.repeat(starts, 2))
    readout = Layer(np.zeros((2, len(first.bias))), np.zeros(2))
    readout.weight[like], readout.bias[like] = slope * np.repeat(slopes, 2), intercept
    layers = (Layer(*(array.astype(np.float32) for array in each)) for each in (first, readout))
    return Network(tuple(layers), relation)


def distance_weights(network: Network) -> NDArray | None:
    """Return w, in the scaled inputs, if this is a `distance_network`."""
    (first, bias), D = network.layers[0], network.relation.default_matrix()
    if len(network.layers) > 2 or not np.array_equal(first, np.tile(D, (RAMPS, 1))):
        return None
    slopes = np.abs(network.layers[1].weight[:, : len(D) : 2]).sum(axis=0)
    return slopes / -bias[len(D) : 2 * len(D) : 2]


def like_class(relation: Relation, X: NDArray, y: NDArray) -> int | None:
    """Return the one of two classes whose pairs are clearly nearer, but mostly not equal."""
    size = 2 * RAMPS * relation.comparisons * relation.in_features
    if not is_equality(relation) or relation.matches or y.max() != 1 or size > _MOST_WEIGHTS:
        return None
    apart = relation.differences(X)
    # Capped, or a feature that is nearly always 0 would drown the others.
    capped = np.minimum(apart / (apart.mean(axis=0) + 1e-300), 3)
    capped = np.column_stack([capped, capped.sum(axis=1)])
    leads = (y - y.mean()) @ capped / (len(y) * y.std() * capped.std(axis=0) + 1e-6)
    lead = leads[-1] if abs(leads[-1]) > _SIGNIFICANT / np.sqrt(len(y)) else max(leads, key=abs)
    like = int(lead < 0)
    clear = abs(lead) > min(_SIGNIFICANT / np.sqrt(len(y)), 0.6)
    # Where the like pairs agree exactly, on all or on some, the tightest boundary serves better.
    agree, others_agree = ((apart[rows] == 0).mean(axis=0) for rows in (y == like, y != like))
    exact = relation.holds(X[y == like]).mean() >= 0.5 or any(
        (agree > 0.98) & (others_agree < 0.75)
    )
    return like if clear and not exact else None


def merely_noisy(relation: Relation, X: NDArray, y: NDArray) -> bool:
    """Return whether, in some class, the compared values go together and are in the same units."""
    u, v = (X[:, list(side)].astype(np.float64) for side in (relation.left, relation.right))
    return is_equality(relation) and any(
        _alike(u[y == each], v[y == each]) for each in np.unique(y)
    )


def _alike(u: NDArray, v: NDArray) -> bool:
    varies = (u.std(axis=0) > 0) & (v.std(axis=0) > 0)
    if len(u) < 3 or not varies.any():
        return False
    u, v = u[:, varies], v[:, varies]
    u_standard, v_standard = ((side - side.mean(axis=0)) / side.std(axis=0) for side in (u, v))
    together = np.mean(u_standard * v_standard) > min(_SIGNIFICANT / np.sqrt(u.size), 0.9)
    apart = np.median(np.mean((u - v) ** 2, axis=0) / (u.std(axis=0) * v.std(axis=0)))
    return bool(together and apart <= _MISFIT * np.mean((u_standard - v_standard) ** 2))


def _logistic(x: NDArray, positive: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the intercept and slope of the log odds. A faint prior keeps them finite."""
    middle, scale = np.median(x), np.subtract(*np.quantile(x, [0.9, 0.1])) or x.std() or 1.0
    # Clipped, so that a wrong label on a far pair cannot flatten the slope.
    A = np.column_stack([np.ones_like(x), np.clip((x - middle) / scale, -3, 3)])

    def loss(b: NDArray) -> tuple[float, NDArray]:
        z = A @ b
        value = np.logaddexp(0, z).sum() - z @ positive + 0.001 * b @ b
        return value, A.T @ (expit(z) - positive) + 0.002 * b

    level, slope = minimize(loss, np.zeros(2), jac=True, method="BFGS").x
    # Real distances are skewed, which puts the best cut a little aside of the even odds.
    margins, shifts = (
        (level + slope * A[:, 1]) * (signs := 2 * positive - 1),
        np.linspace(-1, 1, 41),
    )
    level += min(shifts, key=lambda by: expit(-_SHARPNESS * (margins + by * signs)).sum() + by**2)
    return level - slope * middle / scale, slope / scale
