"""Dates and times in the spelling by which records are compared: yyyy-mm-dd, or with -hh-mm."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.columns import (
    MOST,
    Column,
    joined,
    likeliest,
    mapped,
    most_shared,
    mostly,
)
from relprior.records.features.spelling import plain_cells, squeezed_cells
from relprior.tables import dates

Layout = Literal["dmy", "mdy", "ymd"]
_LAYOUTS: tuple[Layout, ...] = ("dmy", "mdy", "ymd")

_TIME = r"(?i)[t\s,]+(?:at )?\d{1,2}:\d\d.*"
_CLOCK = r"(?i)([0-9]{1,2}):([0-9]{2})[\d:.]*\s*(?:([ap])\.?m)?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_ISO = r"^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])$"
_SHORT = r"^\d\d-\d\d-\d\d$"
_SERIAL = r"^([0-9]{3,5})(?:[.,]\d+)?$"
_SPREADSHEET_EPOCH = -25_569  # 30 December 1899, in days from 1970.
_NAME = re.compile(r"(?i)date|datum|fecha|birth|born|geb|(?<![a-z])(dob|dod|day)(?![a-z])")


def are_dates(names: Sequence[str], samples: Sequence[pl.Series]) -> bool:
    """Say whether all the tables hold dates. Bare digits need a name or another table to say so."""
    days = [sample.str.replace(_TIME, "") for sample in samples]
    plain = any(_read_well(each.set(each.str.contains(r"^\d{1,6}(\.0)?$"), "")) for each in days)
    if plain:
        return all(_read_well(each) or _are_serials(each) for each in days)
    return any(map(_NAME.search, names)) and all(map(_read_well, days))


def spelled_dates(columns: Sequence[Column]) -> pl.Series:
    """Return the dates of all the tables. A cell that is no date keeps its letters and digits."""
    text = _with_centuries(pl.concat(most_shared([_readings(each.cells) for each in columns])))
    times = [_times(column.cells) for column in columns]
    if all(each.drop_nulls().n_unique() > 1 for each in times):
        text += ("-" + pl.concat(times)).fill_null("")
    rest = text.is_null().arg_true()
    return text.scatter(rest, squeezed_cells(joined(columns).gather(rest)))


def date_points(text: pl.Series) -> NDArray[np.float64]:
    """Return the days since 1970, with shape (records, 1)."""
    cell = pl.first()
    short = cell.str.slice(2, 1) == "-"
    if_short = pl.when(short).then(cell.str.head(8).str.to_date("%y-%m-%d", strict=False))
    day = if_short.otherwise(cell.str.head(10).str.to_date("%Y-%m-%d", strict=False))
    hour, minute = (cell.str.slice(at, 2).cast(pl.Float64, strict=False) for at in (-5, -2))
    time = pl.when(cell.str.len_bytes() > 10).then(hour / 24 + minute / 1440).otherwise(0)
    return text.to_frame().select(day.to_physical() + time).to_numpy()


def _read_well(days: pl.Series) -> bool:
    if not mostly(days.str.contains(r"\d")):
        return False
    readings = (dates.days(_separated(days, layout))[_order(layout)] for layout in _LAYOUTS)
    return any(np.isfinite(reading).mean() >= MOST for reading in readings)


def _are_serials(days: pl.Series) -> bool:
    """Tell a spreadsheet's counts of days from years."""
    return mostly(days.str.contains(_SERIAL) & ~days.str.contains(rf"^{_YEAR}(\.0)?$"))


def _order(layout: Layout) -> dates.Order:
    return "dmy" if layout == "ymd" else layout


def _separated(days: pl.Series, layout: Layout) -> pl.Series:
    """Spell 07081988 as 07-08-1988, also if it lost its zero, for reading in `_order(layout)`."""
    if layout == "ymd":
        days = days.str.replace(rf"^({_YEAR})(\d\d)(\d\d)(?:\.0|t?\d{{4,6}}z?)?$", "$1-$2-$3")
        return days.str.replace(r"^(\d\d)[-/.]?(\d\d)[-/.]?(\d\d)(?:\.0)?$", "$3-$2-$1")
    days = days.str.replace(r"^(\d\d)(\d\d)(\d\d)(?:\.0)?$", "$1-$2-$3")
    return days.str.replace(rf"^(\d?\d)(\d\d)({_YEAR})(?:\.0)?$", "$1-$2-$3")


def _readings(cells: pl.Series) -> list[pl.Series]:
    days = cells.str.head(60).str.replace(_TIME, "")
    distinct = days.unique()
    serials = distinct.str.extract(_SERIAL if _are_serials(distinct) else r"^([0-9]{5})(\.\d+)?$")
    counted = (serials.cast(pl.Int32) + _SPREADSHEET_EPOCH).cast(pl.Date).cast(pl.String)
    readings = [_read(_separated(distinct, each), _order(each)) for each in _LAYOUTS]
    return [
        days.replace_strict(distinct, reading.fill_null(counted), return_dtype=pl.String)
        for reading in likeliest(readings)
    ]


def _read(days: pl.Series, order: dates.Order) -> pl.Series:
    text = plain_cells(days)
    # Digits that still have no separator are no date in this layout.
    text = text.set(text.str.contains(r"^\d*$"), None)
    rest = (~text.str.contains(_ISO)).arg_true()
    return text.scatter(rest, mapped(text.gather(rest), partial(_spelled, order)))


def _spelled(order: dates.Order, words: str) -> str | None:
    parts = dates.date_parts(words, order)
    return "{}-{:02}-{:02}".format(*parts) if parts else None


def _with_centuries(days: pl.Series) -> pl.Series:
    """Give a year of two digits the century of that day in other cells, or else the nearest.

    If they have the day in two centuries, the year stays short, and so meets both in its parts.
    """
    short = days.str.contains(_SHORT)
    full = days.filter(~short).unique().sort().to_list()
    if not short.any() or not full:
        return days
    known: dict[str, str] = {}
    for day in full:
        known[day[2:]] = day[2:] if day[2:] in known else day
    first = max(int(full[len(full) // 2][:4]) - 50, 0)

    def completed(day: str) -> str:
        return known.get(day) or f"{first + (int(day[:2]) - first) % 100:04}{day[2:]}"

    return days.scatter(short.arg_true(), mapped(days.filter(short), completed))


def _times(cells: pl.Series) -> pl.Series:
    """Return "hh-mm", or null where a cell has no time. Spreadsheets often drop the seconds."""
    hour, half = pl.col("1").cast(pl.Int32), pl.col("3").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    clock = cells.set(~cells.str.contains(":", literal=True), None).str.extract_groups(_CLOCK)
    time = hour.cast(pl.String).str.zfill(2) + "-" + pl.col("2")
    return clock.struct.unnest().select(time).to_series()
