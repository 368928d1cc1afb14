"""The readout: from what two groups of records have in common to the log-odds that they are one.

    logit = Σ over channels and `TERMS` of w·term + Σ w·`OWN` + Σ w·`STANDING`

The weights of a term are tied across the channels. Those tied weights are the mean of a prior, from
which labels can move each channel's own.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from relprior.records.labels.contradictions import is_absurd
from relprior.records.scoring.channels import DEFINING, DIGITS, Channel, playing
from relprior.records.scoring.variation import Variation

TERMS = (
    *("agrees", "differs"),  # The positive and the negative part of log m/r,
    *("usually agrees", "usually differs"),  # and of its usual value.
    "is untypical",  # The negative part of the log of `TYPICAL`.
    "is unheard of",  # The log of `CLEAN`.
    "is rare",  # log m/u, squashed together with that of the other channels.
    "level",  # From −1 to 1. Only labels give it a weight.
)
OWN = (
    "similarity",
    "containment",
    "no siblings",
    "evenness",
    "beyond strangers",
    "short of strangers",
    "few lookalikes",
    "larger size",
    "smaller size",
)
STANDING = (
    "lesser lead",
    "greater lead",
    "greater lag",
    "lesser lag",
    "repeat",
    "repeats",
    "matched",
    "bias",
)
SIGNED = ("larger size", "smaller size", "repeat", "bias")
"""All other tied weights are at least 0."""

SLIPS = 0.02
"""The chance that a label is wrong."""
FEW = 20
"""With n labels the prior is 1 + (FEW / n)² times as precise, so that a few cannot upset it."""
FOLDS = 5
"""Suspect labels are left out in this many turns, so that many of them take no more fits."""
SPREAD = {"tied": 0.4, "bias": 0.8, "level": 0.4, "term": 0.1, "least": 0.05}
"""Standard deviations: of a tied weight, as a share of it and at the least; of the bias;
and of a channel's own weights."""


def width(channels: int) -> int:
    return len(TERMS) * channels + len(OWN) + len(STANDING)


def tying(channels: Sequence[Channel], variation: Variation) -> dict[str, NDArray[np.float64]]:
    """Return for each tied weight the direction in which it moves all the weights."""
    defining, digits = playing(channels, DEFINING), playing(channels, DIGITS)
    by_channel = {
        "values agree": ("agrees", ~digits),
        "values differ": ("differs", ~digits),
        "digits agree": ("agrees", digits),
        "digits differ": ("is untypical", digits / np.sqrt(max(digits.sum(), 1))),
        "defining fields agree": ("usually agrees", defining),
        "defining fields differ": ("usually differs", defining),
        "defining fields never differ so": ("is unheard of", defining),
        "beyond strangers": ("is rare", ~digits),
        "other fields differ": ("is untypical", ~defining * variation.independence),
    }
    names, count = (*OWN, *STANDING), len(channels)
    directions = {name: np.zeros(width(count)) for name in (*by_channel, *names)}
    for name, (term, shares) in by_channel.items():
        directions[name][TERMS.index(term) * count :][:count] = shares
    for place, name in enumerate(names, -len(names)):
        directions[name][place] = 1
    return directions


class Prior:
    """A Gaussian on all the weights: w = mean + factors·z, for a standard normal z."""

    def __init__(
        self, channels: Sequence[Channel], variation: Variation, tied: Mapping[str, float]
    ) -> None:
        directions = tying(channels, variation)
        self.mean = np.column_stack(list(directions.values())) @ [tied[n] for n in directions]
        spreads = {n: SPREAD["tied"] * abs(tied[n]) + SPREAD["least"] for n in directions}
        spreads["bias"] = spreads["repeat"] = SPREAD["bias"]
        # A count of the whole table, which two labels of a rare repeat must not write off.
        spreads["repeats"] = SPREAD["least"]
        own = np.repeat([SPREAD.get(term, SPREAD["term"]) for term in TERMS], len(channels))
        self._factors = np.column_stack(
            [
                *(spreads[n] * directions[n] for n in directions),
                np.eye(len(self.mean), len(own)) * own,
            ]
        )

    def believed(self, inputs: NDArray, match: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the labels to learn from: not those that are absurd even after a fit to the others.

        A few dozen labels must be able to overturn the prior, since on some tables it is wrong. One
        must not, and the cheapest way to explain a yes for two strangers is that nothing counts.
        """
        suspects = np.flatnonzero(is_absurd(inputs @ self.mean, match))
        believed = np.ones(len(match), bool)
        for turn in range(min(FOLDS, len(suspects))):
            held = suspects[turn::FOLDS]
            others = self.moved_by(np.delete(inputs, held, 0), np.delete(match, held))
            believed[held] = ~is_absurd(inputs[held] @ others, match[held])
        return believed

    def moved_by(self, inputs: NDArray, match: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return the likeliest weights, given some labelled inputs."""
        if not len(match):
            return self.mean
        factors = self._factors / np.hypot(1, FEW / len(match))
        start, X, sign = inputs @ self.mean, inputs @ factors, 2.0 * match - 1

        def loss(z: NDArray) -> tuple[float, NDArray]:
            right = expit(sign * (start + X @ z))
            likelihood = SLIPS + (1 - 2 * SLIPS) * right
            slope = sign * (1 - 2 * SLIPS) * right * (1 - right) / likelihood
            return z @ z / 2 - np.log(likelihood).sum(), z - slope @ X

        best = minimize(loss, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B").x
        return self.mean + factors @ best

    def uncertainty(self, inputs: NDArray, labelled: NDArray, weights: NDArray) -> NDArray:
        """Return the standard deviation of each input's logit, under Laplace's approximation."""
        X, seen, p = inputs @ self._factors, labelled @ self._factors, expit(labelled @ weights)
        precision = np.eye(X.shape[1]) + (seen.T * p * (1 - p)) @ seen
        return np.sqrt(np.sum(X.T * np.linalg.solve(precision, X.T), axis=0))
