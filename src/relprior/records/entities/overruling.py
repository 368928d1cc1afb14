"""The last word of the labels, on the clusters of one table.

Merging weighs each label against the tables. What it leaves unsatisfied is settled here by moving
single records, so that a wrong label costs one record and never joins or splits a large entity.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from relprior.records.entities.rules import Marks, clashes
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import is_absurd


def overruled(
    clusters: NDArray[np.intp], labels: Labels, logits: NDArray, hold: NDArray, marks: Marks
) -> NDArray[np.intp]:
    """Return clusters in which every "no" holds, and every "yes" that safely can.

    The labels come likeliest first, with the model's own `logits`. `hold` orders the records by how
    firmly they belong to their clusters.
    """
    clusters, yes, no = clusters.copy(), labels.pairs[labels.match], labels.pairs[~labels.match]
    for pair in no[::-1]:
        if clusters[pair[0]] == clusters[pair[1]]:
            ties = yes[np.equal(*clusters[yes].T)]
            loose = min(pair, key=lambda record: (np.sum(ties == record), hold[record]))
            clusters[loose] = clusters.max() + 1

    votes = Counter(map(frozenset, clusters[yes].tolist()))
    seconded = np.array([votes[frozenset(each)] > 1 for each in clusters[yes].tolist()], bool)
    believed = ~is_absurd(logits, labels.match)[labels.match] | seconded
    for pair, is_believed in zip(yes, believed, strict=True):
        one, other = clusters[pair]
        if one == other:
            continue
        members = clusters == one, clusters == other
        joined = members[0] | members[1]
        both = np.array([marks[each].max(axis=0) for each in members])
        barred = joined[no].all(axis=1).any() or clashes(both, np.array([[0, 1]])).any()
        if not barred and (is_believed or min(map(np.count_nonzero, members)) == 1):
            clusters[joined] = one
    return clusters
