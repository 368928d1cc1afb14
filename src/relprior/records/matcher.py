"""The record matcher, as Python users see it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.plurals import counted
from relprior.records import storage
from relprior.records.chunks import Advance, using
from relprior.records.decisions import Decisions, decide
from relprior.records.entities.resolution import Resolution
from relprior.records.features.fields import agreeing_fields, find_fields, require_shared
from relprior.records.features.kinds import checked_kinds
from relprior.records.labels import Labels, read_labels, read_pairs
from relprior.records.lasting.file import listing_of, read_previous
from relprior.records.lasting.history import History, history_of
from relprior.records.lasting.updating import updated
from relprior.records.linkage import Linkage
from relprior.records.model import Model, concluded, learn, model_of, prepare, resolve
from relprior.records.pool import Entities
from relprior.records.progress import Progress, begin_stage, checked_progress
from relprior.records.scores import Scores
from relprior.records.sources import pool_of
from relprior.records.summary import basis, describe, describe_fields
from relprior.records.tables import Pairs, Tables, tables_of
from relprior.records.version1 import model as version1
from relprior.storage.model_file import ModelFile, write_model
from relprior.tables.frames import Frame


class RecordMatcher:
    """Finds the records that stand for the same thing, within one table or across several.

    Tables, pairs and labels are pandas or Polars frames, and results are of the left table's kind.
    Pairs have the columns `left_id` and `right_id`, and labels `match` too. For the duplicates
    within one table, `right` is None.

    A `progress` function is called with the name of a stage and the share of it that is done, from
    0 to 1. Between stages it is called with a remark, such as the number of pairs, and None.

    A `scheduler` is the address of a Dask cluster, whose workers then find and compare the pairs.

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
    kinds : mapping or None
        For a column, its kind, where it should not be inferred.
    must_agree : list of str
        Two records are never one entity if, in one of these columns, both have a value and the
        values differ once cleaned.

    Attributes
    ----------
    fields_ : the kind of each field, by name: "text", "name", "code", "number", "date" or "place".
    threshold_ : the threshold in use.
    """

    def __init__(
        self,
        id: str | tuple[str, str] = "id",
        *,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        ignore: Sequence[str] = (),
        threshold: float | None = None,
        kinds: Mapping[str, str] | None = None,
        must_agree: Sequence[str] = (),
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
        if threshold is not None:
            threshold = real_number("threshold", threshold, positive=True, most=1)
        self.id = id if isinstance(id, str) else (id[0], id[1])
        self.columns = dict(columns or {})
        self.ignore = _listed_names("ignore", ignore)
        self.threshold = threshold
        self.kinds = checked_kinds(kinds)
        self.must_agree = _listed_names("must_agree", must_agree)
        self._learned: Model | version1.Model | None = None

    def fit(
        self,
        left: Frame,
        right: Frame | None = None,
        labels: Frame | None = None,
        pairs: Frame | None = None,
        *,
        progress: Progress | None = None,
    ) -> Self:
        """Learn from the tables and any labels. Give `pairs` to suit the threshold to them."""
        self._learned = None  # If this fit fails, an earlier one must not answer.
        self._fit(tables_of(left, right, self.id), labels, pairs, checked_progress(progress))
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
        progress: Progress | None = None,
    ) -> Frame:
        """Return `left_id`, `right_id`, `probability` and `match` for each of the pairs, in order.

        `labels` overrule the model on their own pairs. Under `one_to_one`, no record matches twice.
        `details` adds both records, and each field's share of the evidence.
        """
        if pairs is None:
            raise InputError("predict needs pairs, but they are None. To find them, call link.")
        return self.match(
            left,
            right,
            labels=labels,
            pairs=pairs,
            one_to_one=one_to_one,
            fit=False,
            progress=progress,
        ).pairs(details=details)

    def link(
        self,
        left: Frame,
        right: Frame | None = None,
        *,
        labels: Frame | None = None,
        one_to_one: bool = False,
        details: bool = False,
        progress: Progress | None = None,
    ) -> Frame:
        """Find the candidates, and return them as `predict` does, the likeliest first.

        Within one table, `cluster` numbers the group of duplicates that a match is in, and is 0
        for other pairs.
        """
        return self.match(
            left, right, labels=labels, one_to_one=one_to_one, fit=False, progress=progress
        ).pairs(details=details)

    def match(
        self,
        left: Frame,
        right: Frame | None = None,
        *,
        labels: Frame | None = None,
        pairs: Frame | None = None,
        one_to_one: bool = False,
        fit: bool = True,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Linkage:
        """Fit, then decide the candidates or the given `pairs`, with one search for both steps.

        The result has the pairs, the matches, the clusters and the review page of `relprior link`.
        With `fit=False`, the matcher is applied as it is.
        """
        tables = tables_of(left, right, self.id)
        progress = checked_progress(progress)
        with using(scheduler):
            return Linkage(*self._decide(tables, labels, pairs, one_to_one, fit, progress))

    def resolve(
        self,
        tables: Mapping[str, Frame] | Frame,
        labels: Frame | None = None,
        previous: Frame | None = None,
        *,
        ids: Mapping[str, str] | None = None,
        names: Mapping[str, Mapping[str, str]] | None = None,
        distinct: Sequence[str] = (),
        fit: bool = True,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Entities:
        """Link and de-duplicate named tables together, and return an entity for every record.

        By table, `ids` names the column of ids, and `names` gives columns the names that the other
        tables use; columns that get one name are joined. No entity has two records of a table in
        `distinct`. Labels name their tables in `left_table` and `right_table`. With `fit=False`,
        the matcher is applied as it is.

        Entities keep the ids that they have in `previous`, the `clusters` of an earlier result.
        With `fit=False` too, only what has changed since is searched, merged and listed in pairs.
        """
        if isinstance(tables, Mapping) or ids or names or distinct:
            read = pool_of(
                tables, self.id, self.columns, ids=ids, names=names, distinct=distinct, fit=fit
            )
        else:
            read = tables_of(tables, None, self.id)
        progress, records, history = checked_progress(progress), listing_of(read, self.ignore), None
        if previous is not None:
            history = history_of(read_previous(previous, read), records, read)
            progress(history.describe(), None)
        with using(scheduler):
            model, scores, found, known = self._decide(
                read, labels, None, False, fit, progress, history
            )
        if history and found.clusters is not None:
            found = replace(found, clusters=history.ids(found.clusters, scores.rank))
        return Entities(model, scores, found, known, records.hashes, history)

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

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Also take a pickle of the first release, which names today's class for its old model."""
        vars(self).update(vars(type(self)()) | state)
        if hasattr(self._learned, "readout"):
            self._learned = version1.Model(**vars(self._learned))

    @classmethod
    def _from_file(cls, file: ModelFile) -> Self:
        self = cls(**file.description["parameters"])
        self._learned = storage.decode(file)
        return self

    @property
    def _model(self) -> Model | version1.Model:
        if self._learned is None:
            raise _NotFittedError(
                "The matcher is not fitted yet. Call fit, with or without labels."
            )
        return replace(self._learned, threshold=self.threshold or self._learned.threshold)

    def _parameters(self) -> dict[str, Any]:
        names = "id", "columns", "ignore", "threshold", "kinds", "must_agree"
        return {name: getattr(self, name) for name in names}

    def _decide(
        self,
        tables: Tables,
        labels: Frame | None,
        pairs: Frame | None,
        one_to_one: bool,
        fit: bool,
        progress: Progress,
        history: History | None = None,
    ) -> tuple[Model | version1.Model, Scores, Decisions, Labels]:
        """Fit or apply the matcher, and return the parts of a result."""
        if fit:
            model, found, known, wanted = self._fit(tables, labels, pairs, progress)
            scores = _resolved(partial(concluded, model, found, known), progress)
        else:
            scores, known, wanted = self._apply(tables, labels, pairs, progress, history)

        def begin(count: int) -> Advance:
            progress(f"{counted(count, 'pair')} to score.", None)
            return begin_stage("Scoring", progress)

        decisions = decide(
            scores, self.threshold_, known, wanted, one_to_one=one_to_one, begin=begin
        )
        return self._model, scores, decisions, known

    def _fit(
        self, tables: Tables, labels: Frame | None, pairs: Frame | None, progress: Progress
    ) -> tuple[Model, Resolution, Labels, Pairs | None]:
        """Find the candidates and learn from them."""
        self._learned = None  # If this fit fails, an earlier one must not answer.
        fields = find_fields(tables, self.columns, self.ignore, self.kinds, self.must_agree)
        agree = agreeing_fields(tables, fields, self.must_agree)
        known, wanted = _labels_and_pairs(labels, pairs, tables)
        progress(describe_fields(tables, fields, agree, self.ignore), None)
        grader = prepare(tables, fields, None, begin_stage("Finding candidates", progress))
        advance = begin_stage("Learning", progress)
        found = learn(grader, known, agree, advance)
        self._learned = model = model_of(found, known, wanted)
        advance(1.0)
        progress(basis(model), None)
        return replace(model, threshold=self.threshold_), found, known, wanted

    def _apply(
        self,
        tables: Tables,
        labels: Frame | None,
        pairs: Frame | None,
        progress: Progress,
        history: History | None,
    ) -> tuple[Scores, Labels, Pairs | None]:
        """Score the tables with what was learned before, or what is new since their `history`."""
        model = self._model
        if tables.pooled and isinstance(model, version1.Model):
            raise InputError(
                "This matcher is in format 1, which links one or two tables and cannot pool them. "
                "Fit a new one to these tables."
            )
        require_shared(tables, model.fields)
        known, wanted = _labels_and_pairs(labels, pairs, tables)
        progress(describe_fields(tables, model.fields, model.agree, self.ignore), None)
        progress(basis(model), None)
        if len(known.match):
            progress("The labels decide their own pairs, and teach the matcher nothing.", None)
        advance = begin_stage("Finding candidates", progress)
        if isinstance(model, version1.Model):
            from relprior.records.version1.scoring import scores_of

            return scores_of(model, tables, advance), known, wanted
        if history is not None:
            return updated(model, tables, known, history, advance), known, wanted
        grader = prepare(tables, model.fields, model, advance)
        return _resolved(partial(resolve, model, grader, known), progress), known, wanted


class _NotFittedError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(matcher, "threshold_")` answers."""


def _are_names(names: object) -> bool:
    return isinstance(names, Sequence) and all(isinstance(name, str) for name in names)


def _listed_names(parameter: str, names: Sequence[str]) -> list[str]:
    if not _are_names(names):
        raise InputError(f"{parameter} must list names of columns, but it is {names!r}.")
    return [names] if isinstance(names, str) else list(names)


def _labels_and_pairs(
    labels: Frame | None, pairs: Frame | None, tables: Tables
) -> tuple[Labels, Pairs | None]:
    return read_labels(labels, tables), None if pairs is None else read_pairs(pairs, tables)


def _resolved(resolving: Callable[[], Scores], progress: Progress) -> Scores:
    advance = begin_stage("Finding entities", progress)
    scores = resolving()
    advance(1.0)
    return scores
