"""Training on counterexamples until the network is proved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.models.relational_classifier import RelationalClassifier, seed_of
from relprior.models.verification import verify
from relprior.proof import Verdict
from relprior.proof.domain import Domain, numeric_encoder
from relprior.proof.verifier import require_provable
from relprior.relations import Relation, require_relation


@dataclass(frozen=True, eq=False)
class Lesson:
    """The last classifier, the labelled rows that it was trained on, and the verdict on it."""

    classifier: RelationalClassifier
    X: NDArray[np.float32]
    y: NDArray
    verdict: Verdict


def teach(
    classifier: RelationalClassifier,
    relation: Relation | None = None,
    max_labels: int = 1000,
    *,
    timeout: float = 60,
) -> Lesson:
    """Fit, verify, label the counterexample by `relation.holds`, and repeat.

    It starts from two random rows, one on which the relation holds and one on which it does not,
    and ends at a proof, at an unknown verdict, or at `max_labels` rows. `timeout` is for each
    verification. A copy of `classifier` is taught from scratch. Label 0 means that the relation
    holds and 1 that it does not, unless `classifier` was fitted to two labels of its own. The copy
    keeps its column names too.
    """
    if not isinstance(classifier, RelationalClassifier):
        raise InputError(
            f"teach needs a RelationalClassifier, but was given a {type(classifier).__name__}."
        )
    max_labels = whole_number("max_labels", max_labels, least=2)
    known = classifier.relation or getattr(classifier, "relation_", None)
    relation = require_relation(known if relation is None else relation)
    require_provable(relation)
    seed = seed_of(classifier.random_state)
    pupil = clone(classifier).set_params(
        relation=classifier.relation or relation, random_state=seed
    )
    yes, no = _labels(classifier)

    X = _first_rows(relation, np.random.default_rng([seed, 6]))
    while True:
        y = np.where(relation.holds(X), yes, no)
        verdict = verify(pupil.fit(X, y), relation, timeout=timeout, positive=yes)
        if verdict.counterexample is None or len(X) == max_labels:
            break
        X = np.vstack([X, verdict.counterexample], dtype=np.float32)
    if len(names := getattr(classifier, "feature_names_in_", ())) == relation.in_features:
        pupil.feature_names_in_ = names
    pupil._domain = Domain.of_bits(numeric_encoder(pupil._names))  # Not just of its few rows.
    return Lesson(pupil, X, y, verdict)


def _labels(classifier: RelationalClassifier) -> list:
    """Return the label for "holds", and the other one."""
    classes = getattr(classifier, "classes_", np.empty(0)).tolist()
    if len(classes) != 2:
        return [0, 1]
    return classes if classes[0] == classifier.positive_ else classes[::-1]


def _first_rows(relation: Relation, rng: np.random.Generator) -> NDArray[np.float32]:
    holding = rng.integers(2, size=relation.in_features)[relation.groups()]
    failing = holding
    while relation.holds(failing):
        failing = rng.integers(2, size=relation.in_features)
    return np.array([holding, failing], np.float32)
