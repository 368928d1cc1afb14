"""The prior on the readout, from the unlabelled candidates.

A first guess at the matches comes from their similarity and their lead over rivals. Then, in turn:
see how often each block agrees among the likely matches (m) and among the others (u); weigh it as
Fellegi and Sunter do, with α = log(m / u) and β = log((1 − u) / (1 − m)); and guess again. So a
field that never agrees, or always does, gets no weight.

The constants were set on the training and validation pairs of five public sets, and on generated
tables of people, among them FEBRL's and the tutorial's.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.version1.comparison import Comparer, Comparison
from relprior.records.version1.readout import (
    CONTEXT,
    OWN_CONTEXT,
    PER_BLOCK,
    ReadoutPrior,
    context,
    inputs,
)
from relprior.records.version1.sampling import Sample

ROUNDS = 3
FIRST_SLOPE, FIRST_MIDPOINT, FIRST_LEAD = 25.0, 0.9, 1.2

USUAL_M, USUAL_U, USUAL_PAIRS = 0.94, 0.15, 3.0
"""What m and u are taken to be before any pair is seen, and how many pairs that belief is worth."""
NEVER_CERTAIN = 0.025
"""m and u keep this far from 0 and 1."""
TRUST_IN_AGREEMENT, TRUST_IN_DIFFERENCE = 0.6, 0.9
"""Fields are not independent, least of all in agreeing: relatives share a name and a home."""

CONTEXT_MEAN = (4.5, 12.0, 2.2, 0.75, 1.8, 0.9, 0.6, 0.6)
IN_ONE_TABLE = (1, 1, 1, 1, 0.2, 0.2, 0.2, 0.2)
"""Factors on those means. A record may have many duplicates, so a rival is little objection."""

BIAS, BIAS_BY_RATE = -1.9, 2.8
"""b = BIAS + BIAS_BY_RATE·log(rate), where the rate is matches over those that are possible."""
RATES = 0.13, 1.2
USUAL_MATCHES = 4.0
"""The rate starts at a half, and that belief is worth this many matches."""

BLOCK_SPREAD, CONTEXT_SPREAD, BIAS_SPREAD = 0.4, 1.0, 1.0
FIELD_SPREAD, OVERALL_SPREAD = 1.0, 0.3
"""As shares of the mean: the weights of one field tend to err together, and so do all weights."""


def estimate_prior(comparer: Comparer, sample: Sample) -> ReadoutPrior:
    """Return the prior, given a sample of the candidates."""
    tables = comparer.encoded.tables
    fields = np.array(comparer.encoded.fields)
    seen, X = sample.comparison, inputs(sample.comparison)
    factors = np.array(IN_ONE_TABLE) if tables.single else np.ones(CONTEXT)
    share = _shares(fields, sample.weights @ seen.presence)[:, None]
    possible = min(len(side.table) for side in tables.sides) / (2 if tables.single else 1)

    leads = (context(seen) * factors)[:, OWN_CONTEXT:-2].sum(axis=1)
    p = expit(FIRST_SLOPE * (seen.similarity - FIRST_MIDPOINT) + FIRST_LEAD * leads)
    # It is the similar non-matches that a field has to tell from the matches.
    usual = (sample.weights @ seen.similarity + 1e-9) / (sample.weights.sum() + 1e-9)
    hard = seen.similarity / usual
    bias = BIAS + BIAS_BY_RATE * np.log(0.5)
    for _ in range(ROUNDS):
        u = _agreement(seen, sample.weights * (1 - p) * hard, USUAL_U)
        m = np.maximum(_agreement(seen, sample.weights * p, USUAL_M), u)
        alpha = TRUST_IN_AGREEMENT * np.log(m / u)
        beta = TRUST_IN_DIFFERENCE * np.log((1 - u) / (1 - m))
        weights = np.append(share * np.hstack([alpha, beta]), factors * CONTEXT_MEAN)
        evidence = X[:, :-1] @ weights
        rate = (sample.weights @ expit(evidence + bias) + USUAL_MATCHES) / (
            possible + 2 * USUAL_MATCHES
        )
        bias = BIAS + BIAS_BY_RATE * np.log(np.clip(rate, *RATES))
        p = expit(evidence + bias)
    mean = np.append(weights, bias)
    return ReadoutPrior(mean, np.linalg.inv(_covariance(mean, fields)))


def _shares(fields: NDArray, use: NDArray) -> NDArray:
    """Split a field's weight among its views and their two directions."""
    most = np.array([use[fields == field].max() for field in fields])
    of_field = most / (2 * np.bincount(fields, use)[fields] + 1e-9)
    return of_field * fields.max() ** -0.2


def _agreement(seen: Comparison, weights: NDArray, usual: float) -> NDArray:
    present = weights[:, None] * seen.presence
    total = np.einsum("pb,pbd->bd", present, seen.agreement) + USUAL_PAIRS * usual
    mean = total / (present.sum(axis=0)[:, None] + USUAL_PAIRS)
    return np.clip(mean, NEVER_CERTAIN, 1 - NEVER_CERTAIN)


def _covariance(mean: NDArray, fields: NDArray) -> NDArray:
    group = np.append(np.repeat(fields, PER_BLOCK), [-1] * CONTEXT + [-2])
    spread = np.select([group == -2, group == -1], [BIAS_SPREAD, CONTEXT_SPREAD], BLOCK_SPREAD)
    together = OVERALL_SPREAD**2 + FIELD_SPREAD**2 * ((group[:, None] == group) & (group != -2))
    return np.diag(spread**2) + np.outer(mean, mean) * together
