"""The pairs that most deserve a look, side by side and with their evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.decisions import Decisions
from relprior.records.features.fields import in_order
from relprior.records.review.cells import id_of, room, values_of
from relprior.records.review.differences import Piece, marked
from relprior.records.scores import Learned, Scores
from relprior.records.summary import title
from relprior.records.tables import Pairs

SURE = 0.9
"""A decision is doubtful if the model gives it less than this probability."""
FEWEST, MOST = 3, 12
"""Pairs shown in a group."""
_ROWS = 240
"""Rows of fields in a group, so that a wide table shows fewer pairs."""


class Row(NamedTuple):
    """One field of a pair."""

    name: str
    left: list[Piece]
    right: list[Piece]
    evidence: float


class Card(NamedTuple):
    """A pair. The evidence of its rows, its `context` and `start` add up to its log-odds."""

    ids: tuple[str, str]
    probability: float
    match: bool
    rows: list[Row]
    context: dict[str, float]
    """The evidence that is of no one field, by its source."""
    start: float


class Group(NamedTuple):
    """How many pairs are in doubt for one reason, and some of them. If none is, the nearest."""

    doubtful: int
    cards: list[Card]


def doubts(model: Learned, scores: Scores, decisions: Decisions) -> dict[str, Group]:
    """Return the weak matches, the near misses, the overruled pairs and the disputed labels."""
    pairs, labelled = decisions.pairs, decisions.labelled
    match = np.where(labelled, decisions.probability == 1, decisions.match)  # A label as given.
    probability = decisions.probability.copy()
    probability[labelled] = expit(scores.logits(pairs[labelled]))
    above, doubt = probability >= model.threshold, np.where(match, 1 - probability, probability)
    most = min(MOST, max(FEWEST, _ROWS // len(model.fields)))

    def group(doubtful: NDArray[np.bool_], among: NDArray[np.bool_]) -> Group:
        count = int(np.sum(doubtful & among))
        rows = np.flatnonzero(among & doubtful if count >= FEWEST else among)
        rows = rows[np.argsort(-doubt[rows], kind="stable")][: max(count, FEWEST)]
        # In a large table the very nearest all sit on the threshold, and show nothing of the rest.
        rows = rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
        return Group(count, _cards(model, scores, pairs[rows], probability[rows], match[rows]))

    unsure, against = doubt > 1 - SURE, above != match
    return {
        "weak": group(unsure, ~labelled & match),
        "near": group(unsure, ~labelled & ~above & (probability > 0)),
        "overruled": group(against, ~labelled & against),
        "disputed": group(against, labelled & against),
    }


def _cards(
    model: Learned, scores: Scores, pairs: Pairs, probability: NDArray, match: NDArray
) -> list[Card]:
    if not len(pairs):
        return []
    tables, length = scores.tables, room(model.fields)
    evidence = scores.evidence(pairs).tolist()
    # Two spellings of one date or number are the same to the model, so nothing in them is marked.
    same, fields = scores.equal(pairs), len(model.fields)

    rows: list[list[Row]] = [[] for _ in pairs]
    for k in in_order(model.fields, tables):
        field = model.fields[k]
        lefts, rights = (values_of(tables, field, side) for side in pairs.T.tolist())
        for i, (left, right) in enumerate(zip(lefts, rights, strict=True)):
            # Nor is a value marked against a blank, which is no evidence.
            alike = same[i, k] or not (left and right)
            sides = (
                marked(a, a if alike else b, length) for a, b in [(left, right), (right, left)]
            )
            rows[i].append(Row(title(field), next(sides), next(sides), evidence[i][k]))
    return [
        Card(
            (id_of(tables, left), id_of(tables, right)),
            probability[i],
            match[i],
            rows[i],
            dict(zip(scores.sources[fields:], evidence[i][fields:], strict=True)),
            scores.start,
        )
        for i, (left, right) in enumerate(pairs.tolist())
    ]
