"""A RelationalClassifier as a pupil. Each round fits it from scratch."""

from copy import deepcopy
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from relprior.models.relational_classifier import RelationalClassifier, seed_of
from relprior.models.subjects import Asked
from relprior.models.teaching.pupils.pupil import Rows, Trainer, labelled, require_two_classes
from relprior.models.verification import subject_of
from relprior.proof.claim import Claim
from relprior.proof.domain import Domain
from relprior.proof.rows.prover import Subject
from relprior.proof.rule.tree import Values


class RelationalPupil:
    """See `Pupil`."""

    caveat = ""

    def __init__(self, given: RelationalClassifier, asked: Asked, X: Any, y: Any) -> None:
        self.seed = seed_of(given.random_state)
        self.blank = clone(given).set_params(random_state=self.seed)
        fitted = given.__sklearn_is_fitted__()
        self.first = first = deepcopy(given) if fitted else clone(self.blank).fit(X, y)
        features = validate_data(first, X, dtype=np.float64, reset=False)
        self.classes, self.asked = first.classes_, asked._replace(domain=None)
        self.rows = labelled(features.T, y, self.classes)
        first._domain = Domain.of_features(first._names, features).narrowed(asked.domain)

    def untaught(self, own: Rows) -> RelationalClassifier:
        require_two_classes(own, self.classes)
        V, y = np.repeat(own.V, own.weights, axis=1), np.repeat(own.y, own.weights)
        model = clone(self.blank).fit(self.shown(V), self.classes[y])
        model._domain = self.first._domain
        return model

    def trainers(self, own: Rows, claim: Claim) -> list[Trainer]:
        def train(_: RelationalClassifier, added: Rows) -> RelationalClassifier:
            return self.untaught(self._with_all_classes(own.joined(added)))

        return [train]

    def subject(self, model: RelationalClassifier) -> tuple[Subject, Claim]:
        return subject_of(model, self.asked)

    def logits(self, model: RelationalClassifier, V: Values) -> NDArray:
        logits = np.full((V.shape[1], len(self.classes)), -np.inf)
        logits[:, np.isin(self.classes, model.classes_)] = model._network.logits(V.T, np.float64)
        return logits

    def values(self, row: dict[str, Any]) -> Values:
        return np.array([list(row.values())], np.float64).T

    def shown(self, V: Values) -> Any:
        if hasattr(self.first, "feature_names_in_"):
            return pl.DataFrame(dict(zip(self.first._names, V, strict=True)))
        return V.T

    def _with_all_classes(self, rows: Rows) -> Rows:
        """Put back one row of each class that the rule left none of, so that no output is lost."""
        require_two_classes(rows, self.classes)
        labels, places = np.unique(self.rows.y, return_index=True)
        return rows.joined(self.rows.only(places[~np.isin(labels, rows.y)]))
