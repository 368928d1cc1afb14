"""`relprior fit`: train a classifier on a table, and save it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relprior.checks import one_of, whole_number
from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.cli.terminal import note, say
from relprior.errors import InputError

if TYPE_CHECKING:
    from relprior.models.relational import RelationalClassifier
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
    column = table.find(target)
    if items is None:
        _fit_pairs(table, column, left, right, decimal, parameters).save(output)
    else:
        from relprior.cli.items import fit_items

        fit_items(table, column, items, match_case=match_case, **parameters).save(output)
    say(f"Trained on all {len(table):,} rows and saved as {output}")


def _strength(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise InputError(f"--strength must be a number or auto, but it is {text!r}.") from None


def _fit_pairs(
    table: Table,
    target: int,
    left: str | None,
    right: str | None,
    decimal: Decimal,
    parameters: dict[str, Any],
) -> RelationalClassifier:
    """Train on pairs of columns of numbers, and say how well that went."""
    import polars as pl

    from relprior.cli.accuracy import show_accuracy, show_classes
    from relprior.cli.pairing import pair_columns
    from relprior.tables.labels import to_labels
    from relprior.tables.numbers import holds_numbers, to_numbers
    from relprior.tables.table import quoted

    lefts, rights = pair_columns(table, target, left, right)
    # Prediction finds columns by name, so no other column may answer to one of these.
    names = [table.names[table.find(table.names[i])] for i in lefts + rights]
    if len(set(names)) < len(names):
        raise InputError(
            f"The compared columns of {table.origin.source} repeat a name. Give each its own."
        )
    if text := [i for i in lefts + rights if not holds_numbers(table.columns[i])]:
        raise InputError(
            f"{table.place(0, text[0])} holds {quoted(str(table.columns[text[0]][0] or ''))}, and "
            "the column is text, but fit compares numbers. Make it numbers, or leave it out by "
            "naming the other columns with --left and --right. To compare words, use --items."
        )
    values = to_numbers(table, lefts + rights, decimal.value if decimal else None)
    X = pl.DataFrame(values, schema=names, orient="row")
    y = to_labels(table, target).to_numpy().astype(str)
    width = max(len(table.names[i]) for i in lefts)
    say("Compared columns:")
    for i, j in zip(lefts, rights, strict=True):
        say(f"  {table.names[i]:<{width}}  with  {table.names[j]}".replace("\n", " "))
    show_classes(table, {*lefts, *rights, target}, y)

    from relprior.models.relational import RelationalClassifier
    from relprior.relations import equality

    relation = replace(equality(len(lefts)), name=f"Equality of {len(lefts)} pairs of columns")
    classifier = RelationalClassifier(relation, **parameters)
    note("Training...")
    show_accuracy(
        lambda held: classifier.fit(X.filter(~held), y[~held]).predict(X.filter(held)),
        y,
        parameters["random_state"],
    )
    say(classifier.fit(X, y).summary())
    return classifier
