"""From log-odds to decisions: a threshold, a one-to-one assignment, clusters."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted
from relprior.records.chunks import Advance, unwatched
from relprior.records.entities.clusters import grow_clusters
from relprior.records.entities.sprawl import warn_of_sprawl
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import is_absurd
from relprior.records.tables import Pairs, pair_keys
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.model import Model


@dataclass(frozen=True, eq=False)
class Decisions:
    """Pairs and what was decided of them. A labelled pair has the probability 1 or 0."""

    pairs: Pairs
    probability: NDArray[np.float64]
    match: NDArray[np.bool_]
    labelled: NDArray[np.bool_]
    clusters: NDArray[np.intp] | None = None
    """Within one table: for each record, its cluster's number, from 1."""

    def take(self, rows: NDArray) -> "Decisions":
        """Return some of the pairs, by index or by mask."""
        names = "pairs", "probability", "match", "labelled"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})


def decide(
    model: Model,
    comparer: Comparer,
    labels: Labels,
    pairs: Pairs | None = None,
    *,
    one_to_one: bool = False,
    advance: Advance = unwatched,
) -> Decisions:
    """Decide the given pairs in their order, or else the candidates, the likeliest first."""
    tables, given = comparer.encoded.tables, pairs is not None
    if one_to_one and tables.single:
        raise InputError(
            "A one-to-one assignment needs two tables, and there is one. "
            "Leave it out: the duplicates within one table are grouped into clusters."
        )
    if pairs is None:
        pairs = pairs_to_score(comparer, labels)
    logits, known = model.logits(comparer, pairs, advance), labels.of(pairs)
    probability = np.where(known >= 0, known, expit(logits))
    found = Decisions(
        pairs, probability, (probability >= model.threshold) & (known != 0), known >= 0
    )
    low, high = np.sort(comparer.encoded.rank[pairs], axis=1).T
    order = np.lexsort((high, low, -logits, known != 1, -probability))
    if one_to_one:
        found = replace(found, match=_assigned(found, order))
    if given:
        return found
    found, logits, known = found.take(order), logits[order], known[order]
    if not tables.single:
        return found
    margin, absurd = (
        found.probability - model.threshold,
        found.labelled & is_absurd(logits, known == 1),
    )
    clusters = grow_clusters(len(tables), found.pairs, margin, known, absurd)
    match = found.match & np.equal(*clusters[found.pairs].T)
    if overruled := int(np.count_nonzero((known == 1) & ~match)):
        warnings.warn(
            f"The clusters do not follow {counted(overruled, 'label')} of yes, which the other "
            "labels or the tables contradict. Check the contradictions. If the tables mislead, "
            "a yes for a second pair of the same two clusters joins them.",
            RelpriorWarning,
            stacklevel=3,
        )
    warn_of_sprawl(comparer, clusters, found.pairs[match])
    return replace(found, match=match, clusters=clusters)


def pairs_to_score(comparer: Comparer, labels: Labels) -> Pairs:
    """Return the candidates, and any labelled pair that is not among them."""
    candidates = comparer.candidates.pairs
    missed = ~np.isin(pair_keys(labels.pairs), pair_keys(candidates))
    return np.vstack([candidates, labels.pairs[missed]])


def _assigned(found: Decisions, order: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Let the likeliest matches choose first. No two records would then rather have each other."""
    partners: dict[int, int] = {}
    match, rows = np.zeros(len(order), bool), order[found.match[order]]
    for row, (left, right) in zip(rows, found.pairs[rows].tolist(), strict=True):
        if left not in partners and right not in partners:
            partners[left], partners[right] = right, left
        match[row] = partners.get(left) == right
    return match
