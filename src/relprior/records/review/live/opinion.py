"""Why a pair has its probability: the steps of its log-odds, its rivals, and what joins it."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from relprior.records.review.live.regrouping import bar_to
from relprior.records.review.live.snapshot import Outcome
from relprior.records.review.live.texts import Texts

_CONTEXT = {
    "overall": ("Whole record", "How alike the records are across their fields."),
    "rivals": ("Rivals", "How far the pair leads, or trails, each record’s best other match."),
    "entity": (
        "Their entities",
        "What their entities’ other records add, and the labels on those.",
    ),
}
_START = "Starting point", "The log-odds of any pair, before its evidence."
_HOP = 0.01
"""The length of a step between equal records, so that a chain has no needless ones."""


def opinion(outcome: Outcome, texts: Texts, left: int, right: int) -> dict[str, Any]:
    """Return the matcher's view of a pair. Its steps add up to its log-odds unless `ruled_out`."""
    scores, pair = outcome.snapshot.scores, np.array([[left, right]])
    evidence, cells = scores.evidence(pair)[0], (texts.cells(left), texts.cells(right))
    steps = [(*_START, scores.start)]
    steps += [
        (texts.names[place], "", evidence[k])
        for place, k in enumerate(texts.fields)
        if cells[0][place] or cells[1][place] or evidence[k]
    ]
    context = list(zip(scores.sources, evidence, strict=True))[len(texts.fields) :]
    steps += [(*_CONTEXT[source], each) for source, each in context]

    rivals = _rivals(outcome, left, right)
    logit, *others = scores.logits(np.array([[left, right], *rivals]))
    joined = outcome.entities[left] == outcome.entities[right]
    return {
        "probability": float(expit(logit)),
        "steps": [{"name": n, "hint": hint, "evidence": float(each)} for n, hint, each in steps],
        "ruled_out": _objection(outcome, left, right) if np.isinf(logit) else None,
        "rivals": [
            {
                "records": [texts.name(own), texts.name(rival)],
                "caption": " · ".join(filter(None, texts.summary(rival).values())),
                "probability": float(expit(its_logit)),
                "joined": bool(outcome.entities[own] == outcome.entities[rival]),
            }
            for (own, rival), its_logit in zip(rivals, others, strict=True)
        ],
        "chain": _chain(outcome, texts, left, right) if joined else [],
    }


def _rivals(outcome: Outcome, left: int, right: int) -> list[tuple[int, int]]:
    """Return each record with one of the best other group that it could have joined."""
    scores = outcome.snapshot.scores
    grader = scores.judge.grader
    one, other = grader.nodes[[left, right]]
    if one == other:
        return []
    rivals = zip((left, right), scores.forest.rivals(one, other), strict=True)
    return [(record, int(grader.records[node])) for record, node in rivals if node >= 0]


def _objection(outcome: Outcome, left: int, right: int) -> str:
    rule = bar_to(outcome, np.union1d(outcome.members(left), outcome.members(right)))
    return f"Whatever the steps say, this is no match. {rule or 'They have nothing in common.'}"


def _chain(outcome: Outcome, texts: Texts, left: int, right: int) -> list[dict[str, Any]]:
    """Return the way from one member to another, by labels and by the most similar pairs."""
    scores, members, links = (
        outcome.snapshot.scores,
        outcome.members(left),
        outcome.links_within(left),
    )
    answers = outcome.labels.of(links)
    links, vouched = links[answers != 0], answers[answers != 0] == 1
    lengths = _HOP + np.where(vouched, 0, (1 - scores.similarity(links)) ** 2)
    graph = sparse.csr_matrix((lengths, tuple(members.searchsorted(links).T)), (len(members),) * 2)
    start, end = members.searchsorted([left, right])
    towards = dijkstra(graph, directed=False, indices=end, return_predecessors=True)[1]
    way = [start]
    while way[-1] != end:
        # Members stay together when a no has taken out the record between them.
        way.append(towards[way[-1]] if towards[way[-1]] >= 0 else end)

    steps, chain = np.array(list(pairwise(members[way]))), []
    for pair, equal, answer in zip(
        steps, scores.equal(steps), outcome.labels.of(steps), strict=True
    ):
        same = ", ".join(texts.names[place] for place, k in enumerate(texts.fields) if equal[k])
        reason = f"They have the same {same}." if same else "They are alike, but equal in no field."
        records = list(map(texts.name, pair))
        chain.append({"records": records, "reason": "Labelled yes." if answer == 1 else reason})
    return chain
