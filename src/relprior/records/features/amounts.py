"""Numbers in the spelling by which records are compared."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.records.features.columns import Column, joined, likeliest, most_shared, shared
from relprior.records.features.spelling import squeezed_cells
from relprior.tables import numbers
from relprior.tables.cells import Text
from relprior.tables.quantities import plain_numbers
from relprior.tables.table import quoted

_TINY = 1e-6
"""Below this the scale of amounts is linear, so that it passes through zero."""


def spelled_amounts(columns: Sequence[Column]) -> pl.Series:
    """Return the numbers of all the tables. A cell that is none keeps its letters and digits."""
    options = [_readings(column) for column in columns]
    values = most_shared(options)
    for i, column in enumerate(columns):
        if len(options[i]) > 1 and len(columns) > 1:
            if not shared(values[i], values[:i] + values[i + 1 :]):
                _warn_of_doubt(column)
            break
    # One table may have rounded its numbers.
    places = min(map(_decimal_places, values)) if len(values) > 1 else 0
    text = _spelled(pl.concat(values).round(places) if places >= 2 else pl.concat(values))
    rest = text.is_null().arg_true()
    return text.scatter(rest, squeezed_cells(joined(columns).gather(rest)))


def amount_points(text: pl.Series) -> NDArray[np.float64]:
    """Return points of shape (records, 1), such that two lie |log(a / b)| apart."""
    amounts = text.cast(pl.Float64, strict=False).to_numpy()[:, None]
    amounts = np.where(np.isfinite(amounts), amounts, np.nan)
    return np.sign(amounts) * (np.log(np.abs(amounts) + _TINY) - np.log(_TINY))


def _readings(column: Column) -> list[pl.Series]:
    marks = numbers.MARKS if column.origin.decimal_point else numbers.MARKS[::-1]
    cells = column.cells.set(~column.cells.str.contains(r"\d"), "")  # Here "yes" is not 1.
    if (plain := plain_numbers(Text(cells))) and len(plain.options) == 1:
        return [pl.Series(plain.values, nan_to_null=True)]
    return likeliest([numbers.parse(cells, mark) for mark in marks])


def _spelled(values: pl.Series) -> pl.Series:
    return (values.round_sig_figs(12) + 0.0).cast(pl.String).str.strip_suffix(".0")


def _decimal_places(values: pl.Series) -> int:
    text = _spelled(values.unique())
    text = text.filter(~text.str.contains("e", literal=True))
    return max(
        (text.str.len_bytes() - text.str.find(".", literal=True) - 1).drop_nulls(), default=0
    )


def _warn_of_doubt(column: Column) -> None:
    example = column.cells.filter(column.cells.str.contains("[.,]"))[0]
    warnings.warn(
        f"In {column.origin.mid_sentence}, column {column.name!r}, neither table shows whether "
        f"{quoted(example)} has a decimal mark or a mark of thousands. Spell both tables alike.",
        RelpriorWarning,
        stacklevel=2,
    )
