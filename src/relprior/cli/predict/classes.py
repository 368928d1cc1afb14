"""`relprior predict` with a classifier: each row's class, and its probability."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from relprior.cli.predict.result import write_result
from relprior.cli.terminal import note
from relprior.loading import load
from relprior.models.relational_classifier import RelationalClassifier
from relprior.models.table.classifier import TableClassifier
from relprior.models.words.classifier import WordClassifier
from relprior.models.words.rows import rows_of_table
from relprior.tables.inputs import as_inputs
from relprior.tables.numbers import Mark, to_numbers
from relprior.tables.selection import inputs_by_name, inputs_in_order
from relprior.tables.table import Table, listed


def predict_classes(
    path: Path,
    read: Callable[..., Table],
    columns: str | None,
    mark: Mark | None,
    output: Path | None,
) -> None:
    """Apply the classifier at `path` to the table that `read(expected=names)` returns."""
    classifier = cast(RelationalClassifier | TableClassifier | WordClassifier, load(path))
    if isinstance(classifier, WordClassifier):
        names = list(classifier.columns)
    else:
        names = [str(name) for name in getattr(classifier, "feature_names_in_", ())]
    if names and isinstance(classifier, TableClassifier):
        names = [names[i] for i in classifier._model.needed]
    table = read(expected=() if columns else names)
    numbers: dict[int, NDArray] = {}
    if isinstance(classifier, WordClassifier):
        probabilities = _from_words(classifier, table, columns)
    elif isinstance(classifier, TableClassifier):
        probabilities, numbers = _from_any_columns(classifier, table, columns, mark)
    else:
        inputs = _inputs(table, names, classifier.n_features_in_, columns)
        values = to_numbers(table, inputs, mark)
        X = pl.DataFrame(values, schema=names, orient="row") if names else values
        probabilities = classifier.predict_proba(X)
        numbers = dict(zip(inputs, values.T, strict=True))

    classes = [str(label) for label in classifier.classes_]
    added = {
        "prediction": pl.Series(classes).gather(probabilities.argmax(axis=1)),
        "probability": pl.Series(probabilities.max(axis=1), dtype=pl.Float64).round(6),
    }
    write_result(table, numbers, added, output)


def _from_any_columns(
    classifier: TableClassifier, table: Table, patterns: str | None, decimal: Mark | None
) -> tuple[NDArray, dict[int, NDArray]]:
    """Return the probabilities, and the values of the table's columns that were read as numbers."""
    model = classifier._model
    names = tuple(column.name for column in model.encoder.columns)
    sources = list(range(len(table.names)))
    if patterns or not (hasattr(classifier, "feature_names_in_") or set(names) & set(table.names)):
        sources = _inputs(table, [], len(names), patterns or "*")
        table = replace(table.only(sources), names=names)
    V = model.encode(table, decimal=decimal)
    numbers = {
        sources[place]: V[i]
        for i, place in zip(model.needed, as_inputs(table).find(names, model.needed), strict=True)
        if model.encoder.columns[i].kind == "number"
        and table.columns[place].str.contains(r"\d").any()
    }
    return softmax(model.ensemble.logits(V), axis=1), numbers


def _from_words(model: WordClassifier, table: Table, patterns: str | None) -> NDArray:
    """Return the probabilities for a table of words."""
    items = _inputs(table, list(model.columns), len(model.columns), patterns)
    return model.predict_proba(rows_of_table(table, items, match_case=model.match_case))


def _inputs(table: Table, names: list[str], count: int, patterns: str | None) -> list[int]:
    """Return the columns that the model reads, and name them unless the model did."""
    if names and not patterns:
        return inputs_by_name(table, names)
    inputs = inputs_in_order(table, count, patterns)
    note(f"Reading the model's inputs, in order, from {listed(table.names[i] for i in inputs)}.")
    return inputs
