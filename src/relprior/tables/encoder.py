"""Turn any table into one array of floats, and later tables in the same way."""

import datetime
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import polars as pl

from relprior.errors import InputError
from relprior.tables import categories, kinds, quantities
from relprior.tables.cells import FEW, Text, any_match, as_text
from relprior.tables.dates import ORDERS
from relprior.tables.families import relatives
from relprior.tables.inputs import Inputs, as_inputs
from relprior.tables.kinds import QUANTITIES, Column, Kind
from relprior.tables.limits import MAX_CELLS, MAX_ROWS
from relprior.tables.numbers import MARKS, Mark
from relprior.tables.quantities import Floats, Reading
from relprior.tables.table import folded

MAX_COLUMNS = 1000

_Keyed = dict[int, tuple[Text, pl.Series]]


@dataclass(frozen=True)
class Encoder:
    """Reads tables as V, a C-contiguous float64 array of shape (columns, rows).

    A blank is NaN, a date is days since 1970 (in UTC, if it has a zone), and a time is minutes.
    Categories, codes and text are whole numbers, equal across columns where the values are.
    The code of `vocabulary[i]` is i. Any other value has a higher one, valid within one V.
    """

    columns: tuple[Column, ...]
    vocabulary: tuple[str, ...]

    @classmethod
    def fit(cls, X: Any, *, decimal: Mark | None = None) -> tuple["Encoder", Floats]:
        """Decide what each column of a frame, array or `Table` is. Return the encoder and V."""
        inputs = as_inputs(X)
        check_table(inputs)
        V = np.empty((len(inputs.names), inputs.rows))
        writer = _Writer(inputs, V, decimal)
        columns: list[Column] = []
        keyed: _Keyed = {}
        for i, name in enumerate(inputs.names):
            cells = inputs.cells(i)
            if reading := kinds.as_quantity(cells):
                writer.write(i, i, reading)
                column = kinds.quantity_column(name, reading)
            else:
                text = as_text(cells)
                column, keys = kinds.coded_column(name, text)
                keyed[i] = text, keys
            columns.append(column)
        for i, convention in writer.settle().items():
            columns[i] = replace(columns[i], convention=convention)
        _join_families(columns, keyed, V)
        vocabulary = {column.key(value) or "" for column in columns for value in column.values}
        encoder = cls(tuple(columns), tuple(sorted(vocabulary)))
        encoder._write_codes(keyed, V)
        return encoder, V

    def encode(self, X: Any, needed: Sequence[int], *, decimal: Mark | None = None) -> Floats:
        """Return V for new rows. Columns that are not `needed` may be absent, and are NaN."""
        inputs = as_inputs(X)
        found = inputs.find([column.name for column in self.columns], needed)
        V = np.empty((len(self.columns), inputs.rows))
        V[sorted(set(range(len(V))) - set(needed))] = np.nan
        writer = _Writer(inputs, V, decimal)
        keyed: _Keyed = {}
        for i, source in zip(needed, found, strict=True):
            column, cells = self.columns[i], inputs.cells(source)
            if column.kind in QUANTITIES:
                writer.write(i, source, quantities.read(cells, column.kind), column.convention)
            else:
                text = as_text(cells)
                keyed[i] = text, column.keys(text.cells)
        writer.settle()
        self._write_codes(keyed, V)
        return V

    def value(self, column: int, number: float) -> Any:
        """Return an entry of V in the table's terms. A blank or a fresh code gives None."""
        kind, number = self.columns[column].kind, float(number)
        if math.isnan(number):
            return None
        if kind == "number":
            return int(number) if number.is_integer() else number
        if kind in QUANTITIES:
            return _date(number) if kind == "date" else _time(number)
        if not 0 <= number < len(self.vocabulary):
            return None
        key = self.vocabulary[int(number)]
        # Another column may have seen a value that this one has not.
        among = (self.columns[column], *self.columns)
        cell = next((v for other in among for v in other.values if other.key(v) == key), key)
        return {"true": True, "false": False}.get(folded(cell), cell)

    def describe(self) -> dict[str, Any]:
        """Return the encoder as JSON data."""
        columns = [
            asdict(column) | {"values": list(column.values), "answers": list(column.answers)}
            for column in self.columns
        ]
        return {"columns": columns, "vocabulary": list(self.vocabulary)}

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Encoder":
        """Undo `describe`. Nonsense raises ValueError, KeyError or TypeError."""
        columns = tuple(map(_described_column, description["columns"]))
        vocabulary = _strings(description["vocabulary"])
        if not 0 < len(columns) <= MAX_COLUMNS:
            raise ValueError(f"an encoder has 1 to {MAX_COLUMNS:,} columns, not {len(columns):,}")
        if list(vocabulary) != sorted(set(vocabulary)):
            raise ValueError("the vocabulary is not sorted, or repeats a value")
        return cls(columns, vocabulary)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {key: code for code, key in enumerate(self.vocabulary)}

    def _write_codes(self, keyed: _Keyed, V: Floats) -> None:
        codes = categories.codes([keys for _, keys in keyed.values()], self._codes)
        for (i, (text, _)), values in zip(keyed.items(), codes, strict=True):
            V[i] = text.spread(values)


