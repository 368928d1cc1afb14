"""How well some yes-or-no answers explain the labels, as the evidence of a decision tree.

Each leaf draws its labels from a distribution of its own, under a Dirichlet prior of 1/classes.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import gammaln

DEEPEST = 8
CRISP = 0.5
"""Conditions that leave more than this share of the labels' entropy are no rule. They are rough
steps up a slope, and flatter themselves on the rows that chose them."""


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
    cells, sizes = np.unique(pattern_of_row * classes + y, return_counts=True)
    pattern, label = np.divmod(cells, classes)

    def counted(node: NDArray[np.intp], flags: NDArray) -> NDArray:
        """Count, by node, flag and class, the rows whose pattern has each flag."""
        shape = (node.max() + 1) * classes, len(patterns)
        by_cell = csr_array((sizes, (node[pattern] * classes + label, pattern)), shape) @ flags
        return by_cell.reshape(-1, classes, flags.shape[1]).swapaxes(1, 2)

    def totals(node: NDArray[np.intp]) -> NDArray:
        found = np.bincount(node[pattern] * classes + label, sizes, (node.max() + 1) * classes)
        return found.reshape(-1, classes)

    levels = [np.zeros(len(patterns), np.intp)]  # The node of each pattern, at each depth.
    for _ in range(min(len(answers), DEEPEST)):
        node = levels[-1]
        whole, yes = totals(node), counted(node, said)
        no = whole[:, None] - yes
        worth = np.where(yes.any(2) & no.any(2), log_evidence(yes) + log_evidence(no), -np.inf)
        side = said[np.arange(len(node)), worth.argmax(axis=1)[node]]
        side &= np.count_nonzero(whole, axis=1)[node] > 1
        levels.append(np.unique(2 * node + side, return_inverse=True)[1])

    leaves, best = levels[-1], log_evidence(totals(levels[-1]))
    for node, child in zip(levels[-2::-1], levels[:0:-1], strict=True):
        parent = np.empty(len(best), np.intp)
        parent[child] = node
        whole, split = log_evidence(totals(node)), np.bincount(parent, best)
        split = split - (np.bincount(parent) > 1) * log(len(answers) + 1)  # To name the condition.
        leaves = np.where((whole >= split)[node], leaves.max() + 1 + node, leaves)
        best = np.maximum(whole, split)
    return Partition(np.unique(leaves, return_inverse=True)[1][pattern_of_row], float(best[0]))
