"""A field's cells in one table, and the choice among the ways to read them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl

from relprior.tables.table import Origin

MOST = 0.8
"""The share of a column that makes its kind. Tables to link are dirtier than tables to fit."""


class Column(NamedTuple):
    """A field's cells in one table. If the table lacks it, they are blank and have no name."""

    name: str
    cells: pl.Series
    origin: Origin


def present(columns: Sequence[Column]) -> list[Column]:
    """Return the columns of the tables that have the field."""
    return [column for column in columns if column.name]


def joined(columns: Sequence[Column]) -> pl.Series:
    """Return the cells of all the tables, one after the other."""
    return pl.concat([column.cells.alias("") for column in columns], rechunk=True)


def mostly(truths: pl.Series) -> bool:
    return bool(truths.sum() >= MOST * len(truths) > 0)


def mapped(cells: pl.Series, spell: Callable[[str], str | None]) -> pl.Series:
    """Apply a function once to each distinct cell."""
    distinct = cells.unique()
    spellings = pl.Series([spell(cell) for cell in distinct.to_list()], dtype=pl.String)
    return cells.replace_strict(distinct, spellings, return_dtype=pl.String).cast(pl.String)


def likeliest(readings: Sequence[pl.Series]) -> list[pl.Series]:
    """Keep the readings of a column that make sense of the most cells. Others fill their gaps."""
    most = max(reading.count() for reading in readings)
    kept: list[pl.Series] = []
    for reading in readings:
        if reading.count() == most:
            filled = pl.select(pl.coalesce(reading, *readings)).to_series().alias("")
            if not any(map(filled.equals, kept)):
                kept.append(filled)
    return kept


def most_shared(options: Sequence[list[pl.Series]]) -> list[pl.Series]:
    """Choose a reading of each table. Where 1,234 could mean two things, the others show which."""
    left = list(options)
    doubtful = [i for i, readings in enumerate(left) if len(readings) > 1]
    # By content, so that the order of the tables cannot matter.
    for i in sorted(doubtful, key=lambda i: left[i][0].drop_nulls().sort().to_list()):
        others = [reading for j, each in enumerate(left) if j != i for reading in each]
        counts = [shared(reading, others) for reading in left[i]]
        left[i] = [left[i][counts.index(max(counts))]]
    return [readings[0] for readings in left]


def shared(values: pl.Series, others: Sequence[pl.Series]) -> int:
    """Count the distinct values that one of the others has too."""
    return int(values.unique().is_in(pl.concat(others).implode()).sum()) if others else 0
