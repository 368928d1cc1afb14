"""From log-odds to decisions: a threshold, a one-to-one assignment, clusters."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted
from relprior.records.chunks import Advance, unwatched
from relprior.records.entities.sprawl import warn_of_sprawl
from relprior.records.labels import Labels
from relprior.records.scores import Scores, likeliest_first, pairs_to_score, probabilities
from relprior.records.tables import Pairs
from relprior.tables.table import quoted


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
    scores: Scores,
    threshold: float,
    labels: Labels,
    pairs: Pairs | None = None,
    *,
    one_to_one: bool = False,
    begin: Callable[[int], Advance] = lambda count: unwatched,
) -> Decisions:
    """Decide the given pairs in their order, or else the candidates, the likeliest first.

    `begin` is told how many pairs there are, and returns what is told how far the scoring is.
    """
    tables, given = scores.tables, pairs is not None
    if one_to_one and tables.single:
        raise InputError(
            "A one-to-one assignment needs two tables, and there is one. "
            "Leave it out: the duplicates within one table are grouped into clusters."
        )
    if pairs is None:
        pairs = pairs_to_score(scores, labels)
    logits, known = scores.logits(pairs, begin(len(pairs))), labels.of(pairs)
    probability = probabilities(logits, known)
    found = Decisions(pairs, probability, (probability >= threshold) & (known != 0), known >= 0)
    order = likeliest_first(scores.rank[pairs], logits, known)
    clusters = scores.clusters(labels) if tables.single and not given else None
    forbidden = _forbidden(scores, pairs, known == 1, clusters)
    found = replace(found, match=found.match & ~forbidden)
    if one_to_one:
        found = replace(found, match=_assigned(found, _turns(scores, found, order)))
    if given:
        return found
    found = found.take(order)
    if clusters is None:
        return found
    match = found.match & np.equal(*clusters[found.pairs].T)
    if overruled := int(np.count_nonzero(((known == 1) & ~forbidden)[order] & ~match)):
        warnings.warn(
            f"The clusters do not follow {counted(overruled, 'label')} of yes, which the other "
            "labels or the tables contradict. Check the contradictions. If the tables mislead, "
            "a yes for a second pair of the same two clusters joins them.",
            RelpriorWarning,
            stacklevel=3,
        )
    warn_of_sprawl(scores, clusters, found.pairs[match])
    return replace(found, match=match, clusters=clusters)


def _forbidden(
    scores: Scores, pairs: Pairs, yes: NDArray[np.bool_], clusters: NDArray[np.intp] | None
) -> NDArray[np.bool_]:
    """Mark the pairs labelled yes that a rule keeps apart, and warn of each such rule."""
    forbidden, rows = np.zeros_like(yes), np.flatnonzero(yes)
    for reason, broken in scores.forbidden(pairs[rows], clusters).items():
        if broken.any():
            left, right = map(scores.tables.mention, pairs[rows[broken][0]])
            warnings.warn(
                f"The matches do not follow {counted(int(broken.sum()), 'label')} of yes, such as "
                f"{quoted(left)} with {quoted(right)}: {reason}.",
                RelpriorWarning,
                stacklevel=4,
            )
        forbidden[rows[broken]] = True
    return forbidden


def _turns(scores: Scores, found: Decisions, order: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the matches in the order in which they choose, given the likeliest first.

    Within an entity, a pair is as likely as the merge that joined it, which does not show the
    better of two partners. There, what the two records say themselves comes first.
    """
    rows = order[found.match[order]]
    if "entity" not in scores.sources:
        return rows
    pairs, joined, own = found.pairs[rows], found.probability[rows] >= 0.5, np.zeros(len(rows))
    contested = joined & (np.bincount(pairs.ravel())[pairs] > 1).any(axis=1)
    own[contested] = scores.evidence(pairs[contested])[:, :-2].sum(axis=1).round(3)
    return rows[np.lexsort((-own, ~joined, ~found.labelled[rows]))]


def _assigned(found: Decisions, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Let the matches choose in turn. No two records would then rather have each other."""
    partners: dict[int, int] = {}
    match = np.zeros_like(found.match)
    for row, (left, right) in zip(rows, found.pairs[rows].tolist(), strict=True):
        if left not in partners and right not in partners:
            partners[left], partners[right] = right, left
        match[row] = partners.get(left) == right
    return match
