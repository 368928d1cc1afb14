"""The tables that are linked, with their records numbered in one series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.tables.frames import Frame, as_table
from relprior.tables.table import Table, quoted

Pairs = NDArray[np.intp]
"""Of shape (pairs, 2): the numbers of a left record and of a right one."""

MAX_RECORDS = 2_000_000
"""Of a table. With a cluster too, one machine holds and merges all the records."""


@dataclass(frozen=True, eq=False)
class Side:
    """A table, and the frame that it came from. Without an id column, ids are row numbers."""

    frame: Frame
    table: Table
    id_column: int | None
    first: int
    """The number of its first record."""
    name: str
    """What files of clusters, pairs and labels call it."""
    distinct: bool = False
    """Whether it is free of duplicates, so that no entity has two of its records."""

    @cached_property
    def ids(self) -> pl.Series:
        """Each record's id, as text."""
        if self.id_column is None:
            return pl.int_range(1, len(self.table) + 1, eager=True).cast(pl.String)
        return self.table.columns[self.id_column]


@dataclass(frozen=True, eq=False)
class Tables:
    """Two sides, one whose duplicates are sought, or a pool. Records are numbered through all.

    The sides of a pool, any number, are linked and de-duplicated together.
    """

    sides: tuple[Side, ...]
    pooled: bool = False

    def __len__(self) -> int:
        return sum(len(side.table) for side in self.sides)

    @property
    def left(self) -> Side:
        return self.sides[0]

    @property
    def right(self) -> Side:
        return self.sides[-1]

    @property
    def single(self) -> bool:
        """Whether any two records may match, as within one table."""
        return self.pooled or len(self.sides) == 1

    @cached_property
    def turns(self) -> NDArray[np.intp]:
        """The number of each record's side."""
        return np.arange(len(self.sides)).repeat([len(side.table) for side in self.sides])

    @cached_property
    def ids(self) -> pl.Series:
        """Each record's id, as text."""
        return pl.concat([side.ids.alias("") for side in self.sides], rechunk=True)

    @cached_property
    def names(self) -> pl.Series:
        """The name of each record's table."""
        return pl.Series([side.name for side in self.sides]).gather(self.turns)

    def side_of(self, record: int) -> Side:
        return self.sides[self.turns[record]]

    def mention(self, record: int) -> str:
        """Return a record's id, after its table's name if the tables are pooled."""
        id = self.ids[int(record)]
        return f"{self.side_of(record).name}: {id}" if self.pooled else id

    def groups(self) -> list[NDArray[np.intp]]:
        """Return the records that are searched as one: a side, or a pool's sides not distinct.

        In a pool those come first, and may be none.
        """
        records = [np.flatnonzero(self.turns == turn) for turn in range(len(self.sides))]
        if not self.pooled:
            return records
        distinct = np.array([side.distinct for side in self.sides])
        return [np.flatnonzero(~distinct[self.turns]), *(records[k] for k in distinct.nonzero()[0])]


def pair_keys(pairs: Pairs) -> NDArray[np.int64]:
    """Return one number for each pair, whichever record comes first."""
    return np.minimum(*pairs.T, dtype=np.int64) << 32 | np.maximum(*pairs.T)


def among(pairs: Pairs, others: Pairs) -> NDArray[np.bool_]:
    """Mark the pairs that are among the others, in either order. `np.isin` is many times slower."""
    keys, known = pair_keys(pairs), np.sort(pair_keys(others))
    return np.append(known, -1)[np.searchsorted(known, keys)] == keys


def tables_of(left: Frame | Tables, right: Frame | None, id: str | tuple[str, str]) -> Tables:
    """Read the frames, and find and check their ids. Tables that are read already stay."""
    if isinstance(left, Tables):
        return left
    names = (id, id) if isinstance(id, str) else tuple(id)
    first = side_of(left, as_table(left, "The left table"), "left", 0, names)
    if right is None:
        return Tables((first,))
    table = as_table(right, "The right table")
    return Tables((first, side_of(right, table, "right", len(first.table), names[::-1])))


def side_of(frame: Frame, table: Table, name: str, first: int, ids: Sequence[str]) -> Side:
    """Check a table's size and its ids, which are in the first of the columns `ids` that it has."""
    if not 0 < len(table) <= MAX_RECORDS:
        raise InputError(
            f"{table.origin.source} has {len(table):,} records, but a table to link has from "
            f"1 to {MAX_RECORDS:,}. A larger one can be linked in parts, such as by region."
        )
    return Side(frame, table, _id_column(table, ids), first, name)


def _id_column(table: Table, names: Sequence[str]) -> int | None:
    # Tables whose ids have different names may be given in either order.
    name, present = names[0], [each for each in names if table.matches(each)]
    if not present and name == "id":
        return None
    column = table.find(present[0] if present else name)
    ids = table.columns[column]
    if len(blank := (ids == "").arg_true()):
        raise InputError(
            f"{table.place(blank[0], column)} is empty, but every record needs an id. "
            "Fill it in, or rename the column to use row numbers."
        )
    if len(repeated := (~ids.is_first_distinct()).arg_true()):
        row = repeated[0]
        earlier = table.positions[(ids == ids[row]).arg_true()[0]]
        raise InputError(
            f"{table.place(row, column)} repeats the id {quoted(ids[row])} of {table.origin.unit} "
            f"{earlier}. Give each record its own id, or name another id column."
        )
    return column
