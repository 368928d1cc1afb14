"""Labels that the other labels, or the tables, contradict."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import logit

from relprior.records.labels.reading import Labels
from relprior.records.tables import pair_keys

ABSURD = 0.1
"""An answer with less than this probability is suspect. Chosen on generated people."""


def is_absurd(logits: NDArray[np.float64], match: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return whether each answer is absurd, given the log-odds that its pair matches."""
    return np.where(match, logits, -logits) < logit(ABSURD)


def without_echoes(labels: Labels, logits: NDArray, merges: NDArray[np.int64]) -> Labels:
    """Keep the first of any absurd labels that say one thing, so they cannot bear each other out.

    Those are each "no" between the same two chains of "yes", and each "yes" of one chain that the
    same one of the `merges` decides. Taking a record out of an entity gives a dozen such labels.
    """
    if not len(absurd := np.flatnonzero(is_absurd(logits, labels.match))):
        return labels
    records, numbers = np.unique(labels.pairs.ravel(), return_inverse=True)
    pairs, shape = numbers.reshape(-1, 2), (len(records), len(records))
    graph = sparse.coo_matrix((np.ones(labels.match.sum()), tuple(pairs[labels.match].T)), shape)
    chains = connected_components(graph, directed=False)[1][pairs]
    claims = np.column_stack([pair_keys(chains), labels.match, merges * labels.match])[absurd]
    echoes = np.delete(absurd, np.unique(claims, axis=0, return_index=True)[1])
    return Labels(np.delete(labels.pairs, echoes, axis=0), np.delete(labels.match, echoes))


def in_conflict(labels: Labels, rank: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark each "no" whose records a chain of "yes" joins, and the shortest such chain.

    `rank` orders the records, and so chooses among chains of one length.
    """
    records, numbers = np.unique(rank[labels.pairs].ravel(), return_inverse=True)
    pairs, shape = numbers.reshape(-1, 2), (len(records), len(records))
    yes = np.vstack([pairs[labels.match], pairs[labels.match, ::-1]])
    graph = sparse.csr_matrix((np.ones(len(yes)), tuple(yes.T)), shape)
    group = connected_components(graph, directed=False)[1]
    denied = ~labels.match & np.equal(*group[pairs].T)
    links = []
    for start, end in np.sort(pairs[denied], axis=1).tolist():
        before, record = breadth_first_order(graph, start)[1], end
        while record != start:
            links.append((record, before[record]))
            record = before[record]
    return denied | np.isin(pair_keys(pairs), pair_keys(np.array(links, np.intp).reshape(-1, 2)))
