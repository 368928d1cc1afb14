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

from relprior.records.scoring.channels import DEFINING, DIGITS, Channel, playing
from relprior.records.scoring.variation import Variation

TERMS = ("agrees", "differs", "usually agrees", "usually differs", "is untypical", "level")
"""The positive and negative parts of log m/r, and of its usual value; the negative part of the
`TYPICAL` ratio; and the bare level, from −1 to 1, which only labels give a weight."""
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
"""The chance that a label is wrong, so that an absurd one cannot bend the weights."""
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
        spreads["bias"] = SPREAD["bias"]
        own = np.repeat([SPREAD.get(term, SPREAD["term"]) for term in TERMS], len(channels))
        self.factors = np.column_stack(
            [
                *(spreads[n] * directions[n] for n in directions),
                np.eye(len(self.mean), len(own)) * own,
            ]
        )

    def moved_by(self, inputs: NDArray, match: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return the likeliest weights, given some labelled inputs."""
        if not len(match):
            return self.mean
        start, X, sign = inputs @ self.mean, inputs @ self.factors, 2.0 * match - 1

        def loss(z: NDArray) -> tuple[float, NDArray]:
            right = expit(sign * (start + X @ z))
            likelihood = SLIPS + (1 - 2 * SLIPS) * right
            slope = sign * (1 - 2 * SLIPS) * right * (1 - right) / likelihood
            return z @ z / 2 - np.log(likelihood).sum(), z - slope @ X

        best = minimize(loss, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B").x
        return self.mean + self.factors @ best

    def uncertainty(self, inputs: NDArray, labelled: NDArray, weights: NDArray) -> NDArray:
        """Return the standard deviation of each input's logit, under Laplace's approximation."""
        X, seen, p = inputs @ self.factors, labelled @ self.factors, expit(labelled @ weights)
        precision = np.eye(X.shape[1]) + (seen.T * p * (1 - p)) @ seen
        return np.sqrt(np.sum(X.T * np.linalg.solve(precision, X.T), axis=0))
