"""The labels that take a record out of its entity, or that join two entities.

One label would not do. A no evicts the looser record of its pair, whichever was meant, and a yes
between two groups that the tables contradict counts only with a second. So each change also says
what stays together.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.records.labels.file import Answers
from relprior.records.review.live.snapshot import Outcome
from relprior.records.summary import title

NAMED = 12
"""Of a larger entity, labels name only so many records: those nearest to the one concerned."""


def taking_out(outcome: Outcome, record: int) -> Answers:
    """Return a no to the other members, and a yes that keeps those together."""
    members, links = outcome.members(record), outcome.links_within(record)
    if len(members) == 1:
        raise InputError("This record stands alone already, so there is nothing to take it out of.")
    # A record merges only along its links, so those must all be denied.
    linked = links[(links == record).any(axis=1)]
    others = np.setdiff1d(np.union1d(_nearest(outcome, record, members), linked), record).tolist()
    tables = outcome.snapshot.scores.tables
    denied = [
        each for each in others if tables.single or tables.turns[each] != tables.turns[record]
    ]
    return _together(outcome, others) | {_pair(record, each): False for each in denied}


def joining(outcome: Outcome, one: int, other: int) -> Answers:
    """Return a yes that holds the entities of two records together, and for each no between."""
    if outcome.entities[one] == outcome.entities[other]:
        raise InputError("These records are one entity already.")
    ours, theirs = outcome.members(one), outcome.members(other)
    members = np.append(ours, theirs)
    if reason := bar_to(outcome, members):
        raise InputError(f"These cannot be one entity. {reason}")
    records = [*_nearest(outcome, other, ours), *_nearest(outcome, one, theirs)[::-1]]
    answers = _together(outcome, records)
    if not answers:
        raise InputError(
            "These records are of one table, and two tables are only linked to each other. "
            "To find duplicates too, review them with --pool."
        )
    labelled = outcome.labels.pairs[~outcome.labels.match]
    denied = labelled[np.isin(labelled, members).all(axis=1)]
    return answers | {_pair(*pair): True for pair in denied.tolist()}


def bar_to(outcome: Outcome, records: NDArray[np.intp]) -> str | None:
    """Return the rule that keeps some records from being one entity, if any does."""
    model, scores = outcome.snapshot.model, outcome.snapshot.scores
    codes = scores.judge.grader.encoded.codes[records]
    for k in model.agree:
        if len(np.unique(codes[codes[:, k] >= 0, k])) > 1:
            return f"They differ in {title(model.fields[k])}, which must agree."
    counts = np.bincount(scores.tables.turns[records])
    for side, count in zip(scores.tables.sides, counts, strict=False):
        if side.distinct and count > 1:
            return f"That would put together two records of {side.name}, which has no duplicates."
    return None


def _nearest(outcome: Outcome, record: int, among: NDArray[np.intp]) -> list[int]:
    pairs = np.column_stack([np.full_like(among, record), among])
    order = np.argsort(-outcome.snapshot.scores.similarity(pairs), kind="stable")
    return among[order[:NAMED]].tolist()


def _together(outcome: Outcome, records: list[int]) -> Answers:
    """Return a ring of yes, which crosses any split twice. Two tables only have pairs across."""
    tables = outcome.snapshot.scores.tables
    if tables.single:
        pairs = list(zip(records, records[1:] + records[:1], strict=True))
    else:
        left, right = ([each for each in records if tables.turns[each] == k] for k in (0, 1))
        pairs = [*product(left[:1], right), *product(left, right[:1])]
    return {_pair(one, other): True for one, other in pairs if one != other}


def _pair(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)
