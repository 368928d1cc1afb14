"""Fields: which columns of the two tables are compared with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from relprior.errors import InputError
from relprior.records.features.kinds import Column, Kind, infer_kind
from relprior.records.tables import Side, Tables
from relprior.records.version1 import kinds as version1
from relprior.tables.table import Table, data_columns, listed, squeezed

MAX_FIELDS = 100

Names = tuple[str, ...]
Renamings = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Field:
    """Columns of the left table, and those of the right that they are compared with.

    Several columns on one side are joined, as a first and a last name are to meet a full name.
    """

    left: Names
    right: Names
    kind: Kind

    @property
    def name(self) -> str:
        return "+".join(self.left if len(self.left) <= len(self.right) else self.right)

    def positions(self, tables: Tables) -> list[list[int]]:
        """Return the field's columns in each table. The tables may have changed places."""
        orders = [(self.left, self.right), (self.right, self.left)]
        found = []
        for side, order in zip(tables.sides, orders, strict=False):
            names = next((each for each in order if all(map(side.table.matches, each))), order[0])
            found.append([side.table.find(name) for name in names])
        return found

    def columns(self, tables: Tables) -> list[Column]:
        """Return the field's cells in each table."""
        found = []
        for side, positions in zip(tables.sides, self.positions(tables), strict=True):
            table = side.table
            cells = pl.DataFrame({str(i): table.columns[i] for i in positions})
            joined = cells.select(pl.concat_str(pl.all(), separator=" ")).to_series()
            name = "+".join(table.names[i] for i in positions)
            found.append(Column(name, joined.str.strip_chars(), table.origin))
        return found


def find_fields(
    tables: Tables, renamings: Renamings, ignore: Sequence[str], kinds: Mapping[str, Kind]
) -> tuple[Field, ...]:
    """Pair columns as `renamings` says and the others by name. Infer the kinds not in `kinds`."""
    return tuple(
        Field(field.left, field.right, kinds.get(field.name) or infer_kind(field.columns(tables)))
        for field in pair_fields(tables, renamings, ignore)
    )


def pair_fields(tables: Tables, renamings: Renamings, ignore: Sequence[str]) -> tuple[Field, ...]:
    """Pair columns as `renamings` says and the others by name, and infer each field's kind."""
    left, right = tables.left.table, tables.right.table
    for name in ignore:
        if not right.matches(name):
            left.find(name)
    paired = _renamed(left, right, renamings)
    free_left = _free(tables.left, [*ignore, *(name for names, _ in paired for name in names)])
    free_right = _free(tables.right, [*ignore, *(name for _, names in paired for name in names)])
    paired += [
        ((name,), (free_right[key],)) for key, name in free_left.items() if key in free_right
    ]
    _require_some(tables, len(paired))
    # In an order that neither the order of the columns nor that of the tables can change.
    paired.sort(key=lambda sides: sorted([squeezed(name) for name in names] for names in sides))
    return tuple(
        Field(*sides, version1.infer_kind(Field(*sides, "text").columns(tables)))
        for sides in paired
    )


def in_order(fields: Sequence[Field], tables: Tables) -> list[int]:
    """Return the numbers of the fields, in the order of the left table's columns."""
    return sorted(range(len(fields)), key=lambda k: fields[k].positions(tables)[0])


def unused_columns(side: Side, fields: Sequence[Field]) -> list[str]:
    """Return the columns with content that are neither the id nor in a field."""
    return list(_free(side, [name for f in fields for name in f.left + f.right]).values())


def _renamed(left: Table, right: Table, renamings: Renamings) -> list[tuple[Names, Names]]:
    lefts_of: dict[Names, list[str]] = {}
    for name, others in renamings.items():
        partners = [others] if isinstance(others, str) else others
        rights = tuple(right.names[right.find(partner)] for partner in partners)
        lefts_of.setdefault(rights, []).append(left.names[left.find(name)])
    return [(tuple(lefts), rights) for rights, lefts in lefts_of.items()]


def _free(side: Side, taken: Sequence[str]) -> dict[str, str]:
    """Return the names of the other columns with content, by their loosest spelling."""
    table, free = side.table, dict[str, str]()
    used = {side.id_column, *(column for name in taken for column in table.matches(name))}
    for column in sorted(set(data_columns(table)) - used, key=table.names.__getitem__):
        name = table.names[column]
        free[name if free.get(squeezed(name), name) != name else squeezed(name)] = name
    return free


def _require_some(tables: Tables, count: int) -> None:
    left, right = tables.left.table, tables.right.table
    if count > MAX_FIELDS:
        raise InputError(
            f"There are {count:,} columns to compare, and the limit is {MAX_FIELDS}. "
            "Keep those that tell records apart."
        )
    if not count and tables.single:
        raise InputError(
            f"{left.origin.source} has nothing to compare: its columns are {listed(left.names)}. "
            "Add columns besides the id that describe each record."
        )
    if not count:
        raise InputError(
            f"The tables have no column in common to compare. {left.origin.source} has "
            f"{listed(left.names)}. {right.origin.source} has {listed(right.names)}. Say which "
            "correspond, with --column LEFT=RIGHT or, in Python, columns={'left': 'right'}."
        )
