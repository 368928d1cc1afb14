"""A column's values between the user's terms and the units of V."""

import datetime
import math
from fractions import Fraction
from itertools import count, islice
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from relprior.errors import InputError
from relprior.proof.domain.span import Span, decimal
from relprior.tables import dates
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES, Column
from relprior.tables.table import folded

MICROSECONDS = {"date": dates.DAY, "time": dates.MINUTE}
_WANTED = {
    "number": "a finite number",
    "date": "a date with the year first, such as 2024-01-31",
    "time": "a time such as 09:30",
}


def is_blank(value: Any) -> bool:
    """Whether a value that the user gave stands for a blank."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "NaT", "<NA>"))


def quantity(column: Column, value: Any) -> Fraction:
    """Return a number, a date or a time exactly, in the units of V."""
    if column.kind == "number" and isinstance(value, Integral | np.bool_ | Fraction):
        exact = value if isinstance(value, Fraction) else Fraction(int(value))
        if abs(exact) < 1e308:
            return exact
    elif math.isfinite(number := _number(column, str(value).strip())):
        if unit := MICROSECONDS.get(column.kind):
            return Fraction(round(Fraction(number) * unit), unit)
        return decimal(number)
    raise InputError(
        f"The domain of {column.name!r} holds {value!r}, which is not {_WANTED[column.kind]}."
    )


def key(column: Column, value: Any) -> str | None:
    """Return the spelling by which a category is compared, or None for a blank."""
    return None if is_blank(value) else column.key(str(value))


def user_value(encoder: Encoder, index: int, span: Span, number: float) -> Any:
    """Return an entry of V as a table would hold it. A blank is None."""
    column = encoder.columns[index]
    if math.isnan(number):
        return None
    if column.kind == "date":
        moment = np.datetime64(round(Fraction(number) * dates.DAY), "us")
        whole_days = span.step is not None and span.step % 1 == 0 == number % 1
        value = moment.astype("M8[D]" if whole_days else "M8[us]").item()
        return value if isinstance(value, datetime.date) else moment  # Python's years end at 9999.
    if column.kind == "number" and abs(number) >= 1e15:  # Such digits would be taken for a code.
        return float(number)
    if column.kind in QUANTITIES:
        return encoder.value(index, number)
    if number >= len(encoder.vocabulary):
        return _made_up(encoder, int(number) - len(encoder.vocabulary))
    wanted = encoder.vocabulary[int(number)]
    cells = (cell for other in (column, *encoder.columns) for cell in other.values)
    cell = next((cell for cell in cells if column.key(cell) == wanted), wanted)
    return {"true": True, "false": False}.get(folded(cell), cell)


def _made_up(encoder: Encoder, place: int) -> str:
    spellings = (f"unseen {number}" for number in count(1))
    return next(islice((s for s in spellings if s not in encoder.vocabulary), place, None))


def _number(column: Column, text: str) -> float:
    """Read text as the column's kind, or return NaN."""
    if column.kind == "time":
        return float(dates.minutes(pl.Series([text]))[0])
    if column.kind == "date":
        day_first, month_first = (days[0] for days in dates.days(pl.Series([text])).values())
        return float(day_first) if day_first == month_first else math.nan
    try:
        return float(text)
    except ValueError:
        return math.nan
