"""How well some yes-or-no answers explain the labels, as the evidence of a decision tree.

Each leaf draws its labels from a distribution of its own, under a Dirichlet prior of 1/classes.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

DEEPEST = 8


class Partition(NamedTuple):
    """Each row's leaf, and the logarithm of the labels' probability given the tree."""

    leaves: NDArray[np.intp]
    evidence: float


def log_evidence(counts: NDArray) -> NDArray[np.float64]:
    """Return log P(labels) of leaves, from their counts by class in the last axis."""
    share = 1 / counts.shape[-1]
    return (gammaln(counts + share) - gammaln(share)).sum(axis=-1) - gammaln(counts.sum(-1) + 1)


def partition(answers: NDArray[np.bool_], y: NDArray[np.intp], classes: int) -> Partition:
    """Grow a tree on answers of shape (conditions, rows), and prune what the labels do not need.

    It is grown in full before it is pruned, since one half of an exclusive or gains nothing.
    """
    keys = (1 << np.arange(len(answers))) @ answers
    patterns, pattern_of_row = np.unique(keys, return_inverse=True)
    said = (patterns[:, None] >> np.arange(len(answers)) & 1).astype(bool)
    counts = np.bincount(pattern_of_row * classes + y, minlength=len(patterns) * classes)
    counts = counts.reshape(-1, classes)

    levels = [np.zeros(len(patterns), np.intp)]  # The node of each pattern, at each depth.
    for _ in range(min(len(answers), DEEPEST)):
        node = levels[-1]
        whole, yes = _summed(node, counts), _summed(node, said[:, :, None] * counts[:, None])
        no = whole[:, None] - yes
        worth = np.where(yes.any(2) & no.any(2), log_evidence(yes) + log_evidence(no), -np.inf)
        side = said[np.arange(len(node)), worth.argmax(axis=1)[node]]
        side &= np.count_nonzero(whole, axis=1)[node] > 1
        levels.append(np.unique(2 * node + side, return_inverse=True)[1])

    leaves, best = levels[-1], log_evidence(_summed(levels[-1], counts))
    for node, child in zip(levels[-2::-1], levels[:0:-1], strict=True):
        parent = np.empty(len(best), np.intp)
        parent[child] = node
        whole, split = log_evidence(_summed(node, counts)), np.bincount(parent, best)
        split = split - (np.bincount(parent) > 1) * log(len(answers) + 1)  # To name the condition.
        leaves = np.where((whole >= split)[node], leaves.max() + 1 + node, leaves)
        best = np.maximum(whole, split)
    return Partition(np.unique(leaves, return_inverse=True)[1][pattern_of_row], float(best[0]))


def _summed(node: NDArray[np.intp], counts: NDArray) -> NDArray:
    order = np.argsort(node, kind="stable")
    return np.add.reduceat(counts[order], np.flatnonzero(np.diff(node[order], prepend=-1)))
