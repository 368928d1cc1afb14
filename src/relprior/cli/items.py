"""`relprior fit --items`: train on a table whose cells are words."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.cli.accuracy import show_accuracy, show_classes
from relprior.cli.columns import select
from relprior.cli.terminal import note, say
from relprior.errors import InputError, RelpriorWarning
from relprior.models.words.classifier import (
    MOST_ITEMS,
    WordClassifier,
    fit_words,
    require_trainable,
)
from relprior.models.words.codes import spelling
from relprior.models.words.rows import Rows, read_rows
from relprior.tables.labels import to_labels
from relprior.tables.table import Table, data_columns, listed


def fit_items(
    table: Table, target: int, patterns: str, *, match_case: bool, **parameters: Any
) -> WordClassifier:
    """Train on the columns that `patterns` names, and say how well that went."""
    items = _item_columns(table, target, patterns)
    require_trainable(table.origin.source, len(table), len(items))
    rows = to_words(table, items, match_case=match_case)
    y = to_labels(table, target).to_numpy().astype(str)
    names = tuple(table.names[i] for i in items)
    say(f"Items: {listed(names)}, with {len(rows.vocabulary):,} different words")
    show_classes(table, [*items, target], y)
    if not match_case:
        _warn_of_case(table, items)
    if np.diff(np.sort(rows.indices)).all():
        _warn("No row has a word twice, so there is no pattern of repeats to learn. Check --items.")

    def fit(rows: Rows, y: NDArray) -> WordClassifier:
        return fit_words(rows, y, columns=names, match_case=match_case, **parameters)

    note("Training...")
    show_accuracy(
        lambda held: fit(rows.take(~held), y[~held]).predict(rows.take(held)),
        y,
        parameters["random_state"],
    )
    model = fit(rows, y)
    _show_transfer(model, rows, y)
    return model


def to_words(table: Table, items: Sequence[int], *, match_case: bool) -> Rows:
    """Return the words in some of a table's columns."""
    return read_rows(
        [table.columns[i] for i in items],
        lambda row, item: table.place(row, items[item]),
        match_case=match_case,
    )


def _item_columns(table: Table, target: int, patterns: str) -> list[int]:
    targets = table.matches(table.names[target])
    chosen = select(table, patterns, [i for i in data_columns(table) if i not in targets])
    # Prediction finds columns by name, so no other column may answer to one of these.
    items = [table.find(table.names[i]) for i in chosen]
    if target in items:
        raise InputError(f"{table.names[target]!r} is the target. Take it out of --items.")
    if twice := sorted({table.names[i] for i in items if items.count(i) > 1}):
        raise InputError(f"--items names {listed(twice)} twice. Name each column once.")
    if not 2 <= len(items) <= MOST_ITEMS:
        raise InputError(
            f"--items must name from 2 to {MOST_ITEMS} columns, but it names {len(items)}: "
            f"{listed(table.names[i] for i in items)}. Give each word a column, and list them "
            "with commas, as in --items first,second,third."
        )
    return items


def _warn_of_case(table: Table, items: Sequence[int]) -> None:
    seen: dict[str, str] = {}
    for cell in sorted({cell for i in items for cell in table.columns[i].unique()}):
        word = spelling(cell, match_case=True)
        if (other := seen.setdefault(spelling(cell, match_case=False), word)) != word:
            _warn(
                f"Words that differ only in letter case, such as {listed([other, word])}, are "
                "taken to be the same. To tell them apart, use --match-case."
            )
            return


def _show_transfer(model: WordClassifier, rows: Rows, y: NDArray) -> None:
    """Say whether the answers survive new words, which held-out rows of old words do not show."""
    # No word of a table begins with a space.
    unseen = [word if word in model.keywords else f" {word}" for word in rows.vocabulary]
    before, after = (model.predict(each) for each in (rows, Rows(unseen, rows.indices)))
    say(f"Strength {model.strength_:g}. Right on {(before == y).mean():.1%} of the training rows.")
    if model.keywords:
        say(f"The class also depends on these words: {listed(model.keywords)}")
    other = " other" if model.keywords else ""
    say(
        f"With every{other} word replaced by an unseen one, "
        f"{(before == after).sum():,} of its {len(y):,} answers stay the same."
    )


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=3)
