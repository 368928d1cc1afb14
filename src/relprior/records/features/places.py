"""Places: a latitude and a longitude, in two columns or in one cell."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.columns import Column, joined, mostly
from relprior.tables.table import folded

Axis = Literal["latitude", "longitude"]

_EARTH_RADIUS = 6_371_000
"""In metres."""

_AXES: dict[Axis, re.Pattern[str]] = {
    "latitude": re.compile(r"latitud(?:ine|e)?|breitengrad|(?<![a-z])(?:lat|breite)(?![a-z])"),
    "longitude": re.compile(
        r"longitud(?:ine|e)?|längengrad|(?<![a-z])(?:long?|lng|länge)(?![a-z])"
    ),
}
_DEGREES = r"[-+]?[0-9]{1,3}(?:[.,][0-9]+)?(?:e-[0-9]+)?"
_PAIR = rf"^[(\[]?({_DEGREES})°? ?([ns])?(?:[,;/]? +|[;/])({_DEGREES})°? ?([ew])?[)\]]?$"
_DECIMALS = 5  # About a metre.


def axis_of(name: str) -> tuple[Axis, str] | None:
    """Return the axis that a column is named for, and the rest of its name, as in pickup_lat."""
    words = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    found = [(axis, each.sub("", words)) for axis, each in _AXES.items() if each.search(words)]
    return found[0] if len(found) == 1 else None


def are_places(sample: pl.Series, named: bool) -> bool:
    """Say whether cells are places. Unless they are named so, they need the digits of one."""
    sample = sample.filter(~sample.str.contains(r"^[0., ]*$"))
    precise = sample.str.count_matches(r"[.,]\d{3}") >= 2
    return mostly(_degrees(sample)["latitude"].is_not_null() & (precise | named))


def spelled_places(columns: Sequence[Column]) -> pl.Series:
    """Return "latitude longitude" for the records of all the tables, or "" for no place."""
    degrees = _degrees(joined(columns)).select(pl.all().round(_DECIMALS) + 0.0)
    return degrees.select(pl.concat_str(pl.all(), separator=" ")).to_series().fill_null("")


def place_points(text: pl.Series) -> NDArray[np.float64]:
    """Return the metres from the centre of the earth, with shape (records, 3)."""
    degrees = text.str.split_exact(" ", 1).struct.unnest().cast(pl.Float64, strict=False)
    north, east = np.radians(degrees.to_numpy()).T
    around = np.cos(north)
    points = [around * np.cos(east), around * np.sin(east), np.sin(north)]
    return _EARTH_RADIUS * np.column_stack(points)


def _degrees(cells: pl.Series) -> pl.DataFrame:
    """Return each cell's latitude and longitude. 0, 0 is at sea, and stands for no place."""
    text = cells.str.to_lowercase().str.replace_all("−", "-", literal=True)
    text = text.str.replace(r"^point ?\((\S+) (\S+)\)$", "$2 $1")
    text = text.str.replace(r"(\.\d+°? ?[ns]?),", "$1 ")

    def signed(number: str, side: str) -> pl.Expr:
        value = pl.col(number).str.replace(",", ".", literal=True).cast(pl.Float64)
        return pl.when(pl.col(side).is_in(["s", "w"])).then(-value.abs()).otherwise(value)

    parts = text.str.extract_groups(_PAIR).struct.unnest()
    north, east = pl.col("north"), pl.col("east")
    real = (north.abs() <= 90) & east.is_between(-180, 360) & ((north != 0) | (east != 0))
    return parts.select(north=signed("1", "2"), east=signed("3", "4")).select(
        latitude=pl.when(real).then(north),
        longitude=pl.when(real).then(east - 360 * (east > 180)),
    )
