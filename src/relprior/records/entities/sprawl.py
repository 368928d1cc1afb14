"""Clusters that are too large to be one thing.

Size alone does not show it, since a firm may have a thousand records. A cluster *sprawls* if it is
large and its records resemble only their neighbours in it. That is judged by similarity and not by
probability, since it is a faulty matcher or threshold that makes such a cluster.
"""

import warnings

import numpy as np
from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.records.scores import Scores
from relprior.records.tables import Pairs
from relprior.tables.table import quoted

LARGE = 20
"""A smaller cluster can be checked at a glance."""
ALIKE = 1 / 3
"""In one entity, any two records are at least this share as similar as two that match."""
_SAMPLED = 200


def warn_of_sprawl(scores: Scores, clusters: NDArray[np.intp], matches: Pairs) -> None:
    """Warn of the largest cluster that sprawls, if any does."""
    sizes = np.bincount(clusters)
    large, rng = np.flatnonzero(sizes >= LARGE), np.random.default_rng(0)
    for number in large[np.argsort(-sizes[large], kind="stable")]:
        members = np.flatnonzero(clusters == number)
        members = members[np.argsort(scores.rank[members])]
        drawn = rng.choice(members, (_SAMPLED, 2))
        if scores.equal(drawn).mean() >= 0.5:  # So many alike make their values common, not unlike.
            continue
        any_two = scores.similarity(drawn)
        matching = scores.similarity(matches[clusters[matches[:, 0]] == number])
        if len(matching) and np.median(any_two) < ALIKE * np.median(matching):
            example = scores.tables.ids[int(members[0])]
            warnings.warn(
                f"Cluster {number}, with the id {quoted(example)}, has {len(members):,} of the "
                f"{len(clusters):,} records, and most of them have little in common. It is "
                "unlikely to be one thing. Raise the threshold, or label some of its pairs as no.",
                RelpriorWarning,
                stacklevel=4,
            )
            return
