"""Codes, such as postcodes and telephone numbers, in the spelling by which they are compared."""

import warnings
from collections.abc import Sequence

import polars as pl

from relprior.errors import RelpriorWarning
from relprior.records.features.columns import Column, joined, mapped
from relprior.records.features.spelling import squeezed_cells

_FEWEST_RESTORED = 3
"""Fewer codes that differ only in their leading zeros may well be different codes."""


def spelled_codes(columns: Sequence[Column]) -> pl.Series:
    """Return the letters and digits of the codes of all the tables."""
    cells = joined(columns)
    # pandas adds ".0" to every code in a column that has a gap.
    codes = squeezed_cells(cells.str.replace(r"^(\d+)\.0$", "$1"))
    return _as_at_home(_with_lost_zeros(codes, columns), cells.str.contains(r"^[(']?\+\d"))


def _with_lost_zeros(codes: pl.Series, columns: Sequence[Column]) -> pl.Series:
    """Give back the zeros that a spreadsheet dropped, in every table alike, if a cell has them."""
    led = codes.str.contains(r"^0+[1-9][0-9]*$")
    padded = codes.filter(led).unique()
    padded = padded.filter(padded.str.strip_chars_start("0").is_in(codes.filter(~led).implode()))
    if len(padded) < _FEWEST_RESTORED:
        return codes
    padded = padded.sort(descending=True)
    bare = padded.str.strip_chars_start("0")
    first = bare.is_first_distinct()
    restored = codes.replace(bare.filter(first), padded.filter(first))
    # Also pad the codes that no other cell shows in full, so that they stay near their neighbours.
    bare_digits = restored.str.contains(r"^[1-9][0-9]*$")
    restored = restored.str.zfill(padded.str.len_chars().mode().sort()[0]).zip_with(
        bare_digits, restored
    )
    start = 0
    for column in columns:
        rows = slice(start, start := start + len(column.cells))
        if not led[rows].any() and (restored[rows] != codes[rows]).any():
            warnings.warn(
                f"In {column.origin.mid_sentence}, column {column.name!r} seems to have lost its "
                "leading zeros. It is compared as if it had them.",
                RelpriorWarning,
                stacklevel=2,
            )
    return restored


def _as_at_home(codes: pl.Series, abroad: pl.Series) -> pl.Series:
    """Drop a telephone number's country code, if the number also occurs without it."""
    if not abroad.any():
        return codes
    national = set(codes.filter(~abroad).to_list())

    def at_home(number: str) -> str:
        forms = (trunk + number[length:] for length in range(4) for trunk in ("", "0"))
        return next((form for form in forms if len(form) > 6 and form in national), number)

    return codes.scatter(abroad.arg_true(), mapped(codes.filter(abroad), at_home))
