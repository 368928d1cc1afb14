"""`relprior predict`: add a model's predictions to a table."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.cli.terminal import note, print_csv
from relprior.errors import InputError, RelpriorWarning

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from relprior.models.table.classifier import TableClassifier
    from relprior.models.words.classifier import WordClassifier
    from relprior.tables.numbers import Mark
    from relprior.tables.table import Table


def predict(
    model: Annotated[Path, typer.Argument(help="A model file, from `fit` or from Python.")],
    data: Annotated[Path, typer.Argument(help="The table: CSV, TSV, Parquet or a workbook.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .xlsx or .parquet file. Without it, CSV is printed.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            "--columns",
            metavar="COLUMNS",
            help="The model's inputs in order, if it has no names for them or other ones.",
        ),
    ] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Add each row's predicted class, and its probability, to a table."""
    import polars as pl

    from relprior.loading import load
    from relprior.models.relational_classifier import RelationalClassifier
    from relprior.models.table.classifier import TableClassifier
    from relprior.models.words.classifier import WordClassifier
    from relprior.tables.numbers import to_numbers
    from relprior.tables.reading import read_table
    from relprior.tables.writing import (
        TYPED_SUFFIXES,
        check_destination,
        delimited_text,
        write_table,
    )

    if output == Path("-"):
        output = None
    if output:
        check_destination(output, [model, data])
    classifier = load(model)
    if not isinstance(classifier, RelationalClassifier | TableClassifier | WordClassifier):
        raise InputError(f"{model} holds a record matcher. Apply it with `relprior link --model`.")
    if isinstance(classifier, WordClassifier):
        names = list(classifier.columns)
    else:
        names = [str(name) for name in getattr(classifier, "feature_names_in_", ())]
    if names and isinstance(classifier, TableClassifier):
        names = [names[i] for i in classifier._model.needed]
    table = read_table(data, sheet=sheet, encoding=encoding, expected=() if columns else names)
    mark: Mark | None = decimal.value if decimal else None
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

    cells = list(table.columns)
    if output and output.suffix.lower() in TYPED_SUFFIXES:
        for i, column in numbers.items():
            cells[i] = pl.Series(column, nan_to_null=True)
    classes = [str(label) for label in classifier.classes_]
    added = {
        "prediction": pl.Series(classes).gather(probabilities.argmax(axis=1)),
        "probability": pl.Series(probabilities.max(axis=1), dtype=pl.Float64).round(6),
    }
    suffix = _free_suffix(table, list(added))
    result = [*zip(table.names, cells, strict=True), *((n + suffix, c) for n, c in added.items())]
    if output:
        write_table(output, result)
        note(f"Wrote {len(table):,} rows to {output}")
    else:
        print_csv(delimited_text(result))


def _from_any_columns(
    classifier: TableClassifier, table: Table, patterns: str | None, decimal: Mark | None
) -> tuple[NDArray, dict[int, NDArray]]:
    """Return the probabilities, and the values of the table's columns that were read as numbers."""
    from scipy.special import softmax

    from relprior.tables.inputs import as_inputs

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
    from relprior.models.words.rows import rows_of_table

    items = _inputs(table, list(model.columns), len(model.columns), patterns)
    return model.predict_proba(rows_of_table(table, items, match_case=model.match_case))


def _inputs(table: Table, names: list[str], count: int, patterns: str | None) -> list[int]:
    """Return the columns that the model reads, and name them unless the model did."""
    from relprior.tables.selection import inputs_by_name, inputs_in_order
    from relprior.tables.table import listed

    if names and not patterns:
        return inputs_by_name(table, names)
    inputs = inputs_in_order(table, count, patterns)
    note(f"Reading the model's inputs, in order, from {listed(table.names[i] for i in inputs)}.")
    return inputs


def _free_suffix(table: Table, names: list[str]) -> str:
    """Return what to add to the new columns' names so that the table's own columns stay."""
    suffix, count = "", 1
    while any(table.matches(name + suffix) for name in names):
        count += 1
        suffix = f"_{count}"
    if suffix:
        warnings.warn(
            f"{table.origin.source} has a column called {' or '.join(names)} already, "
            f"so the new ones are {' and '.join(name + suffix for name in names)}.",
            RelpriorWarning,
            stacklevel=2,
        )
    return suffix
