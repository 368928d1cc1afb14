"""Dates, times of day and durations, however they are spelled."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl
from anyascii import anyascii
from numpy.typing import NDArray

from relprior.tables.table import folded

Order = Literal["dmy", "mdy"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy")

EPOCH = date(1970, 1, 1)
# In microseconds. Text and typed values both pass through whole ones, and so agree to the bit.
MINUTE = 60_000_000
DAY = 1440 * MINUTE

# In English, German, French, Spanish, Portuguese, Italian and Dutch, without their accents.
_MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_FILLER = re.compile(r"st|nd|rd|th|er|of|de|(mon|tue|wed|thu|fri|sat|sun)\w*|[年月日년월일]")
_PARTS = re.compile(r"\d+|[^\d\s-]+")
_COMPACT = re.compile(r"((?:1[89]|20)\d\d)(\d\d)(\d\d)")
_SEPARATORS = re.compile(r"[/.,'年月日년월일]")
# More likely 1.2.10 the version, or 1,2,10 the list, than a day in 2010.
_NO_DATE = re.compile(r"\d\.\d+\.\d\d|\d+\.\d\.\d\d|\d+([, ]+)\d+[, ]+\d\d|[\d.]*,[\d.,]*")
_CLOCK = r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
_ZONE = r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
_MOMENT = re.compile(rf"(.+?)(?:t|,? |,? at ){_CLOCK}{_ZONE}")
_DURATION = re.compile(rf"(?:(-?\d{{1,6}}) days?,? \+?)?(-?){_CLOCK}")
_ISO_FORMATS = tuple(
    f"%Y-%m-%d{between}%H:%M{rest}" for between in " T" for rest in (":%S%.f", ":%S%.f%#z", "")
)
# Below this many cells, a loop in Python is quicker than a call to Polars.
_MANY = 200


def date_parts(words: str, order: Order) -> tuple[str, int, int] | None:
    """Return the year as written, the month and the day, or None for no date.

    `words` are in lower case, without accents, and parted by spaces or hyphens.
    `order` settles what 03-04-2020 means.
    """
    parts = [part for part in _PARTS.findall(words) if not _FILLER.fullmatch(part)]
    if len(parts) == 1 and (compact := _COMPACT.fullmatch(parts[0])):
        parts = list(compact.groups())
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        return None
    if len(numbers[0]) == 4:
        year, *rest = numbers
    else:
        *rest, year = numbers
        rest = rest[::-1] if order == "dmy" else rest
    month, day = *months, *map(int, rest)
    if len(year) not in (2, 4) or not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    return year, month, day


def days(cells: pl.Series) -> dict[Order, NDArray[np.float64]]:
    """Return each cell's days since 1970 under each order of day and month, or NaN."""
    iso = _iso_days(cells) if len(cells) > _MANY else np.full(len(cells), np.nan)
    rest = np.isnan(iso).nonzero()[0]
    moments = [_moment(cell) for cell in (cells.gather(rest) if len(rest) < len(iso) else cells)]
    readings = {order: iso.copy() for order in ORDERS}
    for order, values in readings.items():
        values[rest] = [(_midnight(day, order) + time) / DAY for day, time in moments]
    return readings


def minutes(cells: pl.Series) -> NDArray[np.float64]:
    """Return the minutes in each time of day or duration, or NaN."""
    return np.array([_duration(cell) / MINUTE for cell in cells], dtype=np.float64)


def _iso_days(cells: pl.Series) -> NDArray[np.float64]:
    """The quick path of `days`, for many timestamps in the ISO format of the first ones."""
    cells = cells.set(~cells.str.contains(r"^\d{4}-\d\d-\d\d"), "")
    for spelling in _ISO_FORMATS:
        if cells.head(20).str.to_datetime(spelling, strict=False).count():
            moments = cells.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
            return moments.to_physical().to_numpy() / DAY
    return np.full(len(cells), np.nan)


def _moment(cell: str) -> tuple[str, float]:
    """Split a cell into its date and the microseconds from that date's midnight in UTC."""
    text = folded(cell[:80])
    if not (match := _MOMENT.fullmatch(text)):
        return text, 0
    day, *clock, sign, zone_hours, zone_minutes = match.groups()
    offset = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if sign else 0
    return day, _microseconds(*clock) - offset * MINUTE if int(clock[0]) <= 24 else np.nan


@lru_cache(maxsize=2**15)
def _midnight(text: str, order: Order) -> float:
    if _NO_DATE.fullmatch(text):
        return np.nan
    if not (parts := date_parts(anyascii(_SEPARATORS.sub("-", text)), order)):
        return np.nan
    written, month, day = parts
    # Two digits are a year from 1969 to 2068, as in POSIX.
    year = int(written) if len(written) == 4 else 1969 + (int(written) - 69) % 100
    try:
        return (date(year, month, day) - EPOCH).days * DAY
    except ValueError:
        return np.nan


def _duration(cell: str) -> float:
    if not (match := _DURATION.fullmatch(folded(cell[:80]))):
        return np.nan
    whole_days, sign, *clock = match.groups()
    return int(whole_days or 0) * DAY + int(f"{sign}1") * _microseconds(*clock)


def _microseconds(hours: str, minutes: str, seconds: str | None, half: str | None) -> int:
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    rest = round(float(seconds.replace(",", ".")) * 1e9) // 1000 if seconds else 0
    return (60 * hour + int(minutes)) * MINUTE + rest
