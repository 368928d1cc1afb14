"""The record matcher, as Python users see it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.records import storage
from relprior.records.decisions import decide
from relprior.records.fields import pair_fields
from relprior.records.labels import read_labels, read_pairs
from relprior.records.model import Model, prepare, train
from relprior.records.results import decision_columns, detailed_columns
from relprior.records.summary import describe
from relprior.records.tables import tables_of
from relprior.storage.model_file import ModelFile, write_model
from relprior.tables.frames import Frame, as_frame


class RecordMatcher:
    """Finds the records that stand for the same thing, in two tables or within one.

    Tables, pairs and labels are pandas or Polars frames, and results are of the left table's kind.
    Pairs have the columns `left_id` and `right_id`, and labels `match` too. For the duplicates
    within one table, `right` is None.

    Parameters
    ----------
    id : str, or a pair of them for the left and the right table
        The column of ids, in any letter case. With no column `id`, rows are numbered from 1.
    columns : mapping or None
        For a left column, the right one to compare it with, where their names differ. Several
        columns that meet one are joined. All others pair by name.
    ignore : list of str
        Columns that are not compared.
    threshold : float or None
        The least probability of a match. None takes the one with the highest expected F1.

    Attributes
    ----------
    fields_ : the kind of each field, by name: "text", "code", "number" or "date".
    threshold_ : the threshold in use.
    """

    def __init__(
        self,
        id: str | tuple[str, str] = "id",
        *,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        ignore: Sequence[str] = (),
        threshold: float | None = None,
    ) -> None:
        if not isinstance(id, str) and not (_are_names(id) and len(id) == 2):
            raise InputError(f"id must be a column's name, or a pair of names, but it is {id!r}.")
        if columns is not None and not (
            isinstance(columns, Mapping) and all(map(_are_names, [[*columns], *columns.values()]))
        ):
            raise InputError(
                f"columns must map left names to right ones, as in {{'name': 'title'}}, "
                f"but it is {columns!r}."
            )
        if not _are_names(ignore):
            raise InputError(f"ignore must list names of columns, but it is {ignore!r}.")
        if threshold is not None:
            threshold = real_number("threshold", threshold, positive=True, most=1)
        self.id = id if isinstance(id, str) else (id[0], id[1])
        self.columns = dict(columns or {})
        self.ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        self.threshold = threshold
        self._learned: Model | None = None

    def fit(
        self,
        left: Frame,
        right: Frame | None = None,
        labels: Frame | None = None,
        pairs: Frame | None = None,
    ) -> Self:
        """Learn from the tables and any labels. Give `pairs` to suit the threshold to them."""
        self._learned = None
        tables = tables_of(left, right, self.id)
        fields = pair_fields(tables, self.columns, self.ignore)
        known = read_labels(labels, tables)
        wanted = None if pairs is None else read_pairs(pairs, tables)
        self._learned = train(prepare(tables, fields), fields, known, wanted)
        return self

    def predict(
        self,
        left: Frame,
        right: Frame | None,
        pairs: Frame,
        *,
        labels: Frame | None = None,
        one_to_one: bool = False,
        details: bool = False,
    ) -> Frame:
        """Return `left_id`, `right_id`, `probability` and `match` for each of the pairs, in order.

        `labels` overrule the model on their own pairs. Under `one_to_one`, no record matches twice.
        `details` adds both records, and each field's share of the evidence.
        """
        if pairs is None:
            raise InputError("predict needs pairs, but they are None. To find them, call link.")
        return self._decided(left, right, pairs, labels, one_to_one, details)

    def link(
        self,
        left: Frame,
        right: Frame | None = None,
        *,
        labels: Frame | None = None,
        one_to_one: bool = False,
        details: bool = False,
    ) -> Frame:
        """Find the candidates, and return them as `predict` does, the likeliest first.

        Within one table, `cluster` numbers the group of duplicates that a match is in, and is 0
        for other pairs.
        """
        return self._decided(left, right, None, labels, one_to_one, details)

    @property
    def fields_(self) -> dict[str, str]:
        return {field.name: field.kind for field in self._model.fields}

    @property
    def threshold_(self) -> float:
        return self._model.threshold

    def summary(self) -> str:
        """Say which fields are compared, what was learned from, and the threshold."""
        return "\n".join(describe(self._model))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and `relprior link --model` read."""
        write_model(path, storage.encode(self._model, self._parameters()))

    def __repr__(self) -> str:
        usual = type(self)()._parameters()
        given = (
            f"{name}={value!r}"
            for name, value in self._parameters().items()
            if value != usual[name]
        )
        return f"RecordMatcher({', '.join(given)})"

    @classmethod
    def _from_file(cls, file: ModelFile) -> Self:
        model, parameters = storage.decode(file)
        self = cls(**parameters)
        self._learned = model
        return self

    @property
    def _model(self) -> Model:
        if self._learned is None:
            raise _NotFittedError(
                "The matcher is not fitted yet. Call fit, with or without labels."
            )
        return replace(self._learned, threshold=self.threshold or self._learned.threshold)

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "columns", "ignore", "threshold")}

    def _decided(
        self,
        left: Frame,
        right: Frame | None,
        pairs: Frame | None,
        labels: Frame | None,
        one_to_one: bool,
        details: bool,
    ) -> Frame:
        model, tables = self._model, tables_of(left, right, self.id)
        known = read_labels(labels, tables)
        wanted = None if pairs is None else read_pairs(pairs, tables)
        comparer = prepare(tables, model.fields, model.rarities)
        decisions = decide(model, comparer, known, wanted, one_to_one=one_to_one)
        if details:
            return as_frame(detailed_columns(decisions, model, comparer), like=left)
        return as_frame(decision_columns(decisions, tables), like=left)


class _NotFittedError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(matcher, "threshold_")` answers."""


def _are_names(names: object) -> bool:
    return isinstance(names, Sequence) and all(isinstance(name, str) for name in names)
