"""What kind of values a field holds.

`tables` says what is a number, a date or a blank. Linking adds the kinds that only matter to it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, get_args

import numpy as np
import polars as pl

from relprior.errors import InputError
from relprior.records.features.amounts import amount_points, spelled_amounts
from relprior.records.features.columns import Column, mostly
from relprior.records.features.dates import are_dates, date_points, spelled_dates
from relprior.records.features.names import are_names
from relprior.records.features.places import are_places, spelled_places
from relprior.records.features.spelling import plain_cells
from relprior.tables.blanks import are_blank
from relprior.tables.cells import Text
from relprior.tables.kinds import as_quantity
from relprior.tables.selection import is_id
from relprior.tables.table import quoted

Kind = Literal["text", "name", "code", "number", "date", "place"]
KINDS: tuple[Kind, ...] = get_args(Kind)

CODE_NAME = re.compile(
    r"(?i)phone|mobile|zip|postal|code|(?<![a-z])(fax|tel|plz|isbn|sku|ssn)(?![a-z])"
)

_READERS: dict[Kind, tuple[Callable[[Column], object], str]] = {
    "number": (lambda column: np.isfinite(amount_points(spelled_amounts([column]))).any(), "12.5"),
    "date": (lambda column: np.isfinite(date_points(spelled_dates([column]))).any(), "1988-08-07"),
    "place": (
        lambda column: (spelled_places([column]) != "").any(),
        "'51.5, -0.12', or as a latitude and a longitude in two columns that both have this kind",
    ),
}
_SAMPLE = 500
_CODE = r"^(?:(?:[^ ]*\d[^ ]*|[^ ]{1,3})(?: |$))+$"


def checked_kinds(kinds: object) -> dict[str, Kind]:
    """Return the kinds that a user gave, by the name of a column."""
    if kinds is None:
        return {}
    if not isinstance(kinds, Mapping) or not all(isinstance(name, str) for name in kinds):
        raise InputError(
            f"kinds must map columns to kinds, as in {{'price': 'number'}}, but it is {kinds!r}."
        )
    for name, kind in kinds.items():
        if kind not in KINDS:
            raise InputError(
                f"{name!r} is given the kind {kind!r}. Choose one of {', '.join(KINDS)}."
            )
    return dict(kinds)


def infer_kind(columns: Sequence[Column]) -> Kind:
    """Return the kind that fits the field in all the tables."""
    samples = [each for column in columns if len(each := sample(column.cells))]
    names = [column.name for column in columns]
    if not samples:
        return "text"
    if not any(CODE_NAME.search(name) or is_id(name) for name in names):
        if are_dates(names, samples):
            return "date"
        if _are_amounts(samples):
            return "number"
    if all(are_places(each, named=False) for each in samples):
        return "place"
    if all(map(_are_codes, samples)):
        return "code"
    return "name" if are_names(names, samples) else "text"


def require_kind(kind: Kind, columns: Sequence[Column]) -> None:
    """Refuse a kind that a user gave, if no cell of some table is of it."""
    for column in columns:
        if kind in _READERS and len(cells := sample(column.cells)):
            holds_one, example = _READERS[kind]
            if not holds_one(column._replace(cells=cells)):
                raise InputError(
                    f"In {column.origin.mid_sentence}, column {column.name!r} is given the kind "
                    f"{kind}, but it holds cells such as {quoted(cells[0])}. A {kind} is written "
                    f"as in {example}. Choose another kind, or leave it to be inferred."
                )


def sample(cells: pl.Series) -> pl.Series:
    """Return some filled cells, the same ones in any order of the rows and any letter case.

    They are distinct, so that a placeholder counts once, however many rows hold it.
    """
    cells = cells.alias("").str.to_lowercase().unique()
    cells = cells.filter(cells.str.contains(r"[\p{L}\p{N}]") & ~pl.Series(are_blank(cells)))
    return cells.sort().gather_every(len(cells) // _SAMPLE + 1)


def _are_amounts(samples: Sequence[pl.Series]) -> bool:
    """Tell amounts from codes that have many digits and one length."""
    fixed = []
    for cells in samples:
        digits = cells.str.contains(r"\d")
        reading = as_quantity(Text(cells.filter(digits))) if mostly(digits) else None
        if not reading or reading.kind != "number" or cells.str.contains(r"^\+?\d{13,}$").any():
            return False
        lengths = cells.filter(digits).str.extract(r"^\+?(\d{5,})(\.0)?$").str.len_chars()
        fixed.append(mostly(lengths.is_not_null()) and lengths.drop_nulls().n_unique() <= 2)
    return not all(fixed)


def _are_codes(cells: pl.Series) -> bool:
    text = plain_cells(cells)
    return mostly(
        (text.str.len_chars() <= 40) & text.str.contains(r"\d") & text.str.contains(_CODE)
    )
