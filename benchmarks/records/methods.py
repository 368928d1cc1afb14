"""Our matcher, its ablations and the forests. Each turns a case into a `Method`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cpdist
from scipy import sparse
from sets import Case
from sklearn.base import ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from relprior.records.decisions import decide
from relprior.records.labels import Labels
from relprior.records.tables import Pairs
from relprior.records.version1.candidates import Candidates
from relprior.records.version1.model import train
from relprior.records.version1.readout import context, inputs

Method = Callable[[Labels], NDArray[np.bool_] | None]
"""From labels to a decision on each of the case's pairs, or None if it needs labels."""

SCORERS = (
    fuzz.ratio,
    fuzz.partial_ratio,
    fuzz.token_sort_ratio,
    fuzz.token_set_ratio,
    JaroWinkler.similarity,
)
UNTIED_C, UNITS_ALONE_C = 1, 10
"""The best powers of ten on the validation pairs."""


def ours(case: Case) -> Method:
    """What `RecordMatcher.fit` and `predict` do, less encoding the tables again."""

    def decided(labels: Labels) -> NDArray[np.bool_]:
        model = train(case.comparer, case.fields, labels, case.pairs)
        return decide(model, case.comparer, Labels.none(), case.pairs).match

    return decided


class _Unrivalled(Candidates):
    def leads(self, pairs: Pairs, similarity: NDArray) -> NDArray[np.float32]:
        return np.zeros((len(pairs), 2), np.float32)


def without_rivals(case: Case) -> Method:
    """No pair leads or trails another, in the readout or in the estimate of its prior."""
    candidates = _Unrivalled(**vars(case.comparer.candidates))
    return ours(replace(case, comparer=replace(case.comparer, candidates=candidates)))


def untied(case: Case) -> Method:
    """A weight for each comparison unit and each context feature, under a prior at zero."""

    def features(pairs: Pairs) -> sparse.csr_array:
        parts = case.comparer.hidden(pairs), context(case.comparer.compare(pairs))
        return sparse.hstack(parts, format="csr")

    return _supervised(case, features, LogisticRegression(C=UNTIED_C, max_iter=1000))


def untied_units_alone(case: Case) -> Method:
    """The same without the context, whose similarity is itself a tied sum."""
    learner = LogisticRegression(C=UNITS_ALONE_C, max_iter=1000)
    return _supervised(case, case.comparer.hidden, learner)


def forest_on_ours(case: Case) -> Method:
    return _supervised(case, lambda pairs: inputs(case.comparer.compare(pairs)), _forest())


def forest_on_rapidfuzz(case: Case) -> Method:
    """Five scores for each field and for all joined, and the ratio of numbers; −1 where blank."""
    columns = [case.cleaned(field).to_numpy() for field in case.fields]
    joined = np.array([" ".join(record) for record in zip(*columns, strict=True)], object)
    numbers = [
        np.where(column == "", "nan", column).astype(float)
        for column, field in zip(columns, case.fields, strict=True)
        if field.kind == "number"
    ]

    def features(pairs: Pairs) -> NDArray:
        scores = [
            np.where((a == "") | (b == ""), -1, cpdist(a, b, scorer=scorer))
            for a, b in (column[pairs].T for column in [*columns, joined])
            for scorer in SCORERS
        ]
        ordered = (np.sort(abs(column[pairs]) + 1e-9, axis=1).T for column in numbers)
        return np.column_stack(scores + [np.nan_to_num(a / b, nan=-1) for a, b in ordered])

    return _supervised(case, features, _forest())


def _forest() -> RandomForestClassifier:
    return RandomForestClassifier(200, random_state=0)


def _supervised(case: Case, features: Callable, learner: ClassifierMixin) -> Method:
    wanted = features(case.pairs)

    def decided(labels: Labels) -> NDArray[np.bool_] | None:
        if not len(labels.match):
            return None
        if len(set(labels.match)) == 1:
            return np.full(len(case.pairs), labels.match[0])
        probability = learner.fit(features(labels.pairs), labels.match).predict_proba(wanted)[:, 1]
        return probability >= expected_best(probability)

    return decided


def expected_best(probability: NDArray) -> float:
    """Return the threshold with the highest expected F1: our own rule, without its floor."""
    ordered = np.sort(probability)[::-1]
    return ordered[np.argmax(ordered.cumsum() / (np.arange(len(ordered)) + 1 + ordered.sum()))]
