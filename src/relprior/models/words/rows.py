"""From frames and lists of cells to rows of words."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.words.codes import spelling
from relprior.tables.table import Table, listed


class Rows(NamedTuple):
    """Rows of words, as indices of shape (rows, items) into a vocabulary."""

    vocabulary: list[str]
    indices: NDArray[np.intp]

    def take(self, rows: NDArray | slice) -> Self:
        """Return some of the rows, and just their words."""
        used, indices = np.unique(self.indices[rows], return_inverse=True)
        shape = (-1, self.indices.shape[1])
        return type(self)([self.vocabulary[i] for i in used], indices.reshape(shape))

    def with_unseen_words(self, keep: Collection[str]) -> Self:
        """Replace each word, except those to `keep`, by one that no table can hold."""
        # `spelling` leaves no word with a space at its start.
        words = [word if word in keep else f" {word}" for word in self.vocabulary]
        return type(self)(words, self.indices)


def rows_of(X: Any, names: Sequence[str], *, match_case: bool) -> Rows:
    """Return the words in the columns `names` of a frame, or in plain rows."""

    def place(row: int, item: int) -> str:
        return f"Row {row} of X, column {names[item]!r},"

    return read_rows(columns_of(X, names), place, match_case=match_case)


def rows_of_table(table: Table, items: Sequence[int], *, match_case: bool) -> Rows:
    """Return the words in some of a table's columns."""
    return read_rows(
        [table.columns[i] for i in items],
        lambda row, item: table.place(row, items[item]),
        match_case=match_case,
    )


def case_variants(columns: Iterable[Iterable[Any]]) -> list[str]:
    """Return two words that differ only in letter case, or nothing if there are none."""
    seen: dict[str, str] = {}
    for cell in sorted({_text(cell) for cells in columns for cell in cells}):
        word = spelling(cell, match_case=True)
        if (other := seen.setdefault(spelling(cell, match_case=False), word)) != word:
            return [other, word]
    return []


def read_rows(
    columns: Sequence[Iterable[Any]], place: Callable[[int, int], str], *, match_case: bool
) -> Rows:
    """Return the words in columns of cells. `place(row, item)` names a cell in a message."""
    vocabulary: dict[str, int] = {}

    @cache
    def index(text: str) -> int:
        word = spelling(text, match_case=match_case)
        return vocabulary.setdefault(word, len(vocabulary)) if word else -1

    indices = np.array([[index(_text(cell)) for cell in cells] for cells in columns], np.intp).T
    if len(blanks := np.argwhere(indices < 0)):
        others = f" In all, {len(blanks):,} cells do not." if len(blanks) > 1 else ""
        raise InputError(
            f"{place(*blanks[0].tolist())} holds no word.{others} Fill it in, or delete the row. "
            "If a gap is an item like any other, write a word for it, such as none."
        )
    return Rows(list(vocabulary), indices)


def columns_of(X: Any, names: Sequence[str]) -> list[Iterable[Any]]:
    """Return the columns called `names` in a frame, or those of plain rows in that order."""
    if hasattr(X, "columns"):
        present = list(X.columns)
        if wrong := [name for name in names if present.count(name) != 1]:
            raise InputError(
                f"The model needs one column each called {listed(wrong)}, but the frame has "
                f"{listed(map(str, present))}. Rename them, or pass plain rows of words."
            )
        return [X[name] for name in names]
    cells = np.asarray(X, dtype=object)
    if cells.ndim != 2 or cells.shape[1] != len(names):
        raise InputError(
            f"The model reads rows of {len(names)} words ({listed(names)}), but X has shape "
            f"{cells.shape}. Pass a frame, or a list that holds a list of words for each row."
        )
    return list(cells.T)


def _text(cell: Any) -> str:
    """Return a cell as a table file would spell it, or "" if it is neither text nor a number."""
    if isinstance(cell, str | Integral | np.bool_):
        return str(cell)
    if isinstance(cell, Real) and not math.isnan(cell):
        return str(cell).removesuffix(".0")
    return ""
