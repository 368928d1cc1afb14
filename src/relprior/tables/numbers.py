"""Parse columns of text as numbers, however a locale or a spreadsheet spells them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, PairingError
from relprior.tables.table import Table, quoted

Mark = Literal["point", "comma"]
MARKS: tuple[Mark, ...] = ("point", "comma")

# The truth values of spreadsheets in their commonest languages.
TRUE = "true|yes|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|prawda|истина"
FALSE = "false|no|falsch|faux|falso|onwaar|falskt|fałsz|ложь"
_CURRENCY = r"(?:us|r|a|c)?\p{Sc}|usd|eur|gbp|chf|kr\.?|zł"
_SIGNS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def to_numbers(
    table: Table, columns: Sequence[int], decimal: Mark | None = None
) -> NDArray[np.float64]:
    """Return the values in `columns`, with shape (rows, columns).

    A column's own cells settle its decimal mark if they can. If they all look like `1,234`,
    then `decimal` does, or else the other columns, or else the format of the file.
    """
    readings = [_readings(table, column) for column in columns]
    marks = {mark for reading in readings if len(reading) == 1 for mark in reading}
    if decimal is None and len(marks) == 1:
        decimal = marks.pop()
    values = np.empty((len(table), len(columns)))
    for i, (column, reading) in enumerate(zip(columns, readings, strict=True)):
        values[:, i] = _settled(table, column, reading, decimal).to_numpy()
    return values


def holds_numbers(cells: pl.Series) -> bool:
    """Say whether a column is one of numbers, if perhaps with some faulty cells."""
    sample = cells.filter(cells != "").head(1000)
    if 2 * sample.cast(pl.Float64, strict=False).is_finite().sum() > len(sample):
        return True
    return any(2 * parse(sample, mark).count() > len(sample) for mark in _SIGNS)


def _readings(table: Table, column: int) -> dict[Mark, pl.Series]:
    """Return the column's values under each decimal mark that makes numbers of all its cells."""
    cells = table.columns[column]
    if plain := _plain_readings(cells):
        return plain
    readings = {mark: parse(cells, mark) for mark in _SIGNS}
    whole = {mark: values for mark, values in readings.items() if not values.has_nulls()}
    if not whole:
        raise _bad_cell(table, column, readings)
    check_currency(cells, f"{table.origin.source}, column {table.names[column]!r}")
    return whole


def check_currency(cells: pl.Series, column: str) -> None:
    """Refuse amounts in several currencies. `column` is their place, for the message."""
    currencies = cells.str.to_lowercase().str.extract(f"({_CURRENCY})").drop_nulls()
    if currencies.n_unique() > 1:
        raise InputError(
            f"{column} mixes the currencies "
            f"{' and '.join(currencies.unique(maintain_order=True))}. Convert them to one."
        )


def _plain_readings(cells: pl.Series) -> dict[Mark, pl.Series]:
    """The quick path of `_readings`, for plain numbers such as `-1.5`. Return {} for any others."""
    marks = [mark for mark, (sign, _) in _SIGNS.items() if cells.str.contains(f"[{sign}]").any()]
    if len(marks) > 1:
        return {}
    text = cells.str.replace(",", ".", literal=True) if "comma" in marks else cells
    values = text.cast(pl.Float64, strict=False)
    could_be_thousands = marks and not text.str.contains(r"^-?0?\.|\.(\d{0,2}|\d{4,})$").any()
    if could_be_thousands or not values.is_finite().fill_null(False).all():
        return {}
    return dict.fromkeys(marks or _SIGNS, values)


def _settled(
    table: Table, column: int, readings: dict[Mark, pl.Series], decimal: Mark | None
) -> pl.Series:
    if len(readings) == 1:
        return next(iter(readings.values()))
    point, comma = readings["point"], readings["comma"]
    differing = (point != comma).arg_true()
    if len(differing) == 0:
        return point
    if decimal:
        return readings[decimal]
    cells, row = table.columns[column], differing[0]
    if table.origin.decimal_point and not cells.str.contains(",").any():
        return point
    raise InputError(
        f"{table.place(row, column)} holds {quoted(cells[row])}, which is {point[row]:.15g} with "
        f"a decimal point and {comma[row]:.15g} with a decimal comma. "
        "Say which with --decimal point or --decimal comma."
    )


def _bad_cell(table: Table, column: int, readings: dict[Mark, pl.Series]) -> InputError:
    faulty = min(readings.values(), key=pl.Series.null_count).is_null().arg_true()
    row = faulty[0]
    cell = table.columns[column][row]
    place = table.place(row, column)
    others = f" The column has {len(faulty):,} faulty cells." if len(faulty) > 1 else ""
    if not cell:
        fix = f"Fill it in with a number, or delete the row.{others}"
        return PairingError(f"{place} is empty.", fix)
    holds = f"{place} holds {quoted(cell)}"
    if any(values[row] is not None for values in readings.values()):
        return InputError(
            f"{holds}, but other cells have the other decimal mark. Use only one.{others}"
        )
    fix = f"Mend it, or delete the row.{others}"
    return PairingError(f"{holds}, which is not a finite number.", fix)


def parse(cells: pl.Series, mark: Mark) -> pl.Series:
    """Return each cell's value under a decimal mark, or null where it has none."""
    point, grouping = _SIGNS[mark]
    # Thousands are in threes, or in India in twos before the last three.
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+"
    if mark == "point":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"
    text = pl.col("text")
    tidied = (
        # Normalising makes full-width digits plain, and would make 102 of 10².
        text.str.replace_all(r"\p{No}", "?")
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace(f"^(?:{TRUE})$", "1")
        .str.replace(f"^(?:{FALSE})$", "0")
        # Two ways to keep a number as text in a spreadsheet: '12 and ="12".
        .str.replace(r"""^'(.*)$|^="(.*)"$""", "${1}${2}")
        .str.replace_all("[−–‐]", "-")
        .str.replace(rf"^([-+(]?) ?(?:{_CURRENCY}) ?| ?(?:{_CURRENCY})(\)?)$", "${1}${2}")
        .str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")
    )
    is_number = text.str.contains(rf"^[-+]?(?:{whole})(?:[{point}]\d*)?(?:e[-+]?\d+| ?%)?$")
    digits = text.str.replace_all(f"[{grouping} '’]", "").str.replace(",", ".", literal=True)
    value = digits.str.replace("%", "e-2", literal=True).cast(pl.Float64, strict=False)
    distinct = cells.unique()
    values = (
        distinct.to_frame("text")
        .select(tidied)
        .select(pl.when(is_number).then(value))
        .select(pl.when(text.is_finite()).then(text))
        .to_series()
    )
    return cells.replace_strict(distinct, values, return_dtype=pl.Float64) if len(cells) else values
