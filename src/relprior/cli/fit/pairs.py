"""`relprior fit` on pairs of columns of numbers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from relprior.cli.fit.printing import show_accuracy, show_classes, show_unused
from relprior.cli.terminal import note, say
from relprior.models.accuracy import held_out_accuracy
from relprior.relations import equality
from relprior.tables.labels import to_labels
from relprior.tables.numbers import Mark, to_numbers
from relprior.tables.pairing import compared_columns
from relprior.tables.table import Table


def paired_numbers(
    table: Table, target: str, left: str | None, right: str | None, decimal: Mark | None
) -> pl.DataFrame:
    """Return the left columns and then their partners, or raise a `PairingError`."""
    lefts, rights = compared_columns(table, target, left=left, right=right)
    values = to_numbers(table, [table.find(name) for name in lefts + rights], decimal)
    return pl.DataFrame(values, schema=lefts + rights, orient="row")


def fit_pairs(
    table: Table, target: int, X: pl.DataFrame, parameters: dict[str, Any], output: Path
) -> None:
    """Train on the table's paired numbers X, say how well that went, and save."""
    y, pairs = to_labels(table, target).to_numpy().astype(str), X.width // 2
    lefts, rights = X.columns[:pairs], X.columns[pairs:]
    width = max(map(len, lefts))
    say("Compared columns:")
    for name, partner in zip(lefts, rights, strict=True):
        say(f"  {name:<{width}}  with  {partner}".replace("\n", " "))
    show_unused("Left out", table, {*map(table.find, X.columns), target})
    show_classes(y)

    from relprior.models.relational_classifier import RelationalClassifier

    relation = replace(equality(pairs), name=f"Equality of {pairs} pairs of columns")
    classifier = RelationalClassifier(relation, **parameters)
    note("Training...")
    accuracy = held_out_accuracy(
        lambda held: classifier.fit(X.filter(~held), y[~held]).predict(X.filter(held)),
        y,
        parameters["random_state"],
    )
    show_accuracy(accuracy)
    say(classifier.fit(X, y).summary())
    say("With --discover, fit reads every column and finds other kinds of comparison too.")
    classifier.save(output)
