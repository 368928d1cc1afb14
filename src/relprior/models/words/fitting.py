"""Training a classifier of rows of words, and checking what it is trained on."""

import warnings
from collections.abc import Iterable, Sequence
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relprior.errors import InputError, RelpriorWarning
from relprior.models.relational_classifier import RelationalClassifier
from relprior.models.words.classifier import WordClassifier
from relprior.models.words.inputs import inputs_for, relation_for
from relprior.models.words.keywords import find_keywords
from relprior.models.words.rows import Rows, case_variants, columns_of, rows_of, rows_of_table
from relprior.prior.methods import HELD
from relprior.tables.inputs import array_names
from relprior.tables.selection import besides, select
from relprior.tables.table import Table, listed
from relprior.training.strength import FEWEST_ROWS

MOST_ITEMS = 12
MOST_PAIRS = 600_000
"""Pairs of words in all the training rows together. Each takes a few kilobytes."""
MOST_ITEMS_LOOSENED = 4
"""The first layer grows with the cube of the items. Past this, trying to train it takes minutes."""


def fit_words(
    X: Any,
    y: ArrayLike,
    *,
    columns: Sequence[str] | None = None,
    match_case: bool = False,
    **parameters: Any,
) -> WordClassifier:
    """Learn a rule about which words of a row repeat, as `relprior fit --items` does.

    Parameters
    ----------
    X, y
        A pandas or Polars frame, or a list of words for each row; and each row's label.
    columns
        The 2 to 12 columns of words. By default all of a frame's, or x0, x1, ... for plain rows.
    match_case
        Whether Le and le are two words.
    parameters
        Those of `RelationalClassifier`, except `relation`.
    """
    columns, y = _column_names(X, columns), np.asarray(y)
    rows = X if isinstance(X, Rows) else _training_rows(X, columns, match_case)
    if y.shape != (len(rows.indices),):
        raise InputError(
            f"X has {len(rows.indices):,} rows, but y has shape {y.shape}. Give each row one label."
        )
    keywords = find_keywords(rows, y)
    classifier = RelationalClassifier(relation_for(len(columns), len(keywords)), **parameters)
    # With no rows to hold out, "auto" would learn the code of any mislabelled row's word by heart.
    if (classifier.method, classifier.strength) == ("tied", "auto") and (
        len(y) < FEWEST_ROWS or len(columns) > MOST_ITEMS_LOOSENED
    ):
        classifier.set_params(strength=HELD)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* finds no item twice")  # Its advice is about numbers.
        classifier.fit(inputs_for(rows, keywords), y)
    return WordClassifier(columns, keywords, bool(match_case), classifier)


def item_columns(table: Table, target: int, patterns: str) -> list[int]:
    """Return the columns of words that a list of names and patterns selects."""
    chosen = select(table, patterns, besides(table, target))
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


def training_rows_of_table(table: Table, items: Sequence[int], *, match_case: bool) -> Rows:
    """Return a table's words for `fit_words`. A fault is named by its place in the file."""
    require_trainable(table.origin.source, len(table), len(items))
    rows = rows_of_table(table, items, match_case=match_case)
    if not match_case:
        _warn_of_case((table.columns[i].unique() for i in items), "--match-case")
    _warn_unless_repeated(rows, "--items")
    return rows


def require_trainable(source: str, rows: int, items: int) -> None:
    """Refuse more rows than training could hold in memory."""
    if rows > (most := MOST_PAIRS // comb(items, 2)):
        raise InputError(
            f"{source} has {rows:,} rows, and the limit for {items} items is {most:,}. "
            "Train on a sample: a rule about repeats needs far fewer."
        )


def _column_names(X: Any, given: Sequence[str] | None) -> tuple[str, ...]:
    if given is not None:
        names = (given,) if isinstance(given, str) else tuple(given)
    elif hasattr(X, "columns"):
        names = tuple(X.columns)
    else:
        shape = np.asarray(X, dtype=object).shape
        if len(shape) != 2:
            raise InputError(
                f"X must be a frame, or rows of words of one length, but it has shape {shape}."
            )
        names = array_names(shape[1])
    distinct = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    if not distinct or not 2 <= len(names) <= MOST_ITEMS:
        raise InputError(
            f"A model of words reads from 2 to {MOST_ITEMS} columns, each with its own text for a "
            f"name, but these are {listed(map(str, names))}. Rename them, or choose with columns=."
        )
    return names


def _training_rows(X: Any, names: Sequence[str], match_case: bool) -> Rows:
    cells = columns_of(X, names)
    if not len(X):
        raise InputError("X has no rows. Give rows of at least two classes.")
    require_trainable("X", len(X), len(names))
    rows = rows_of(X, names, match_case=match_case)
    if not match_case:
        _warn_of_case(cells, "match_case=True")
    _warn_unless_repeated(rows, "the columns")
    return rows


def _warn_of_case(columns: Iterable[Iterable[Any]], option: str) -> None:
    if variants := case_variants(columns):
        _warn(
            f"Words that differ only in letter case, such as {listed(variants)}, are "
            f"taken to be the same. To tell them apart, use {option}."
        )


def _warn_unless_repeated(rows: Rows, option: str) -> None:
    if np.diff(np.sort(rows.indices)).all():
        _warn(
            f"No row has a word twice, so there is no pattern of repeats to learn. Check {option}."
        )


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=5)
