"""`relprior fit` on pairs of columns of numbers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray

from relprior.cli.fit.printing import show_accuracy, show_classes, show_unused
from relprior.cli.terminal import note, say
from relprior.errors import InputError
from relprior.models.accuracy import held_out_accuracy, unseen_accuracy
from relprior.plurals import counted
from relprior.relations import equality
from relprior.tables.labels import to_groups, to_labels
from relprior.tables.numbers import Mark, to_numbers
from relprior.tables.pairing import compared_columns
from relprior.tables.selection import besides, select
from relprior.tables.table import Table, listed

FEWEST_GROUPS = 4  # Two to train on and two to judge on.


def without_groups(table: Table, patterns: str, target: int) -> tuple[Table, NDArray]:
    """Take out the columns of --groups, and number their cells: one for each row, or two."""
    columns = list(dict.fromkeys(select(table, patterns, besides(table, target))))
    names = listed(table.names[i] for i in columns)
    if target in columns:
        raise InputError(f"{table.names[target]!r} is the target. Take it out of --groups.")
    if len(columns) > 2:
        raise InputError(
            f"--groups names {len(columns)} columns: {names}. Name one, or one for each side."
        )
    groups = to_groups(table, columns)
    found = f"{counted(groups.max() + 1, 'group')} in {names}"
    if groups.max() + 1 < FEWEST_GROUPS:
        raise InputError(
            f"--groups finds {found}, but it takes {FEWEST_GROUPS} to hold some out. "
            "Name the columns that say what each side shows, or leave out --groups."
        )
    say(f"Found {found}")
    others = table.only([i for i in range(len(table.names)) if i not in columns])
    return others, groups if len(columns) == 2 else groups[:, 0]


def paired_numbers(
    table: Table, target: str, left: str | None, right: str | None, decimal: Mark | None
) -> pl.DataFrame:
    """Return the left columns and then their partners, or raise a `PairingError`."""
    lefts, rights = compared_columns(table, target, left=left, right=right)
    values = to_numbers(table, [table.find(name) for name in lefts + rights], decimal)
    return pl.DataFrame(values, schema=lefts + rights, orient="row")


def fit_pairs(
    table: Table,
    target: int,
    X: pl.DataFrame,
    groups: NDArray | None,
    parameters: dict[str, Any],
    output: Path,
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
    seed = parameters["random_state"]

    def predict(taught: NDArray, held: NDArray) -> NDArray:
        classifier.fit(X.filter(taught), y[taught], None if groups is None else groups[taught])
        return classifier.predict(X.filter(held))

    note("Training...")
    if groups is None:
        show_accuracy(held_out_accuracy(lambda held: predict(~held, held), y, seed))
    else:
        show_accuracy(unseen_accuracy(predict, y, seed, groups), grouped=True)
    say(classifier.fit(X, y, groups).summary())
    if groups is None:
        say("With --discover, fit reads every column and finds other kinds of comparison too.")
    classifier.save(output)
