"""Learning from labels of which a few may be wrong.

The prior lets a few dozen labels overturn it, since on some tables it is wrong. So it would also
let one label do so: the cheapest way to explain a "yes" for two strangers is that no difference
counts. Two things prevent that. The prior is firmer while the labels are few, and a label that it
finds absurd is learned from only if the other labels bear it out.
"""

import numpy as np
from numpy.typing import NDArray

from relprior.records.labels import Labels
from relprior.records.labels.contradictions import is_absurd
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.readout import Readout, ReadoutPrior, fit_readout, inputs

FEW = 20
"""With n labels the prior is 1 + (FEW / n)² times as precise. Chosen on generated people."""
FOLDS = 5
"""The suspects are left out in this many turns, so that many of them take no more fits."""


def fit_warily(comparer: Comparer, prior: ReadoutPrior, labels: Labels) -> Readout:
    """Return the likeliest weights, given the prior and the labels that are not slips."""
    return _fit(comparer, prior, labels, ~_slips(comparer, prior, labels))


def _slips(comparer: Comparer, prior: ReadoutPrior, labels: Labels) -> NDArray[np.bool_]:
    """Mark the labels that are absurd under the prior, and still so after a fit to the others."""
    X = inputs(comparer.compare(labels.pairs))
    low, high = np.sort(comparer.encoded.rank[labels.pairs], axis=1).T
    order = np.lexsort((high, low))
    suspects = order[is_absurd(X @ prior.mean, labels.match)[order]]
    slips = np.zeros(len(X), bool)
    for turn in range(min(FOLDS, len(suspects))):
        held = suspects[turn::FOLDS]
        tied = _fit(comparer, prior, labels, ~np.isin(np.arange(len(X)), held)).tied
        slips[held] = is_absurd(X[held] @ tied, labels.match[held])
    return slips


def _fit(
    comparer: Comparer, prior: ReadoutPrior, labels: Labels, kept: NDArray[np.bool_]
) -> Readout:
    firmness = 1 + (FEW / max(int(kept.sum()), 1)) ** 2
    firmer = ReadoutPrior(prior.mean, firmness * prior.precision)
    return fit_readout(comparer, firmer, Labels(labels.pairs[kept], labels.match[kept]))
