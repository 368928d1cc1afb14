"""The one or two tables that are linked, with their records numbered in one series."""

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

MAX_RECORDS = 1_000_000


@dataclass(frozen=True, eq=False)
class Side:
    """A table, and the frame that it came from. Without an id column, ids are row numbers."""

    frame: Frame
    table: Table
    id_column: int | None
    first: int
    """The number of its first record."""

    @cached_property
    def ids(self) -> pl.Series:
        """Each record's id, as text."""
        if self.id_column is None:
            return pl.int_range(1, len(self.table) + 1, eager=True).cast(pl.String)
        return self.table.columns[self.id_column]


@dataclass(frozen=True, eq=False)
class Tables:
    """Two sides, or one whose duplicates are sought. The right records follow the left ones."""

    sides: tuple[Side, ...]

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
        return len(self.sides) == 1


def pair_keys(pairs: Pairs) -> NDArray[np.int64]:
    """Return one number for each pair, whichever record comes first."""
    low, high = np.sort(pairs, axis=1).astype(np.int64).T
    return low << 32 | high


def tables_of(left: Frame, right: Frame | None, id: str | tuple[str, str]) -> Tables:
    """Read the frames, and find and check their ids."""
    names = (id, id) if isinstance(id, str) else tuple(id)
    sides: list[Side] = []
    for frame, source, name in zip((left, right), ("left", "right"), names, strict=True):
        if sides and frame is None:
            break
        table = as_table(frame, f"The {source} table")
        if not 0 < len(table) <= MAX_RECORDS:
            raise InputError(
                f"{table.origin.source} has {len(table):,} records, but a table to link has from "
                f"1 to {MAX_RECORDS:,}. A larger one can be linked in parts, such as by region."
            )
        first = len(sides[0].table) if sides else 0
        sides.append(Side(frame, table, _id_column(table, name, names), first))
    return Tables(tuple(sides))


def _id_column(table: Table, name: str, names: tuple[str, ...]) -> int | None:
    # Tables whose ids have different names may be given in either order.
    present = [each for each in (name, *names) if table.matches(each)]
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
