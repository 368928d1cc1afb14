"""Read a column of numbers, dates or times as floats, and settle what it leaves in doubt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.tables import dates, numbers
from relprior.tables.blanks import MARKERS, are_blank
from relprior.tables.cells import Cells, Text, any_match, as_text
from relprior.tables.inputs import Inputs
from relprior.tables.table import quoted

Quantity = Literal["number", "date", "time"]
Floats = NDArray[np.float64]

TYPED: dict[str, Quantity] = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "time"}
"""What an array holds, by the kind of its dtype."""

_NOT_THOUSANDS = r"^[-+]?(0\d*|\d{4,})?\.|\.(\d{0,2}|\d{4,}|\d*[eE].*)$"
# For each exponent of a float32, the finest decimal grid that is no finer than the floats are.
_GRIDS = 10.0 ** np.clip(np.floor((150 - np.arange(256)) * np.log10(2)), 0, 22)


@dataclass(frozen=True, eq=False)
class Reading:
    """A column's rows under each convention that fits it best, with NaN for blanks and faults.

    A convention is a decimal mark or an order of day and month. None means that none matters.
    """

    kind: Quantity
    cells: Cells
    options: Mapping[Any, Floats]
    # The rows that are neither blank nor of this kind.
    faults: NDArray[np.intp]
    # Whether the first fault would be none under the other convention.
    mixed: bool = False

    @property
    def values(self) -> Floats:
        """The rows under the first convention."""
        return next(iter(self.options.values()))


def read(cells: Cells, kind: Quantity) -> Reading:
    """Return the numbers, the days since 1970 or the minutes in a column."""
    if not isinstance(cells, Text) and TYPED[cells.dtype.kind] == kind:
        values = _floats(cells)
        return Reading(kind, cells, {None: values}, np.isinf(values).nonzero()[0])
    if kind == "number" and isinstance(cells, Text) and (plain := plain_numbers(cells)):
        return plain
    text = as_text(cells)
    options: Mapping[Any, Floats]
    if kind == "number":
        # "No" is 0 among truth values, but a stray word among numbers.
        digits = text.cells.str.contains(r"\d")
        spelled = text.cells.set(~digits, "") if digits.any() else text.cells
        options = {mark: numbers.parse(spelled, mark).to_numpy() for mark in numbers.MARKS}
    else:
        options = dates.days(text.cells) if kind == "date" else {None: dates.minutes(text.cells)}
    return _best(kind, text, options)


def plain_numbers(text: Text) -> Reading | None:
    """The quick path of `read`, for blanks and numbers such as `-1.5`. Return None for others."""
    values = text.cells.cast(pl.Float64, strict=False).to_numpy()
    gaps = (~np.isfinite(values)).nonzero()[0]
    if len(gaps) and not (
        text.cells[int(gaps[0])].lower() in MARKERS and are_blank(text.cells.gather(gaps)).all()
    ):
        return None
    mark = "point" if any_match(text.cells, r"\.") else None
    options = {mark: text.spread(values)}
    if mark and not any_match(text.cells, _NOT_THOUSANDS):
        whole = text.cells.str.replace(".", "", literal=True).cast(pl.Float64, strict=False)
        options["comma"] = text.spread(whole.to_numpy())
    return Reading("number", text, options, gaps[:0])


def check(reading: Reading, inputs: Inputs, column: int) -> None:
    """Refuse a column with a cell that is neither blank nor of its kind."""
    if reading.kind == "number" and isinstance(text := reading.cells, Text):
        name = f"{inputs.origin.source}, column {inputs.names[column]!r}"
        if not len(reading.faults) and any_match(text.cells, r"[^-+.,0-9eE]"):
            numbers.check_currency(text.cells, name)
    if not len(reading.faults):
        return
    row, count = int(reading.faults[0]), len(reading.faults)
    if reading.mixed:
        other = "decimal mark" if reading.kind == "number" else "order of day and month"
        fault = f"but other cells have the other {other}. Use only one."
    else:
        wanted = "finite number" if reading.kind == "number" else reading.kind
        fault = f"which is not a {wanted}. Mend it, or leave the cell empty."
    others = f" The column has {count:,} faulty cells." if count > 1 else ""
    cell = quoted(as_text(reading.cells).at(row))
    raise InputError(f"{inputs.place(row, column)} holds {cell}, {fault}{others}")


def settle(reading: Reading, hints: Iterable[str | None], inputs: Inputs, column: int) -> str:
    """Return the first hint that is one of a doubtful column's conventions."""
    for hint in hints:
        if hint and hint in reading.options:
            return hint
    first, second = reading.options.values()
    row = int(np.argmax(np.abs(first - second) > 0))
    if reading.kind == "date":
        first_day, second_day = (np.datetime64(int(v[row] // 1), "D") for v in (first, second))
        doubt = (
            f"{first_day} with the day first and {second_day} with the month first, and no other "
            "date settles it. Write the dates with the year first, or give them a date type."
        )
    else:
        option = "decimal='{}'" if inputs.file is None else "--decimal {}"
        doubt = (
            f"{first[row]:.15g} with a decimal point and {second[row]:.15g} with a decimal comma. "
            f"Say which with {' or '.join(map(option.format, numbers.MARKS))}."
        )
    cell = quoted(as_text(reading.cells).at(row))
    raise InputError(f"{inputs.place(row, column)} holds {cell}, which is {doubt}")


def _best(kind: Quantity, text: Text, options: Mapping[Any, Floats]) -> Reading:
    filled = ~are_blank(text.cells)
    faulty = {key: np.isnan(values) & filled for key, values in options.items()}
    counts = {key: text.counts[cells].sum() for key, cells in faulty.items()}
    best = [key for key in options if counts[key] == min(counts.values())]
    faults = text.spread(faulty[best[0]]).nonzero()[0]
    mixed = len(faults) > 0 and not all(text.spread(cells)[faults[0]] for cells in faulty.values())
    if len(best) == 2 and np.array_equal(options[best[0]], options[best[1]], equal_nan=True):
        return Reading(kind, text, {None: text.spread(options[best[0]])}, faults)
    return Reading(kind, text, {key: text.spread(options[key]) for key in best}, faults, mixed)


def _floats(cells: NDArray[Any]) -> Floats:
    if (kind := cells.dtype.kind) in "Mm":
        unit = dates.DAY if kind == "M" else dates.MINUTE
        values = cells.astype(f"{kind}8[us]", copy=False).view(np.int64) / unit
        values[np.isnat(cells)] = np.nan
        return values
    if cells.dtype != np.float32:
        return np.ascontiguousarray(cells, dtype=np.float64)
    # Widened as it is, the 0.1 that the user sees would be 0.10000000149.
    cells = np.ascontiguousarray(cells)
    grid = _GRIDS.take((cells.view(np.uint32) >> 23).astype(np.uint8))
    decimals = np.rint(cells * grid) / grid
    return np.where(decimals.astype(np.float32) == cells, decimals, cells)