class _Writer:
    """Writes quantities into V. A column in doubt waits until the others have had their say."""

    def __init__(self, inputs: Inputs, V: Floats, decimal: Mark | None) -> None:
        if decimal not in (None, *MARKS):
            raise InputError(f"decimal must be 'point', 'comma' or None, but it is {decimal!r}.")
        self.inputs, self.V, self.decimal = inputs, V, decimal
        self.conventions: dict[int, str] = {}
        self.doubtful: list[tuple[int, int, Reading, str | None]] = []

    def write(self, i: int, source: int, reading: Reading, stored: str | None = None) -> None:
        quantities.check(reading, self.inputs, source)
        self.V[i] = reading.values
        if len(reading.options) > 1:
            self.doubtful.append((i, source, reading, stored))
        elif convention := next(iter(reading.options)):
            self.conventions[i] = convention

    def settle(self) -> dict[int, str]:
        """Write the columns in doubt, and return the convention of each column that has one."""
        seen = set(self.conventions.values())
        for i, source, reading, stored in self.doubtful:
            others = seen & set(reading.options)
            by_format = None
            if self.inputs.origin.decimal_point and reading.kind == "number":
                by_format = None if any_match(as_text(reading.cells).cells, ",") else "point"
            # Text in a frame says nothing of the file that it came from.
            last = (stored, by_format) if self.inputs.file is None else (by_format, stored)
            hints = (self.decimal, others.pop() if len(others) == 1 else None, *last)
            self.conventions[i] = quantities.settle(reading, hints, self.inputs, source)
            self.V[i] = reading.options[self.conventions[i]]
        return self.conventions


def check_table(inputs: Inputs) -> None:
    """Refuse a table that is empty or too large, or has different columns of one name."""
    source, shape = inputs.origin.source, (inputs.rows, len(inputs.names))
    if len(inputs.names) > MAX_COLUMNS:
        raise InputError(
            f"{source} has {len(inputs.names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave some out."
        )
    if inputs.rows > MAX_ROWS or math.prod(shape) > MAX_CELLS:
        raise InputError(
            f"{source} has {shape[0]:,} rows of {shape[1]:,} columns, and the limits are "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Fit on a sample of the rows."
        )
    if 0 in shape:
        lacking = "feature(s)" if inputs.rows else "sample(s)"
        raise InputError(
            f"{source} has 0 {lacking} (shape={shape}) while a minimum of 1 is required."
        )
    namesakes = defaultdict(list)
    for i, name in enumerate(inputs.names):
        namesakes[name].append(i)
    for name, columns in namesakes.items():
        if name:
            inputs.only(columns)


def _join_families(columns: list[Column], keyed: _Keyed, V: Floats) -> None:
    """Make codes of whole numbers that another column holds as codes, so that they compare."""
    numbers = [i for i, column in enumerate(columns) if column.kind == "number"]
    for i, j in relatives(V, numbers, {j: text for j, (text, _) in keyed.items()}).items():
        text = as_text(V[i])
        column, keys = kinds.coded_column(columns[i].name, text, columns[j].width)
        columns[i], keyed[i] = replace(column, is_id=columns[i].is_id), (text, keys)


def _date(days: float) -> datetime.date:
    # Days in a float are good to about a microsecond, so the last digits would be noise.
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=round(days * 864e5))
    return moment.date() if days.is_integer() else moment


def _time(minutes: float) -> datetime.time | datetime.timedelta:
    duration = datetime.timedelta(minutes=minutes)
    return duration if duration.days else (datetime.datetime.min + duration).time()


def _described_column(fields: Mapping[str, Any]) -> Column:
    lists = {name: _strings(fields[name]) for name in ("values", "answers")}
    column = Column(**{**fields, **lists})
    types = [type(field) for field in (column.name, column.is_id, column.boolean, column.width)]
    if (
        types != [str, bool, bool, int]
        or column.kind not in get_args(Kind)
        or column.convention not in (None, *MARKS, *ORDERS)
        or not 0 <= column.width <= FEW
    ):
        raise ValueError(f"the column {column.name!r} is not described correctly")
    return column


def _strings(values: Any) -> tuple[str, ...]:
    if not (isinstance(values, list) and all(isinstance(value, str) for value in values)):
        raise TypeError("expected a list of strings")
    return tuple(values)
