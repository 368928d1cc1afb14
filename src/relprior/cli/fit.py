"""`relprior fit`: train a classifier on a table, and save it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relprior.checks import one_of, whole_number
from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.cli.terminal import note, say
from relprior.errors import InputError, RelpriorWarning

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from relprior.models.relational_classifier import RelationalClassifier
    from relprior.models.words.classifier import WordClassifier
    from relprior.models.words.rows import Rows
    from relprior.tables.table import Table

_COLUMNS_HELP = "Columns on the {} side: names or patterns, such as '{}_*', separated by commas."


def fit(
    data: Annotated[Path, typer.Argument(help="The table: CSV, TSV, Parquet or a workbook.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of classes to learn.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    left: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help=_COLUMNS_HELP.format("left", "a"))
    ] = None,
    right: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help=_COLUMNS_HELP.format("right", "b"))
    ] = None,
    items: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMNS",
            help="Columns of words, separated by commas, for a rule about which words repeat.",
        ),
    ] = None,
    match_case: Annotated[
        bool, typer.Option("--match-case", help="With --items, take Le and le for two words.")
    ] = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="The method, such as erbp-l2.")
    ] = "tied",
    strength: Annotated[
        str, typer.Option(metavar="NUMBER", help="The prior's strength; auto chooses it.")
    ] = "auto",
    hidden: Annotated[int | None, typer.Option(help="The number of hidden units.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the rows.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed and table give the same model.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Train a classifier that compares pairs of a table's columns, or the words in a row."""
    from relprior.prior.methods import METHODS
    from relprior.tables.reading import read_table
    from relprior.tables.writing import TABLE_SUFFIXES, check_destination

    parameters: dict[str, Any] = {
        "method": one_of("--method", method.lower(), METHODS),
        "strength": _strength(strength),
        "hidden": hidden,
        "epochs": epochs,
        "random_state": whole_number("--seed", seed, least=0, most=2**32 - 1),
    }
    if items is not None and (left is not None or right is not None):
        raise InputError(
            "--items compares words, and --left and --right compare numbers. Give one or the other."
        )
    if match_case and items is None:
        raise InputError("--match-case is about words. Give --items too, or leave it out.")
    check_destination(output, [data])
    if output.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{output} is a table's name. Call the model model.safetensors, say.")
    table = read_table(data, sheet=sheet, encoding=encoding, expected=[target])
    if items is None:
        _fit_pairs(table, target, left, right, decimal, parameters).save(output)
    else:
        _fit_words(table, target, items, match_case, parameters).save(output)
    say(f"Trained on all {len(table):,} rows and saved as {output}")


def _strength(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise InputError(f"--strength must be a number or auto, but it is {text!r}.") from None


def _fit_pairs(
    table: Table,
    target: str,
    left: str | None,
    right: str | None,
    decimal: Decimal,
    parameters: dict[str, Any],
) -> RelationalClassifier:
    """Train on pairs of columns of numbers, and say how well that went."""
    import polars as pl

    from relprior.tables.labels import to_labels
    from relprior.tables.numbers import to_numbers
    from relprior.tables.pairing import compared_columns

    lefts, rights = compared_columns(table, target, left=left, right=right)
    names, column = lefts + rights, table.find(target)
    compared = [table.find(name) for name in names]
    values = to_numbers(table, compared, decimal.value if decimal else None)
    X = pl.DataFrame(values, schema=names, orient="row")
    y = to_labels(table, column).to_numpy().astype(str)
    width = max(map(len, lefts))
    say("Compared columns:")
    for name, partner in zip(lefts, rights, strict=True):
        say(f"  {name:<{width}}  with  {partner}".replace("\n", " "))
    _show_classes(table, {*compared, column}, y)

    from relprior.models.relational_classifier import RelationalClassifier
    from relprior.relations import equality

    relation = replace(equality(len(lefts)), name=f"Equality of {len(lefts)} pairs of columns")
    classifier = RelationalClassifier(relation, **parameters)
    note("Training...")
    _show_accuracy(
        lambda held: classifier.fit(X.filter(~held), y[~held]).predict(X.filter(held)),
        y,
        parameters["random_state"],
    )
    say(classifier.fit(X, y).summary())
    return classifier


def _fit_words(
    table: Table, target: str, patterns: str, match_case: bool, parameters: dict[str, Any]
) -> WordClassifier:
    """Train on columns of words, and say how well that went."""
    from relprior.models.words.fitting import fit_words, item_columns, training_rows_of_table
    from relprior.tables.labels import to_labels
    from relprior.tables.table import listed

    column = table.find(target)
    items = item_columns(table, column, patterns)
    rows = training_rows_of_table(table, items, match_case=match_case)
    y = to_labels(table, column).to_numpy().astype(str)
    names = [table.names[i] for i in items]
    say(f"Items: {listed(names)}, with {len(rows.vocabulary):,} different words")
    _show_classes(table, [*items, column], y)

    def train(rows: Rows, y: NDArray) -> WordClassifier:
        return fit_words(rows, y, columns=names, match_case=match_case, **parameters)

    note("Training...")
    _show_accuracy(
        lambda held: train(rows.take(~held), y[~held]).predict(rows.take(held)),
        y,
        parameters["random_state"],
    )
    model = train(rows, y)
    _show_unseen_words(model, rows, y)
    return model


def _show_classes(table: Table, used: Collection[int], y: NDArray) -> None:
    """Name the columns that are left out, and count the rows of each class."""
    import numpy as np

    from relprior.tables.table import listed, quoted

    if unused := [name for i, name in enumerate(table.names) if i not in used]:
        say(f"Left out: {listed(name or '(no name)' for name in unused)}")
    counts = zip(*np.unique(y, return_counts=True), strict=True)
    say("Rows by class: " + ", ".join(f"{quoted(str(label))} {n:,}" for label, n in counts))


def _show_accuracy(predict_held: Callable[[NDArray], NDArray], y: NDArray, seed: int) -> None:
    """Print the accuracy on held-out rows, beside that of guessing."""
    from relprior.models.accuracy import HELD_OUT_EVERY, held_out_accuracy

    accuracy = held_out_accuracy(predict_held, y, seed)
    if accuracy is None:
        say(f"Accuracy: not measured, as no class has {HELD_OUT_EVERY} rows to hold one out from.")
        return
    rows, right, commonest = accuracy
    say(
        f"Accuracy: {right / rows:.1%}, or {right:,} of {rows:,} held-out rows, "
        f"after training on the other {len(y) - rows:,}"
    )
    say(f"Always answering the commonest class: {commonest / rows:.1%}")
    if right <= commonest and right < rows:
        warnings.warn(
            "The model does no better than the commonest class. "
            "Check the compared columns and the target.",
            RelpriorWarning,
            stacklevel=2,
        )


def _show_unseen_words(model: WordClassifier, rows: Rows, y: NDArray) -> None:
    """Say how many answers stay the same with new words, which held-out rows cannot show."""
    from relprior.tables.table import listed

    before, after = model.predict(rows), model.predict(rows.with_unseen_words(model.keywords))
    say(f"Strength {model.strength_:g}. Right on {(before == y).mean():.1%} of the training rows.")
    if model.keywords:
        say(f"The class also depends on these words: {listed(model.keywords)}")
    other = " other" if model.keywords else ""
    say(
        f"With every{other} word replaced by an unseen one, "
        f"{(before == after).sum():,} of its {len(y):,} answers stay the same."
    )
