"""The items in a column of events, read in the same way in training and ever after."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.checks import one_of
from relprior.errors import RelpriorWarning
from relprior.tables import kinds, quantities
from relprior.tables.cells import LONG, Text
from relprior.tables.frames import spelled_value
from relprior.tables.inputs import as_inputs
from relprior.tables.numbers import MARKS, Mark
from relprior.tables.table import Table, quoted

# They stand for a blank among numbers, but among words or symbols each is an item.
_PUNCTUATION = (".", "?", "-", "--", "–", "—")


@dataclass(frozen=True)
class Spelling:
    """Which cells of a column are one value. The fields after the first are those of `Column`."""

    match_case: bool
    numbers: bool = False
    convention: str | None = None
    answers: tuple[str, ...] = ()
    boolean: bool = False
    width: int = 0

    @classmethod
    def of_text(cls, text: Text, match_case: bool) -> "Spelling":
        """Return the spelling of a column of categories, codes or words."""
        column, _ = kinds.coded_column("", text)
        return cls(match_case, False, None, column.answers, column.boolean, column.width)

    def keys(self, cells: pl.Series) -> pl.Series:
        """Return the text by which each cell is compared, or null for a blank."""
        column = kinds.Column("", "code", False, None, (), self.answers, self.boolean, self.width)
        keys = column.keys(cells)
        if self.boolean or not self.match_case:
            return keys
        has_letters = keys.str.contains(r"\p{L}").fill_null(False)
        return cells.str.normalize("NFC").zip_with(has_letters, keys)


def spelling_of_column(
    table: Table, column: int, match_case: bool, decimal: Mark | None
) -> Spelling:
    """Decide how to read items. Dates and times are compared as text."""
    text = Text(table.columns[column]).distinct
    reading = kinds.as_quantity(text)
    if reading and reading.kind == "number":
        if len(reading.faults) and not reading.mixed:
            row = int(reading.faults[0])
            warnings.warn(
                f"{table.place(row, column)} holds {quoted(text.at(row))} among numbers, so the "
                "steps between them are not compared. To have that, mend or empty such cells.",
                RelpriorWarning,
                stacklevel=2,
            )
        convention, _ = settled(reading, table, column, decimal, None)
        return Spelling(match_case, numbers=True, convention=convention)
    spelling = Spelling.of_text(text, match_case)
    warn_of_letter_case(table, column, text, spelling)
    return replace(spelling, answers=spelling.answers + _PUNCTUATION)


def spelling_of_items(items: Sequence[Any]) -> Spelling:
    """Decide how to read cells for a model that was fitted on lists, where nothing was folded."""
    filled = [item for item in items if item is not None]
    if all(isinstance(item, int | float) and not isinstance(item, bool) for item in filled):
        return Spelling(match_case=True, numbers=True)
    cells = pl.Series([spelled_value(item) for item in filled], dtype=pl.String)
    markers = cells.str.to_lowercase().filter(Spelling(True).keys(cells).is_null())
    return replace(Spelling.of_text(Text(cells), match_case=True), answers=tuple(markers))


def read_items(
    table: Table, column: int, spelling: Spelling, known: Sequence[Any], decimal: Mark | None
) -> NDArray[np.object_]:
    """Return each row's item: a number, a string, one of the `known` items, or None for a blank.

    A word among numbers is an item like any other, as it may be the very event that is sought.
    """
    text = Text(table.columns[column]).distinct
    if not spelling.numbers:
        return text.spread(_words(text, spelling, known))
    reading = quantities.read(text, "number")
    if reading.mixed or not len(reading.faults):  # Two decimal marks, or two currencies.
        quantities.check(reading, as_inputs(table), column)
    values = settled(reading, table, column, decimal, spelling.convention)[1]
    distinct, index = np.unique(values, return_inverse=True)
    items = _objects([_number(value) for value in distinct.tolist()])[index]
    if len(strays := np.union1d(reading.faults, np.flatnonzero(np.abs(values) >= LONG))):
        items[strays] = _words(Text(table.columns[column].gather(strays)), spelling, known)
    return items


def settled(
    reading: quantities.Reading, table: Table, column: int, decimal: Mark | None, stored: str | None
) -> tuple[str | None, NDArray[np.float64]]:
    """Return a column's decimal mark or order of day and month, and its values under that."""
    if decimal is not None:
        one_of("decimal", decimal, MARKS)
    if len(reading.options) == 1:
        return next(iter(reading.options.items()))
    by_format = table.origin.decimal_point and not table.columns[column].str.contains(",").any()
    hints = decimal, "point" if by_format else None, stored
    convention = quantities.settle(reading, hints, as_inputs(table), column)
    return convention, reading.options[convention]


def warn_of_letter_case(table: Table, column: int, text: Text, spelling: Spelling) -> None:
    """Warn if cells that differ in letter case are one value, as in notes or ids they are two."""
    if spelling.match_case or spelling.boolean:
        return
    exact = replace(spelling, match_case=True).keys(text.cells)
    cells = pl.DataFrame({"lower": exact.str.to_lowercase(), "cell": exact}).drop_nulls()
    cells = cells.unique(maintain_order=True).filter(pl.col("lower").is_duplicated())
    if len(cells):
        first, second = cells.filter(pl.col("lower") == cells["lower"][0])["cell"][:2]
        option = "match_case=True" if table.origin.described else "--match-case"
        warnings.warn(
            f"In {table.origin.mid_sentence}, column {table.names[column]!r}, {quoted(first)} and "
            f"{quoted(second)} are taken to be the same. To tell them apart, fit with {option}.",
            RelpriorWarning,
            stacklevel=2,
        )


def _words(text: Text, spelling: Spelling, known: Sequence[Any]) -> NDArray[np.object_]:
    """Return an item for each cell: the known one of its key, or else its commonest spelling."""
    keys = spelling.keys(text.cells)
    cells = pl.DataFrame({"key": keys, "cell": text.cells, "rows": text.counts})
    commonest_last = cells.group_by("key", "cell").sum().sort("rows", "cell")
    items: dict[str | None, Any] = dict(commonest_last.select("key", "cell").iter_rows())
    spelled = pl.Series([spelled_value(item) for item in known], dtype=pl.String)
    items |= {
        key: item
        for key, item in zip(spelling.keys(spelled).to_list(), known, strict=True)
        if item is not None
    }
    items[None] = None
    return _objects([items[key] for key in keys.to_list()])


def _number(value: float) -> int | float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def _objects(items: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, dtype=object, count=len(items))
