"""The matcher on a case, with no labels, random ones or those that it asks for."""

from typing import NamedTuple

import numpy as np
from collection import (
    Case,
    Scores,
    calibration_error,
    cluster_scores,
    decision_scores,
    match_scores,
)
from numpy.typing import NDArray

from relprior.records.decisions import decide
from relprior.records.entities.resolution import Resolution
from relprior.records.features.fields import find_fields
from relprior.records.labels import Labels
from relprior.records.labels.asking import Pool
from relprior.records.model import prepare, resolve, train
from relprior.records.scoring.constants import Constants
from relprior.records.scoring.grader import Grader
from relprior.records.tables import Pairs, pair_keys, tables_of

POOL_SHARE = 0.8
"""Questions are chosen within a random part of the pairs, so that the draws differ."""


class Outcome(NamedTuple):
    scores: Scores
    calibration: float


def grader_of(case: Case) -> Grader:
    tables = tables_of(case.tables[0], case.tables[1] if case.tables[1:] else None, "id")
    return prepare(tables, find_fields(tables, {}, (), {}))


def answerable(case: Case, grader: Grader, seed: int) -> Labels:
    """Return the pairs that may be labelled, in a random order: training pairs, or candidates."""
    if case.entities is None:
        pairs, match = case.numbered(case.train)
        first = np.unique(pair_keys(pairs), return_index=True)[1]
        pairs, match = pairs[first], match[first]
    else:
        pairs, match = grader.candidates, np.equal(*case.entities[grader.candidates].T)
    order = np.random.default_rng(seed).permutation(len(match))
    return Labels(pairs[order], match[order])


def first(labels: Labels, count: int, wrong: int = 0) -> Labels:
    """Return some labels, of which `wrong`, at even steps, are reversed."""
    match = labels.match[:count].copy()
    match[np.linspace(0, len(match), wrong, endpoint=False).astype(int)] ^= True
    return Labels(labels.pairs[:count], match)


def chosen(grader: Grader, known: Labels, count: int, constants: Constants | None) -> Labels:
    """Return the labels that `relprior label` asks for, in order."""
    pool = Pool(grader, known.pairs[: int(POOL_SHARE * len(known.match))], constants=constants)
    labels = none = Labels.none()
    while len(labels.match) < count and (question := pool.most_informative(labels, none.pairs)):
        pairs = np.vstack([labels.pairs, [question.left, question.right]])
        labels = Labels(pairs, known.of(pairs) == 1)
    return labels


def asked(case: Case, split: str = "test") -> Pairs | None:
    """Return the pairs to decide, or None for whole tables."""
    return case.numbered(getattr(case, split))[0] if case.entities is None else None


def outcome(
    case: Case, grader: Grader, labels: Labels, constants: Constants | None, split: str = "test"
) -> Outcome:
    """Learn and decide as `relprior link` does."""
    model = train(grader, labels, asked(case, split), constants=constants)
    return scored(case, resolve(model, grader, labels), model.threshold, split)


def scored(case: Case, entities: Resolution, threshold: float, split: str = "test") -> Outcome:
    """Decide, and score the decisions. Labelled pairs are left out."""
    labels = entities.labels
    found = decide(entities, threshold, labels, asked(case, split), one_to_one=case.one_to_one)
    free: NDArray[np.bool_] = ~found.labelled
    if case.entities is None:
        match = case.numbered(getattr(case, split))[1]
        result = decision_scores(found.match[free], match[free])
    else:
        match = np.equal(*case.entities[found.pairs].T)
        if found.clusters is None:
            result = match_scores(case, found.pairs[found.match], labels.pairs)
        else:
            result = cluster_scores(case, found.clusters, labels.pairs)
    return Outcome(result, calibration_error(found.probability[free], match[free]))
