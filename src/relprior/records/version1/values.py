"""One spelling for each value of a field, settled with both tables in view."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import product

import polars as pl

from relprior.errors import RelpriorWarning
from relprior.records.features.columns import Column, joined, likeliest, mapped
from relprior.records.features.kinds import Kind
from relprior.records.features.text import plain
from relprior.records.version1.dates import serial_date, spelled_date, time_of_day
from relprior.tables import numbers
from relprior.tables.dates import Order
from relprior.tables.table import quoted

GAPS = ("na", "null", "none", "nan", "unknown")
"""Words that stand for no value, unless they are somebody's name."""

_FEWEST_RESTORED = 3


def canonical(kind: Kind, columns: Sequence[Column]) -> pl.Series:
    """Return the values of both tables, one after the other, with "" where there is none."""
    return {"text": _texts, "code": _codes, "number": _numbers, "date": _dates}[kind](columns)


def _texts(columns: Sequence[Column]) -> pl.Series:
    return mapped(joined(columns), plain)


def _codes(columns: Sequence[Column]) -> pl.Series:
    cells = pl.concat(list(map(_with_lost_zeros, columns, columns[::-1])))
    # pandas adds ".0" to every code in a column that has a gap.
    codes = _squeezed(cells.str.replace(r"^(\d+)\.0$", "$1"))
    abroad = cells.str.contains(r"^[(']?\+\d")
    national = set(codes.filter(~abroad))

    def as_at_home(number: str) -> str:
        """Drop a telephone number's country code, if the number also occurs without it."""
        forms = (trunk + number[length:] for length in range(4) for trunk in ("", "0"))
        return next((form for form in forms if len(form) > 6 and form in national), number)

    return codes.scatter(abroad.arg_true(), mapped(codes.filter(abroad), as_at_home))


def _numbers(columns: Sequence[Column]) -> pl.Series:
    options = []
    for column in columns:
        marks = numbers.MARKS if column.origin.decimal_point else numbers.MARKS[::-1]
        options.append(likeliest([_parsed(column.cells, mark) for mark in marks]))
    values = _most_shared(options)
    doubtful = [column for column, found in zip(columns, options, strict=True) if len(found) > 1]
    if doubtful and not _shared(values):
        _warn_of_doubt(doubtful[0])
    # One table may have rounded its numbers, as coordinates often are.
    places = min(map(_decimal_places, values))
    rounded = pl.concat(values).round(places) if places >= 2 else pl.concat(values)
    return _spelled(rounded).fill_null(_squeezed(joined(columns)))


def _dates(columns: Sequence[Column]) -> pl.Series:
    def read(order: Order, cell: str) -> str | None:
        return spelled_date(cell, order) or serial_date(cell)

    options = [
        likeliest([mapped(column.cells, partial(read, order)) for order in ("dmy", "mdy")])
        for column in columns
    ]
    dates = pl.concat(_most_shared(options))
    times = [mapped(column.cells, time_of_day) for column in columns]
    if all(each.drop_nulls().n_unique() > 1 for each in times):
        dates += ("-" + pl.concat(times)).fill_null("")
    return dates.fill_null("")


def _parsed(cells: pl.Series, mark: numbers.Mark) -> pl.Series:
    """Return each cell's value, or null. Unlike in a table of numbers, "yes" is not 1."""
    return numbers.parse(cells.set(~cells.str.contains(r"\d"), ""), mark)


def _squeezed(cells: pl.Series) -> pl.Series:
    codes = mapped(cells, plain).str.replace_all("[ -]", "")
    return codes.set(codes.is_in(GAPS), "")


def _spelled(values: pl.Series) -> pl.Series:
    return (values.round_sig_figs(12) + 0.0).cast(pl.String).str.strip_suffix(".0")


def _decimal_places(values: pl.Series) -> int:
    return max(_spelled(values).str.extract(r"\.(\d+)$").str.len_chars().drop_nulls(), default=0)


def _most_shared(options: Sequence[list[pl.Series]]) -> Sequence[pl.Series]:
    """Choose a reading of each table. Where 1,234 could mean two things, the other shows which."""
    return max(product(*options), key=_shared)


def _shared(readings: Sequence[pl.Series]) -> int:
    return len(set(readings[0].drop_nulls().unique()) & set(readings[-1].unique()))


def _with_lost_zeros(column: Column, other: Column) -> pl.Series:
    """Give back the leading zeros that a spreadsheet dropped, if the other table shows them."""
    led = other.cells.filter(other.cells.str.contains(r"^0[0-9]+$"))
    if led.is_empty() or column.cells.str.contains("^0[0-9]").any():
        return column.cells
    digits = column.cells.str.extract(r"^([0-9]+)(?:\.0)?$")
    padded = digits.str.zfill(led.str.len_chars().mode().sort()[-1])
    if len(set(padded) & set(led)) < _FEWEST_RESTORED:
        return column.cells
    warnings.warn(
        f"In {column.origin.mid_sentence}, column {column.name!r} seems to have lost its "
        "leading zeros. "
        "It is compared as if it had them.",
        RelpriorWarning,
        stacklevel=2,
    )
    return padded.fill_null(column.cells)


def _warn_of_doubt(column: Column) -> None:
    example = column.cells.filter(column.cells.str.contains("[.,]"))[0]
    warnings.warn(
        f"In {column.origin.mid_sentence}, column {column.name!r}, neither table shows whether "
        f"{quoted(example)} has a decimal mark or a mark of thousands. Spell both tables alike.",
        RelpriorWarning,
        stacklevel=2,
    )
