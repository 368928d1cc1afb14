"""What a column is: numbers, dates, times, categories, codes or free text."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from relprior.tables import categories
from relprior.tables.blanks import answers, are_blank
from relprior.tables.cells import FEW, Cells, Text, any_match
from relprior.tables.quantities import TYPED, Floats, Quantity, Reading, plain_numbers, read
from relprior.tables.selection import is_id
from relprior.tables.table import UNNAMED, folded

Kind = Literal["number", "date", "time", "category", "code", "text"]
QUANTITIES: tuple[Quantity, ...] = ("number", "date", "time")

MAX_CATEGORIES = 300
"""The most values that are remembered of one column: room for all countries."""

# Digits that are no quantity. Two digits, as in the month 07, still are one.
_DIGIT_CODE = r"^(0\d{2,}|-?\d{16,}|\+\d{9,})$"
# So few distinct values are a scale or a list of choices, even if most of them are numbers.
_CHOICES = 20


@dataclass(frozen=True)
class Column:
    """What a column held in training, and what is needed to read it in the same way again."""

    name: str
    kind: Kind
    # Named like an id, or a row counter or a saved index.
    is_id: bool = False
    # The decimal mark or the order of day and month, if the cells had one.
    convention: str | None = None
    # A category's commonest values, as the table spelled them.
    values: tuple[str, ...] = ()
    # Markers of a blank that are real values here, such as "none".
    answers: tuple[str, ...] = ()
    # Whether the values are truths, so that 1 and WAHR are also true.
    boolean: bool = False
    # The length of codes with leading zeros, which other programs strip.
    width: int = 0

    def key(self, cell: str) -> str | None:
        """Return the spelling by which a cell is compared, or None for a blank."""
        return categories.key(cell, self.answers, self.boolean, self.width)

    def keys(self, cells: pl.Series) -> pl.Series:
        """Return `key` of each cell."""
        return categories.keys(cells, self.answers, self.boolean, self.width)


def as_quantity(cells: Cells) -> Reading | None:
    """Read a column as numbers, dates or times, if it is one but for some stray cells."""
    if not isinstance(cells, Text):
        reading = read(cells, TYPED[cells.dtype.kind])
    elif cells.declared:
        return None
    elif plain := plain_numbers(cells):
        reading = plain
    elif spelled := _spelled_quantity(cells.distinct):
        reading = spelled
    else:
        return None
    if np.isnan(reading.values[:1]).all() and np.isnan(reading.values).all():
        return None
    if reading.kind == "number" and isinstance(cells, Text) and _has_codes(reading, cells):
        return None
    return reading


def quantity_column(name: str, reading: Reading) -> Column:
    """Describe a column of numbers, dates or times."""
    counter = reading.kind == "number" and counts_rows(reading.values)
    return Column(name, reading.kind, _named_as_id(name) or counter)


def coded_column(name: str, text: Text, width: int = 0) -> tuple[Column, pl.Series]:
    """Describe a column of categories, codes or free text, and return the keys of its cells."""
    others = text.cells.filter(~are_blank(text.cells) & (text.counts > 0))
    truths = 0 < len(others) <= FEW and all(folded(cell) in categories.TRUTHS for cell in others)
    real = () if truths else answers(others)
    width = width or _width(others)
    keys = categories.keys(text.cells, real, truths, width)
    cells = pl.DataFrame({"key": keys, "cell": text.cells, "rows": text.counts})
    cells = cells.filter(pl.col("key").is_not_null(), pl.col("rows") > 0)
    filled, distinct = int(cells["rows"].sum()), cells["key"].n_unique()
    values: tuple[str, ...] = ()
    kind: Kind | None = None
    certain = text.declared or truths
    if certain or filled >= distinct * (1.5 if distinct <= _CHOICES else 4):
        commonest = (
            cells.sort("rows", "cell", descending=[True, False])
            .group_by("key")
            .agg(pl.col("cell").first(), pl.col("rows").sum())
            .sort("rows", "key", descending=[True, False])
            .head(MAX_CATEGORIES)
        )
        if certain or 2 * commonest["rows"].sum() >= filled:
            kind, values = "category", tuple(commonest.sort("key")["cell"])
    if kind is None:
        # A name or an address is at most this long; a remark is mostly longer.
        spelling = cells["key"].str
        long = (spelling.len_chars() > 40) | spelling.contains(" [^ ]+ [^ ]+ ")
        kind = "text" if 2 * cells["rows"].filter(long).sum() > filled else "code"
    return Column(name, kind, _named_as_id(name), None, values, real, truths, width), keys


def _spelled_quantity(text: Text) -> Reading | None:
    filled = ~are_blank(text.cells)
    sample = text.cells.filter(filled).head(FEW)
    if not any_match(sample, r"\d"):
        return None
    for kind in QUANTITIES:
        if 2 * len(read(Text(sample), kind).faults) > len(sample):
            continue
        reading = read(text, kind)
        if _are_strays(reading, text, int(text.counts[filled].sum())):
            return reading
    return None


def _are_strays(reading: Reading, text: Text, filled: int) -> bool:
    """Tell a few mistakes among quantities from a column that mixes them with words by design."""
    faults = len(reading.faults)
    if faults == 0 or reading.mixed or (faults == 1 and filled >= 4):
        return True
    strays = {text.at(int(row)).lower() for row in reading.faults[:FEW]}
    if all(cell.lstrip("+-") in ("inf", "infinity", "∞") for cell in strays):
        return True
    if faults > 0.1 * filled:
        return False
    values = np.unique(reading.values[~np.isnan(reading.values)])
    if reading.kind != "number" or (values % 1).any():
        return True
    codes = len(strays) > 1 and all(any(map(str.isdigit, cell)) for cell in strays)
    return len(values) > _CHOICES and not codes


def _has_codes(reading: Reading, text: Text) -> bool:
    # Fractions are quantities, however they are padded.
    return not (reading.values[:FEW] % 1 > 0).any() and any_match(text.cells, _DIGIT_CODE)


def _width(cells: pl.Series) -> int:
    if not any_match(cells, r"^0[0-9]+$"):
        return 0
    lengths = cells.filter(cells.str.contains(r"^[0-9]+$")).str.len_bytes().unique()
    return lengths[0] if len(lengths) == 1 and lengths[0] <= FEW else 0


def _named_as_id(name: str) -> bool:
    return is_id(name) or bool(UNNAMED.fullmatch(folded(name)))


def counts_rows(values: Floats) -> bool:
    """Say whether a column goes 0, 1, 2 or 1, 2, 3 to its end."""
    # In fewer rows, a real quantity may well go 1, 2, 3.
    if len(values) < 10 or values[0] not in (0, 1) or values[-1] != values[0] + len(values) - 1:
        return False
    return bool((np.diff(values) == 1).all())
