"""Dates and times in the spelling by which records are compared."""

import re
from datetime import date, timedelta

from relprior.records.features.text import folded, plain
from relprior.tables.dates import Order, date_parts

_TIME = re.compile(r"[t\s,]+\d{1,2}:\d\d.*")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)[\d:.]*\s*(?:([ap])\.?m)?")
_SERIAL = re.compile(r"(\d{3,5})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def spelled_date(cell: str, order: Order) -> str | None:
    """Return "yy-mm-dd", or None for no date. `order` settles what 03/04/2020 means.

    The century is dropped, so that a year of two digits needs no guess.
    """
    if not (parts := date_parts(plain(_TIME.sub("", folded(cell[:60]))), order)):
        return None
    year, month, day = parts
    return f"{year[-2:]}-{month:02}-{day:02}"


def time_of_day(cell: str) -> str | None:
    """Return "hh-mm", or None if the cell has no time. Spreadsheets often drop the seconds."""
    if not (time := _CLOCK.search(folded(cell[:60]))):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3] == "p") if time[3] else int(time[1])
    return f"{hour:02}-{time[2]}"


def serial_date(cell: str) -> str | None:
    """Return the date that a spreadsheet stores as this count of days."""
    serial = _SERIAL.fullmatch(cell)
    return serial and f"{_SPREADSHEET_EPOCH + timedelta(int(serial[1])):%y-%m-%d}"
