"""A TableClassifier as a pupil. It is given the rule's own comparisons to read."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import clone

from relprior.models.relational_classifier import seed_of
from relprior.models.subjects import Asked
from relprior.models.table.classifier import TableClassifier
from relprior.models.table.conditions import Condition
from relprior.models.table.forgetting import with_values
from relprior.models.table.model import KNOT_ROWS, PROFILED_ROWS, Syllabus, TableModel, learn
from relprior.models.table.row_facts import classes_of, weights_of
from relprior.models.table.search.likeness import Likeness
from relprior.models.table.search.sample import sample_of
from relprior.models.table.search.search import search
from relprior.models.teaching.pupils.overruling import overruled
from relprior.models.teaching.pupils.pupil import (
    Progress,
    Rows,
    Trainer,
    labelled,
    require_two_classes,
)
from relprior.models.teaching.pupils.rule_conditions import conditions_of
from relprior.models.verification import subject_of
from relprior.proof.claim import Claim
from relprior.proof.domain import Domain
from relprior.proof.domain.given import by_column
from relprior.proof.rows.prover import Subject
from relprior.proof.rule.tree import Values
from relprior.tables.encoder import Encoder
from relprior.tables.inputs import as_inputs

MOST_GIVEN = 12
"""Of a rule's comparisons. That leaves the search room for some of its own."""


class TablePupil:
    """See `Pupil`. All its models code values alike, so that they can share their rows."""

    caveat = ""

    def __init__(
        self, given: TableClassifier, asked: Asked, X: Any, y: Any, progress: Progress
    ) -> None:
        self.seed, self.asked = seed_of(given.random_state), asked._replace(domain=None)
        self.blank = clone(given).set_params(random_state=self.seed)
        if not given.__sklearn_is_fitted__():
            encoder, V = Encoder.fit(X, decimal=given.decimal)
            # A mistyped rule is refused before any training.
            asked.claim(classes_of(y, as_inputs(X).rows)[0], Domain.of(encoder, V))
            given = clone(self.blank).fit(X, y, progress=progress)
        self.classes, self.named = given.classes_, hasattr(given, "feature_names_in_")
        model = _prepared(given._model, asked, self.classes)
        V = model.encode(X, decimal=given.decimal)
        self.domain = Domain.of(model.encoder, V, model.left_out).narrowed(asked.domain)
        self.model = replace(model, domain=self.domain)
        self.rows, self.first = labelled(V, y, self.classes), self._wrapped(self.model)

    def untaught(self, own: Rows) -> TableClassifier:
        return self._wrapped(self._trained(own, self._searched(own, []), alone=False))

    def trainers(self, own: Rows, claim: Claim) -> list[Trainer]:
        given = conditions_of(claim.rule, self.domain)[:MOST_GIVEN]
        found = self._searched(own, given)

        def alone(_: TableClassifier, added: Rows) -> TableClassifier:
            return self._wrapped(self._trained(own.joined(added), found, alone=True))

        def wide(_: TableClassifier, added: Rows) -> TableClassifier:
            rows = own.joined(added)
            model = self._trained(rows, found, alone=False)
            if model.strength is not None:
                model = replace(model, ensemble=overruled(model.ensemble, claim, given, rows.V))
            return self._wrapped(model)

        # Where the user's rows ask for nothing but conditions, a wider network has nothing to gain.
        return [alone] if self.model.strength is None else [wide, alone]

    def subject(self, model: TableClassifier) -> tuple[Subject, Claim]:
        return subject_of(model, self.asked)

    def logits(self, model: TableClassifier, V: Values) -> NDArray:
        return model._model.ensemble.logits(V)

    def values(self, row: dict[str, Any]) -> Values:
        return self.model.encode(pl.DataFrame({name: [cell] for name, cell in row.items()}))

    def shown(self, V: Values) -> pl.DataFrame:
        rows, columns = list(map(self.domain.row, V.T)), self.model.encoder.columns
        return pl.DataFrame({c.name: [row[c.name] for row in rows] for c in columns}, strict=False)

    @np.errstate(over="ignore", invalid="ignore")
    def _searched(self, own: Rows, given: list[Condition]) -> list[Condition]:
        """Search the user's rows alone, so that made-up ones put nothing into the model's words."""
        V, y, weights = own.only(np.random.default_rng([self.seed, 7]).permutation(len(own.y)))
        labels, y = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            return given
        likeness = Likeness(self.model.encoder, V[:, :PROFILED_ROWS].copy(), V[:, :KNOT_ROWS])
        sample, compare = sample_of(V, y, weights, None, self.seed), bool(self.blank.compare)
        return search(likeness, sample, compare=compare, progress=lambda done: None, given=given)

    def _trained(self, rows: Rows, conditions: list[Condition], *, alone: bool) -> TableModel:
        require_two_classes(rows, self.classes)
        # A weightless row of each class keeps its output, even if the rule left it no other.
        count = len(self.classes)
        rows = rows.joined(Rows(rows.V[:, [0] * count], np.arange(count), np.zeros(count, np.intp)))
        return learn(
            self.model.encoder,
            np.ascontiguousarray(rows.V),
            rows.y,
            weights_of(rows.weights, self.blank.class_weight, self.classes, rows.y),
            None,
            compare=bool(self.blank.compare),
            seed=self.seed,
            device=self.blank.device,
            stage=lambda name: lambda done: None,
            syllabus=Syllabus(self.model, conditions, alone),
        )

    def _wrapped(self, model: TableModel) -> TableClassifier:
        return clone(self.blank)._adopt(model, self.classes, named=self.named)


def _prepared(model: TableModel, asked: Asked, classes: NDArray) -> TableModel:
    """Return the same model, but ready to read each column and value that the claim names."""
    one_row = np.zeros((len(model.encoder.columns), 1))
    claim = asked.claim(classes, model.domain or Domain.of(model.encoder, one_row))
    named = claim.rule.columns | by_column(model.encoder, asked.domain or {}).keys()
    left_out = {i: why for i, why in model.left_out.items() if i not in named}
    values = claim.domain.encoder.vocabulary
    encoder, ensemble, comparisons = with_values(
        values, model.encoder, model.ensemble, model.comparisons
    )
    return replace(
        model, encoder=encoder, ensemble=ensemble, comparisons=comparisons, left_out=left_out
    )
