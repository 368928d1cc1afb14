"""Teaching a relation on zeros and ones, from two rows and their counterexamples."""

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.models.relational_classifier import RelationalClassifier, seed_of
from relprior.models.teaching.lesson import Lesson
from relprior.models.verification import verify
from relprior.proof.domain import Domain, numeric_encoder
from relprior.proof.verifier import require_provable
from relprior.relations import Relation, require_relation


def teach_relation(
    classifier: RelationalClassifier, relation: Relation | None, max_labels: int, timeout: float
) -> Lesson:
    """Fit a copy, verify it, label the counterexample by `relation.holds`, and repeat."""
    if not isinstance(classifier, RelationalClassifier):
        raise InputError(
            f"teach needs a RelationalClassifier, but was given a {type(classifier).__name__}. "
            "A TableClassifier or a module is taught a rule, with when, then, X and y."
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
