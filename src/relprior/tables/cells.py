"""The cells of one column: an array where they have a type, and otherwise `Text`."""

import datetime
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.tables.frames import spelled, spelled_value, stored
from relprior.tables.table import PADDING

FEW = 64
"""Up to this many cells, a loop in Python is quicker than a call to Polars."""

LONG = 10**15
"""From here on a float, or a spreadsheet, may lose a whole number's last digits."""


@dataclass(frozen=True, eq=False)
class Text:
    """Trimmed text, "" where missing. Row i holds `cells[index[i]]`, or with no index cell i."""

    cells: pl.Series
    index: NDArray[np.integer] | None = None
    # Whether the frame's own type says that these are categories.
    declared: bool = False

    @cached_property
    def distinct(self) -> "Text":
        """The same column with repeated cells stored once, so that each is read once."""
        if self.index is not None or len(self.cells) <= FEW:
            return self
        return Text(*_factorized(self.cells))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows that hold each cell."""
        if self.index is None:
            return np.ones(len(self.cells), dtype=np.intp)
        return np.bincount(self.index, minlength=len(self.cells))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn a value for each cell into a value for each row."""
        return values if self.index is None else values.take(self.index)

    def at(self, row: int) -> str:
        """Return a row's cell."""
        return self.cells[row if self.index is None else int(self.index[row])]


Cells = Text | NDArray[Any]
"""An array holds integers, floats, `datetime64` or `timedelta64`."""


def from_polars(column: pl.Series) -> Cells:
    """Return the cells of a Polars series."""
    column = stored(column)
    kind = column.dtype
    if kind.is_float() or kind in (pl.Date, pl.Datetime, pl.Duration):
        return column.to_numpy()
    if kind == pl.Object:
        return from_numpy(column.to_numpy())
    if kind == pl.Time:
        return column.to_physical().cast(pl.Duration("ns")).to_numpy()
    if kind.is_integer() or kind.is_decimal():
        values = column.cast(pl.Float64).to_numpy()
        if not (np.abs(values) >= LONG).any():
            return values
    if kind == pl.Boolean:
        return _truths(np.nan_to_num(column.cast(pl.UInt8).to_numpy(), nan=2))
    declared = kind in (pl.Categorical, pl.Enum)
    if len(column) <= FEW and (declared or kind == pl.String):
        return Text(_spelled(column.to_list()), declared=declared)
    if declared:
        codes = column.to_physical().cast(pl.Int64) + 1
        rows, index = _used(codes.fill_null(0).to_numpy())
        return Text(_trimmed(column.gather(rows).cast(pl.String)), index, declared)
    return Text(_trimmed(spelled(column)))


def from_pandas(column: Any) -> Cells:
    """Return the cells of a pandas series. PyArrow is not needed."""
    kind, array = column.dtype, column.array
    if isinstance(kind, np.dtype) and kind.kind != "O":
        return from_numpy(column.to_numpy())
    if hasattr(array, "to_dense"):
        return from_numpy(array.to_dense())
    if kind.name == "category":
        rows, index = _used(array.codes.astype(np.intp) + 1)
        return Text(_spelled(array.take(rows).tolist()), index, declared=True)
    if kind.kind in "Mm":
        filled = ~array.isna()
        moments = np.full(len(array), "NaT", dtype=f"{kind.kind}8[us]")
        moments[filled] = array[filled].to_numpy(moments.dtype)
        return moments
    if kind.kind == "b":
        return _truths(np.where(array.isna(), 2, array.to_numpy(bool, na_value=False)))
    if kind.kind in "iuf":
        values = array.to_numpy(kind.numpy_dtype if kind.kind == "f" else float, na_value=np.nan)
        if kind.kind == "f" or not (np.abs(values) >= LONG).any():
            return values
    if isinstance(kind, np.dtype) or len(array) <= FEW:
        return from_numpy(
            np.asarray(array, dtype=object) if kind.kind == "O" else array.astype("O")
        )
    index, values = array.factorize()
    return Text(_spelled([*values.tolist(), None]), np.where(index < 0, len(values), index))


def from_numpy(column: NDArray[Any]) -> Cells:
    """Return the cells of an array of any type but complex."""
    kind = column.dtype.kind
    if kind == "b":
        return _truths(column)
    if kind in "iu" and len(column) and (column.max() >= LONG or column.min() <= -LONG):
        return Text(pl.Series(column).cast(pl.String))
    if kind in "iufMm":
        return column
    values = column.astype(str).tolist() if kind == "S" else column.tolist()
    types = set(map(type, values))
    if types <= {float, np.float64, type(None)} or (
        types <= {int, float, type(None)} and not any(v and abs(v) >= LONG for v in values)
    ):
        return np.array(values, dtype=np.float64)
    if len(values) > FEW and types <= {str, float, datetime.date, type(None)}:
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        return Text(_spelled(list(codes)), np.fromiter(map(codes.get, values), np.intp))
    return Text(_spelled(values))


def as_text(cells: Cells) -> Text:
    """Return any cells as text, with each distinct one spelled once."""
    if isinstance(cells, Text):
        return cells.distinct
    values, index = np.unique(cells, return_inverse=True)
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return Text(spelled(pl.Series(values)).fill_null(""), index)


def any_match(cells: pl.Series, pattern: str) -> bool:
    """Say whether any cell contains a match of a regular expression."""
    if any(map(re.compile(pattern).search, cells.head(FEW).to_list())):
        return True
    return len(cells) > FEW and bool(cells.str.contains(pattern).any())


def _truths(index: NDArray[Any]) -> Text:
    """`index` is 0 for false, 1 for true and 2 for a blank."""
    return Text(pl.Series(["FALSE", "TRUE", ""]), index.astype(np.uint8), declared=True)


def _used(codes: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return a row for each code that occurs, and the codes renumbered without gaps."""
    rows = np.full(codes.max(initial=0) + 1, -1)
    rows[codes] = np.arange(len(codes))
    return rows[rows >= 0], (np.cumsum(rows >= 0) - 1).take(codes)


def _factorized(cells: pl.Series) -> tuple[pl.Series, NDArray[np.integer]]:
    codes = cells.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    rows, index = _used(codes)
    return cells.gather(rows), index


def _trimmed(cells: pl.Series) -> pl.Series:
    return cells.alias("").str.strip_chars(PADDING).fill_null("")


def _spelled(values: list[Any]) -> pl.Series:
    # The missing values of NumPy and pandas come out as "nan", "NaT" and "<NA>", which are blanks.
    cells = ["" if value is None else spelled_value(value).strip(PADDING) for value in values]
    return pl.Series(cells, dtype=pl.String)
