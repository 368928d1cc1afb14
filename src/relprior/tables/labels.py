"""Turn a column of text into class labels, or into groups."""

import re
import warnings

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.table import Table, folded, listed, quoted

MAX_CLASSES = 1000


def to_labels(table: Table, column: int) -> pl.Series:
    """Return each row's class. Spellings of one class all become the commonest among them."""
    cells = table.columns[column]
    name = f"{table.origin.source}, column {table.names[column]!r}"
    if len(empty := (cells == "").arg_true()):
        others = f" The column has {len(empty):,} empty cells." if len(empty) > 1 else ""
        raise InputError(
            f"{table.place(empty[0], column)} is empty. "
            f"Fill in the row's class, or delete the row.{others}"
        )
    counts = cells.to_frame("label").group_by("label").len()
    spellings = counts.sort("len", "label", descending=[True, False])["label"]
    if len(spellings) > min(MAX_CLASSES, max(len(cells) // 2, 10)):
        raise InputError(
            f"{name} has {len(spellings):,} different values in {len(cells):,} rows, so they are "
            f"not classes. Choose a target with a few values that repeat, {MAX_CLASSES:,} at most."
        )
    if len(spellings) == 1:
        raise InputError(
            f"{name} has one class, {quoted(spellings[0])}, in every row. "
            "Add rows of another class, or choose another target."
        )

    classes: dict[str, list[str]] = {}
    for spelling in spellings:
        classes.setdefault(_key(spelling), []).append(spelling)
    # Where "A" and "a" are all that there is, their difference is the point.
    if len(classes) > 1:
        for commonest, *others_ in classes.values():
            if others_:
                _warn(f"In {name}, {listed(others_)} is taken to be the class {quoted(commonest)}.")
                cells = cells.replace(others_, commonest)
    if len(lone := cells.is_unique().arg_true()):
        _warn(
            f"{table.place(lone[0], column)} is the only row of the class "
            f"{quoted(cells[lone[0]])}. Check that it is not misspelled."
        )
    return cells


def to_groups(table: Table, columns: list[int]) -> NDArray[np.intp]:
    """Return a number for each cell, of shape (rows, columns). Spellings count as for classes."""
    for column in columns:
        if len(empty := (table.columns[column] == "").arg_true()):
            raise InputError(
                f"{table.place(empty[0], column)} is empty. "
                "Fill in the row's group, or delete the row."
            )
    cells = pl.concat(table.columns[column] for column in columns)
    keys = cells.replace_strict({spelling: _key(spelling) for spelling in cells.unique()})
    return (keys.rank("dense") - 1).to_numpy().astype(np.intp).reshape(len(columns), -1).T


def to_known_labels(table: Table, column: int, known: pl.Series) -> pl.Series:
    """Return each row's class, spelled as among the `known` labels of the training rows."""
    cells, classes = table.columns[column], known.unique().sort().to_list()
    by_key = {_key(label): label for label in classes}
    spelled = {}
    for cell in cells.unique(maintain_order=True):
        if (label := cell if cell in classes else by_key.get(_key(cell))) is None:
            fault = f"holds {quoted(cell)}, which no training row has" if cell else "is empty"
            raise InputError(
                f"{table.place((cells == cell).arg_true()[0], column)} {fault}. "
                f"Make it one of {listed(classes)}, or delete the row."
            )
        spelled[cell] = label
    return cells.replace(spelled)


def _key(label: str) -> str:
    """Return one spelling for `Same` and `same.`, and for `1.0` and `1`. `01` stays as it is."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$|(?<=\w)\.$", r"\1", folded(label))


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=3)
