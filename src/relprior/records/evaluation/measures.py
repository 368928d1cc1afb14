"""Precision and recall, of pairs and of records. The pairs of a group are counted, not listed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Accuracy(NamedTuple):
    """Shares from 0 to 1. A share of nothing, as the precision of no matches, is NaN."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: float, called: float, true: float) -> "Accuracy":
        """From the numbers of right matches, of all that are called matches, and of true ones."""
        wholes = called, true, (called + true) / 2
        return cls(*(float(right / whole) if whole else math.nan for whole in wholes))


def pairs_within(groups: NDArray[np.intp], sides: NDArray[np.intp]) -> NDArray[np.int64]:
    """Return how many pairs each group has. Two records of side 0, or of side 1, are no pair."""

    def among(members: NDArray[np.intp]) -> NDArray[np.int64]:
        sizes = np.bincount(members, minlength=groups.max() + 1).astype(np.int64)
        return sizes * (sizes - 1) // 2

    return among(groups) - among(groups[sides == 0]) - among(groups[sides == 1])


def overlaps(clusters: NDArray[np.intp], entities: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return a number for each record, which it shares with those of its cluster and its entity."""
    return np.unique(clusters.astype(np.int64) << 32 | entities, return_inverse=True)[1]


def b_cubed(clusters: NDArray[np.intp], entities: NDArray[np.intp]) -> Accuracy:
    """Return the means over the records of |C ∩ E| / |C| and |C ∩ E| / |E|, and their F1.

    C is a record's cluster, and E its entity.
    """
    both, cluster, entity = (
        np.bincount(groups)[groups] for groups in (overlaps(clusters, entities), clusters, entities)
    )
    precision, recall = float(np.mean(both / cluster)), float(np.mean(both / entity))
    return Accuracy(precision, recall, 2 * precision * recall / (precision + recall))
