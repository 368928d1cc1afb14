"""Which pair to ask about next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.labels import Labels
from relprior.records.tables import Pairs, pair_keys
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.prior import estimate_prior
from relprior.records.version1.readout import ReadoutPrior, fit_readout, inputs
from relprior.records.version1.sampling import sample_of

_CONSIDERED = 500


class Question(NamedTuple):
    """Two records, by number, and the present belief that they match."""

    left: int
    right: int
    probability: float


@dataclass(frozen=True, eq=False)
class Pool:
    """The pairs that may be asked about."""

    comparer: Comparer
    prior: ReadoutPrior
    pairs: Pairs
    inputs: NDArray[np.float32]

    def most_informative(self, labels: Labels, skipped: Pairs) -> Question | None:
        """Return the pair whose answer would move the tied weights most, or None if none is left.

        That is a doubtful pair, of a kind that the labels so far say little about: it has the
        highest p(1 − p) times the deviation of its logit, under Laplace's approximation.
        """
        asked = pair_keys(np.vstack([labels.pairs, skipped]))
        rows = np.flatnonzero(~np.isin(pair_keys(self.pairs), asked))
        if not len(rows):
            return None
        tied = fit_readout(self.comparer, self.prior, labels).tied
        p = expit(self.inputs @ tied.astype(np.float32))
        doubt = p * (1 - p)
        rows = rows[np.argsort(-doubt[rows], kind="stable")[:_CONSIDERED]]

        seen = inputs(self.comparer.compare(labels.pairs))
        curvature = expit(seen @ tied) * expit(-seen @ tied)
        precision = self.prior.precision + (seen.T * curvature) @ seen
        X = self.inputs[rows]
        variance = np.sum(X.T * np.linalg.solve(precision, X.T), axis=0)
        best = rows[np.argmax(doubt[rows] * np.sqrt(variance))]
        left, right = self.pairs[best].tolist()
        return Question(left, right, float(p[best]))


def pool_of(comparer: Comparer, pairs: Pairs | None = None) -> Pool:
    """Return a pool of the given pairs or, by default, of the candidates."""
    candidates = sample_of(comparer)
    sample = candidates if pairs is None else sample_of(comparer, pairs)
    return Pool(
        comparer, estimate_prior(comparer, candidates), sample.pairs, inputs(sample.comparison)
    )
