"""The timestamps of web servers and of syslog, which tables do not otherwise read as dates."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.tables.blanks import are_blank

_DAY = 86_400_000_000  # In microseconds.
# A syslog stamp names no year. It is put in a leap year, which has every day.
_YEAR, _DAYS = "2000 ", 366
_FORMATS = (
    ("", "%d/%b/%Y:%H:%M:%S%.f %z"),
    ("", "%d/%b/%Y:%H:%M:%S%.f"),
    (_YEAR, "%Y %b %d %H:%M:%S%.f"),
)


def log_days(cells: pl.Series) -> tuple[NDArray[np.float64], bool] | None:
    """Read stamps such as `[10/Oct/2000:13:55:36 -0700]` or `Oct  9 22:14:15`, or return None.

    Return days, with NaN for blanks, and whether stamps without a year were taken to pass New Year.
    They are if more than half a year would otherwise go by without an event.
    """
    for year, spelling in _FORMATS:
        if not _parsed(cells.filter(cells != "").head(20), year, spelling).count():
            continue
        days = _parsed(cells, year, spelling).to_physical().to_numpy() / _DAY
        if not are_blank(cells.filter(np.isnan(days))).all():
            continue
        moments = np.sort(days[~np.isnan(days)])
        before_gap = moments[:-1][np.diff(moments) > _DAYS / 2]
        if year and len(before_gap):
            return days + _DAYS * (days <= before_gap[0]), True
        return days, False
    return None


def _parsed(cells: pl.Series, year: str, spelling: str) -> pl.Series:
    stamps = year + cells.str.strip_chars("[] ").str.replace_all(" +", " ")
    return stamps.str.to_datetime(spelling, time_unit="us", strict=False)
