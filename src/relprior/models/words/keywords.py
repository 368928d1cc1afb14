"""Finding the words that a rule depends on, beyond which words repeat.

A network can learn a word from its code, but it reads only as many bits as tell that word from the
others in training, and some unseen words share those. So such a word gets inputs of its own.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from relprior.models.words.rows import Rows

MOST_KEYWORDS = 32
CANDIDATES = 100
SAMPLED_ROWS = 5000


def find_keywords(rows: Rows, y: NDArray) -> tuple[str, ...]:
    """Return the words whose places tell the class where the pattern of repeats does not.

    Rows are grouped by that pattern. The word that best splits the groups is taken, for as long as
    its Bayes factor outweighs the number of words that were tried.
    """
    sample = np.random.default_rng(0).permutation(len(y))[:SAMPLED_ROWS]
    indices, labels = rows.indices[sample], np.unique(y[sample], return_inverse=True)[1]
    counts = np.bincount(indices.ravel())
    commonest = sorted(np.flatnonzero(counts > 1), key=lambda i: (-counts[i], rows.vocabulary[i]))
    bits = 2 ** np.arange(indices.shape[1])
    places = {rows.vocabulary[i]: (indices == i) @ bits for i in commonest[:CANDIDATES]}

    repeats = (indices[:, :, None] == indices[:, None, :]) @ bits
    groups = np.unique(repeats, axis=0, return_inverse=True)[1].ravel()
    found: list[str] = []
    while places and len(found) < MOST_KEYWORDS:
        splits = {
            word: np.unique(groups * 2 * bits[-1] + at, return_inverse=True)[1]
            for word, at in places.items()
        }
        evidence = {word: _log_evidence(split, labels) for word, split in splits.items()}
        best = max(evidence, key=evidence.__getitem__)
        if evidence[best] - _log_evidence(groups, labels) <= np.log(len(places)):
            break
        found.append(best)
        groups = splits[best]
        del places[best]
    return tuple(found)


def _log_evidence(groups: NDArray, labels: NDArray) -> float:
    """Return log P(labels) if each group draws from its own Dirichlet(1/classes) distribution."""
    classes = labels.max() + 1
    counts = np.unique(groups * classes + labels, return_counts=True)[1]
    cells = gammaln(counts + 1 / classes) - gammaln(1 / classes)
    return float(cells.sum() - gammaln(np.bincount(groups) + 1).sum())
