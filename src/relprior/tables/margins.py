"""Rows at the edges of a table that are not data: units above it, totals and notes below.

A body here is a frame of cells followed by two columns, each row's position and its width.
"""

import math
import re
import warnings
from collections.abc import Sequence

import polars as pl

from relprior.errors import RelpriorWarning
from relprior.tables.table import Origin, folded, listed

Row = Sequence[str]

NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)? ?[%$€£)-]?|TRUE|FALSE")

_NEARBY_ROWS = 10
_RULE = re.compile(r"[-=:+_ ]*|\(\D.*\)|\[\D.*\]")
_UNIT = re.compile(r"(?!n/?a$|nan$|null$|none$|true$|false$|yes$|no$|#|\?)\D\S{0,9}")
_TOTAL = re.compile(
    r"(grand )?(totals?|sum|average|mean|summe|gesamt|totale|totaal|somme|suma|итого|合计|合計):?"
)
_NOTE = re.compile(
    r"(source|notes?|exported|generated|count|total|rows|records)\b.*:.*"
    r"|\(?\d+ (rows?|records?)\b.*"
)


def without_margins(origin: Origin, body: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of data. Warn of each row left out that might have been one."""
    if body.height > 1 and all(map(_RULE.fullmatch, body.row(0)[:-2])):
        body = body[1:]
    elif body.height > 2 and _begins_with_units(body):
        _warn(origin, body.row(0), "a row of units")
        body = body[1:]
    while body.height > 1 and (_ends_with_total(body) or _ends_with_note(body)):
        _warn(origin, body.row(-1), "a total or a note")
        body = body[:-1]
    return body


def _begins_with_units(body: pl.DataFrame) -> bool:
    """Say whether the first row is of units: short words that stand above numbers only."""
    first, *below = body[:_NEARBY_ROWS, :-2].rows()
    units = [i for i, cell in enumerate(first) if not _RULE.fullmatch(cell)]
    return sum(map(bool, first)) > 1 and all(
        _UNIT.fullmatch(folded(first[i]))
        and not NUMBER.fullmatch(first[i])
        and all(NUMBER.fullmatch(row[i]) for row in below)
        for i in units
    )


def _ends_with_total(body: pl.DataFrame) -> bool:
    row = body.row(-1)[:-2]
    numbers = {i for i, cell in enumerate(row) if NUMBER.fullmatch(cell)}
    words = [i for i, cell in enumerate(row) if cell and i not in numbers]
    adds_up = len(numbers) > 1 and body.height > 3 and all(_adds_up(body[:, i]) for i in numbers)
    if not words:
        return adds_up and any(not cell and body[-2, i] for i, cell in enumerate(row))
    # A class may be called "average" and a firm "Total", so the word alone is not enough.
    is_label = _TOTAL.fullmatch(folded(row[words[0]])) and body[:, words[0]].is_unique()[-1]
    return bool(len(words) == 1 and is_label and (adds_up or words == [0] or not row[0]))


def _adds_up(cells: pl.Series) -> bool:
    values = cells.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(math.nan)
    return values[-1] != 0 and math.isclose(values[:-1].sum(), values[-1], rel_tol=1e-4)


def _ends_with_note(body: pl.DataFrame) -> bool:
    """Say whether the last row is a note: one cell of words, below a gap or like `Source: x`."""
    last = body.tail(_NEARBY_ROWS)
    filled = [[cell for cell in row if cell] for row in last[:, :-2].rows()]
    full = [i for i, cells in enumerate(filled) if len(cells) > 1]
    if not full or len(filled[-1]) > 1 or NUMBER.fullmatch(filled[-1][0]):
        return False
    is_set_off = last["position"][-1] - last["position"][full[-1]] >= last.height - full[-1]
    return is_set_off or bool(_NOTE.fullmatch(folded(filled[-1][0])))


def _warn(origin: Origin, row: tuple, kind: str) -> None:
    *cells, position, _ = row
    warnings.warn(
        f"{origin.place(position)} looks like {kind}, and is left out: "
        f"{listed(filter(None, cells), 3)}.",
        RelpriorWarning,
        stacklevel=2,
    )
