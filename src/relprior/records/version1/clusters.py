"""Clusters of one table's records, grown along their matches."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from relprior.records.tables import Pairs


def grow_clusters(
    records: int,
    pairs: Pairs,
    margin: NDArray[np.float64],
    answer: NDArray[np.int8],
    absurd: NDArray[np.bool_],
) -> NDArray[np.intp]:
    """Return each record's cluster, numbered from 1 in the order of the records.

    The pairs come likeliest first. `margin` is a pair's probability less the threshold, `answer`
    is as `Labels.of` gives it, and `absurd` marks the labels that the tables speak against.

    Nothing joins two clusters that have a "no" between them. Otherwise:

    - a "yes" joins them;
    - an unlabelled match does if the margins between them sum to 0 or more, so that one record
      that resembles two others does not chain them together;
    - an absurd "yes" comes last. It places a lone record, but it takes a second "yes" to join two
      groups, since a slip would make a false match of every pair between them.
    """
    match = (margin >= 0) & (answer != 0)
    involved = np.zeros(records, bool)
    involved[pairs[match]] = True
    near = involved[pairs].all(axis=1)
    weight = np.where(answer == 0, -np.inf, np.where(absurd, 0, margin))
    edges: defaultdict[int, dict[int, tuple[float, bool]]] = defaultdict(dict)
    for (a, b), value, yes in zip(
        pairs[near].tolist(), weight[near].tolist(), (answer[near] == 1).tolist(), strict=True
    ):
        edges[a][b] = edges[b][a] = value, yes

    cluster, members = np.arange(records), {record: [record] for record in edges}
    for row in np.append(np.flatnonzero(match & ~absurd), np.flatnonzero(match & absurd)):
        small, large = sorted(cluster[pairs[row]].tolist(), key=lambda c: len(members[c]))
        if small == large:
            continue
        around = (edge for record in members[small] for edge in edges[record].items())
        between = [edge for other, edge in around if cluster[other] == large]
        support = sum(value for value, _ in between)
        if answer[row] < 0:
            joined = support >= 0
        else:
            seconded = sum(yes for _, yes in between) > 1
            joined = support > -np.inf and (not absurd[row] or len(members[small]) == 1 or seconded)
        if joined:
            cluster[members[small]] = large
            members[large] += members.pop(small)
    _, first, group = np.unique(cluster, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group] + 1
