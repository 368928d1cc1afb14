"""Whole-number codes that are equal, across all columns, just where the values are the same."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.tables import numbers
from relprior.tables.blanks import MARKERS
from relprior.tables.cells import FEW
from relprior.tables.table import folded

TRUTHS = dict.fromkeys(numbers.TRUE.split("|"), "true") | dict.fromkeys(
    numbers.FALSE.split("|"), "false"
)
_ANY_TRUTH = TRUTHS | {"1": "true", "0": "false"}
# In every column, so that one of yes and no can be compared with one of yes, no and maybe.
_YES_NO = {"yes": "true", "no": "false"}
_WHOLE = re.compile(r"(-?\d+)\.0")
_IRREGULAR = r"[^ -~]|  |^-?\d+\.0$"


def key(cell: str, answers: Collection[str], boolean: bool = False, width: int = 0) -> str | None:
    """Return the one spelling of a value, or None for a blank. See `Column` for the options."""
    text = folded(cell)
    if text in MARKERS and text not in answers:
        return None
    if whole := _WHOLE.fullmatch(text):
        text = whole[1]
    if width and text.isdigit():
        return text.zfill(width)
    return (_ANY_TRUTH if boolean else _YES_NO).get(text, text)


def keys(
    cells: pl.Series, answers: Collection[str], boolean: bool = False, width: int = 0
) -> pl.Series:
    """Return `key` of each cell."""
    if len(cells) <= FEW:
        return pl.Series(
            [key(c, answers, boolean, width) for c in cells.to_list()], dtype=pl.String
        )
    # Most keys are just the cell in lower case.
    lower = cells.alias("").str.to_lowercase()
    irregular = cells.str.contains(_IRREGULAR) | lower.is_in([*MARKERS, *_ANY_TRUTH])
    rest = (irregular | (cells.str.len_bytes() < width)).arg_true()
    mended = [key(cell, answers, boolean, width) for cell in cells.gather(rest).to_list()]
    return lower.scatter(rest, pl.Series(mended, dtype=pl.String)) if mended else lower


def codes(columns: Sequence[pl.Series], known: Mapping[str, int]) -> list[NDArray[np.float64]]:
    """Return the codes of each column's keys. Unknown keys follow the known, in sorted order."""
    if not columns:
        return []
    every = pl.concat(columns)
    if len(every) <= FEW * len(columns):
        listed = every.to_list()
        fresh = sorted({key for key in listed if key is not None and key not in known})
        new = {key: len(known) + i for i, key in enumerate(fresh)}
        values = np.array([known.get(key, new.get(key)) for key in listed], dtype=np.float64)
    else:
        old = every.cast(pl.Enum(list(known)), strict=False).to_physical()
        ranks = every.set(old.is_not_null(), None).rank("dense").cast(pl.Float64)
        values = old.cast(pl.Float64).fill_null(ranks + (len(known) - 1)).to_numpy()
    return np.split(values, np.cumsum([len(column) for column in columns[:-1]], dtype=np.intp))
