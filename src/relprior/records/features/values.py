"""One spelling for each value of a field, settled with all the tables in view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.amounts import amount_points, spelled_amounts
from relprior.records.features.codes import spelled_codes
from relprior.records.features.columns import Column, joined, present
from relprior.records.features.dates import date_points, spelled_dates
from relprior.records.features.fields import Field
from relprior.records.features.kinds import Kind
from relprior.records.features.placeholders import without_placeholders
from relprior.records.features.places import place_points, spelled_places
from relprior.records.features.spelling import texts
from relprior.records.tables import Tables

_SPELLED = {
    "code": spelled_codes,
    "number": spelled_amounts,
    "date": spelled_dates,
    "place": spelled_places,
}
_POINTS = {"number": amount_points, "date": date_points, "place": place_points}


class Values(NamedTuple):
    """One field, with the records of all the sides one after the other."""

    text: pl.Series
    """The canonical spelling, "" where blank or a placeholder."""
    points: NDArray[np.float64] | None = None
    """Of shape (records, d), and NaN where blank or not of the field's kind, as 31 February is.

    The distance of two is in days for a date, in metres for a place, and |log(a / b)| for a number.
    """


def read_values(tables: Tables, fields: Sequence[Field]) -> list[Values]:
    """Return the values of each field."""
    kinds = [field.kind for field in fields]
    spelled = [canonical(field.kind, field.columns(tables)) for field in fields]
    return [
        Values(text, _POINTS[kind](text) if kind in _POINTS else None)
        for kind, text in zip(kinds, without_placeholders(spelled, kinds), strict=True)
    ]


def canonical(kind: Kind, columns: Sequence[Column]) -> pl.Series:
    """Return the values of all the tables, one after the other, with "" where there is none."""
    if kind not in _SPELLED:
        return texts(joined(columns))
    text = _SPELLED[kind](present(columns))
    if len(present(columns)) == len(columns):
        return text
    has = np.repeat([bool(each.name) for each in columns], [len(each.cells) for each in columns])
    return pl.repeat("", len(has), eager=True).scatter(np.flatnonzero(has), text)
