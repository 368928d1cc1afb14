"""Fields: which columns of the tables are compared with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from relprior.errors import InputError
from relprior.records.features.columns import Column, present
from relprior.records.features.kinds import Kind, checked_kinds, infer_kind, require_kind, sample
from relprior.records.features.places import are_places, axis_of
from relprior.records.features.row_ids import only_names_rows
from relprior.records.sources import Renamings, joined_cells
from relprior.records.tables import Side, Tables
from relprior.tables.table import Table, data_columns, listed, squeezed

MAX_FIELDS = 100
MINOR = 0.1
"""In a pool, a table with under this share of another's values has no say in a field's kind."""

Names = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    """Columns of the left table, and those of the right that they are compared with.

    Several columns on one side are joined, as a first and a last name are to meet a full name.
    The columns of a pool have common names, so there `left` and `right` are the same.
    """

    left: Names
    right: Names
    kind: Kind

    @property
    def name(self) -> str:
        return "+".join(self.left if len(self.left) <= len(self.right) else self.right)

    def positions(self, tables: Tables) -> list[list[int]]:
        """Return the field's columns in each table. The tables may have changed places.

        A table of a pool may lack the field, and then has no columns.
        """
        if tables.pooled:
            return [self._within(side) for side in tables.sides]
        found = []
        for side in tables.sides:
            order = (self.left, self.right) if side is tables.left else (self.right, self.left)
            names = next((each for each in order if all(map(side.table.matches, each))), order[0])
            found.append([side.table.find(name) for name in names])
        return found

    def columns(self, tables: Tables) -> list[Column]:
        """Return the field's cells in each table."""
        found = []
        for side, positions in zip(tables.sides, self.positions(tables), strict=True):
            table = side.table
            name = "+".join(table.names[i] for i in positions)
            found.append(Column(name, joined_cells(table, positions), table.origin))
        return found

    def _within(self, side: Side) -> list[int]:
        table = side.table
        for names in (self.left, self.right, (self.name,)):
            if all(map(table.matches, names)):
                found = [table.find(name) for name in names]
                filled = any((table.columns[i] != "").any() for i in found)
                return found if filled and side.id_column not in found else []
        return []


def find_fields(
    tables: Tables,
    renamings: Renamings,
    ignore: Sequence[str],
    kinds: Mapping[str, str] | None,
    must_agree: Sequence[str] = (),
) -> tuple[Field, ...]:
    """Pair columns as `renamings` says and the others by name. Infer the kinds not in `kinds`.

    A column that only names the rows is left out, unless another argument names it.
    """
    renamed, namesakes = _paired(tables, renamings, ignore)
    _require_some(tables, len(renamed + namesakes))
    given = _given_kinds(tables, renamed + namesakes, checked_kinds(kinds))
    everything = renamed + namesakes
    named = {*given, *(everything[k] for k in agreeing_fields(tables, everything, must_agree))}
    paired = renamed + [f for f in namesakes if f in named or not _only_names_rows(f, tables)]
    _require_some(tables, len(paired))
    fields = []
    for halves in _halves_of_places(tables, paired, given):
        paired = [field for field in paired if field not in halves]
        fields.append(_place(halves))
    fields += [replace(f, kind=given.get(f) or infer_kind(_telling(f, tables))) for f in paired]
    for field in paired:
        if field in given:
            require_kind(given[field], field.columns(tables))
    require_shared(tables, fields)
    return _sorted(fields)


def agreeing_fields(
    tables: Tables, fields: Sequence[Field], names: Sequence[str]
) -> tuple[int, ...]:
    """Return the numbers of the fields that hold the columns which must agree."""
    named = {field for name in names for field in _named(tables, fields, name, "must agree")}
    return tuple(k for k, field in enumerate(fields) if field in named)


def row_id_columns(tables: Tables, fields: Sequence[Field], ignore: Sequence[str]) -> set[str]:
    """Return the columns that `find_fields` left out because they only name the rows."""
    taken = [*ignore, *(name for field in fields for name in field.left + field.right)]
    ids = (f for f in _namesakes(tables, taken, taken) if _only_names_rows(f, tables))
    return {name for field in ids for name in field.left + field.right}


def in_order(fields: Sequence[Field], tables: Tables) -> list[int]:
    """Return the numbers of the fields, in the order of the first table that has each."""

    def place(k: int) -> tuple[int, list[int]]:
        return next(each for each in enumerate(fields[k].positions(tables)) if each[1])

    return sorted(range(len(fields)), key=place)


def common_columns(tables: Tables) -> dict[str, list[int | None]]:
    """Return each column with content but the ids, by name, and where each table has it."""
    found: dict[str, dict[int, int]] = {}
    for turn, side in enumerate(tables.sides):
        free = {side.table.names.index(name): key for key, name in _free(side, ()).items()}
        for column in sorted(free):
            found.setdefault(free[column], {})[turn] = column
    return {
        min(tables.sides[turn].table.names[i] for turn, i in columns.items()): [
            columns.get(turn) for turn in range(len(tables.sides))
        ]
        for columns in found.values()
    }


def require_shared(tables: Tables, fields: Sequence[Field]) -> None:
    """Refuse a pool in which no table has some field, or some table none that another has."""
    if not tables.pooled:
        return
    has = np.array([[bool(each) for each in field.positions(tables)] for field in fields])
    advice = "with --column TABLE.COLUMN=NAME or, in Python, names={'table': {'column': 'name'}}."
    for field in compress(fields, has.sum(axis=1) == 0):
        raise InputError(
            f"The matcher compares {field.name!r}, but no table has values in such a column. "
            f"Give a column that name, {advice}"
        )
    shared = has[has.sum(axis=1) >= min(2, len(tables.sides))]
    for side in compress(tables.sides, ~shared.any(axis=0)):
        raise InputError(
            f"{side.table.origin.source} has no column to compare with another table. "
            f"{_contents(side)} The fields are {listed(field.name for field in fields)}. "
            f"Say which correspond, {advice}"
        )


def unused_columns(side: Side, fields: Sequence[Field]) -> list[str]:
    """Return the columns with content that are neither the id nor in a field."""
    return list(_free(side, [name for f in fields for name in f.left + f.right]).values())


def _paired(
    tables: Tables, renamings: Renamings, ignore: Sequence[str]
) -> tuple[list[Field], list[Field]]:
    """Return the fields that `renamings` makes, and those of columns of one name, all as text."""
    left, right = tables.left.table, tables.right.table
    for name in ignore:
        if not any(side.table.matches(name) for side in tables.sides):
            left.find(name)
    if tables.pooled:  # Its columns have been renamed.
        return [], _namesakes(tables, ignore, ignore)
    renamed = [Field(*sides, "text") for sides in _renamed(left, right, renamings)]
    taken_left = [*ignore, *(name for field in renamed for name in field.left)]
    taken_right = [*ignore, *(name for field in renamed for name in field.right)]
    return renamed, _namesakes(tables, taken_left, taken_right)


def _namesakes(
    tables: Tables, taken_left: Sequence[str], taken_right: Sequence[str]
) -> list[Field]:
    if tables.pooled:
        return [
            Field((name,), (name,), "text")
            for name, columns in common_columns(tables).items()
            if _is_compared(tables, columns, taken_left)
        ]
    left, right = _free(tables.left, taken_left), _free(tables.right, taken_right)
    return [Field((left[key],), (right[key],), "text") for key in left if key in right]


def _is_compared(tables: Tables, columns: Sequence[int | None], taken: Sequence[str]) -> bool:
    """Say whether a column of a pool is free, and two records that may match both have it."""
    held = [(side, i) for side, i in zip(tables.sides, columns, strict=True) if i is not None]
    if any(i in side.table.matches(name) for side, i in held for name in taken):
        return False
    return len(held) > 1 or not held[0][0].distinct


def _telling(field: Field, tables: Tables) -> list[Column]:
    """Return the columns that decide a field's kind. A few odd cells must not spoil a pool's."""
    columns = present(field.columns(tables))
    if not tables.pooled:
        return columns
    counts = [column.cells.n_unique() for column in columns]
    return [each for each, n in zip(columns, counts, strict=True) if n >= MINOR * max(counts)]


def _only_names_rows(field: Field, tables: Tables) -> bool:
    return only_names_rows(present(field.columns(tables)))


def _named(tables: Tables, fields: Sequence[Field], name: str, role: str) -> list[Field]:
    """Return the fields that hold a column of either table. `role` says why it was named."""
    names = {side.table.names[i] for side in tables.sides for i in side.table.matches(name)}
    if named := [field for field in fields if names & {*field.left, *field.right}]:
        return named
    raise InputError(
        f"{name!r} {role}, but no such column is compared. "
        f"Name one of {listed(each for field in fields for each in field.left)}."
    )


def _sorted(fields: Sequence[Field]) -> tuple[Field, ...]:
    """Return an order that neither the order of the columns nor that of the tables can change."""
    return tuple(
        sorted(fields, key=lambda f: sorted([*map(squeezed, names)] for names in (f.left, f.right)))
    )


def _given_kinds(
    tables: Tables, fields: Sequence[Field], kinds: Mapping[str, Kind]
) -> dict[Field, Kind]:
    """Return the kinds by field. A column of either table names its field."""
    given: dict[Field, Kind] = {}
    for name, kind in kinds.items():
        for field in _named(tables, fields, name, f"is given the kind {kind}"):
            if given.setdefault(field, kind) != kind:
                raise InputError(
                    f"{field.name!r} is given two kinds, {given[field]} and {kind}. Keep one."
                )
    return given


def _halves_of_places(
    tables: Tables, fields: Sequence[Field], given: Mapping[Field, Kind]
) -> list[list[Field]]:
    """Return the fields that make a place between them, or alone if their columns are joined."""
    by_name: dict[str, list[Field]] = {}
    for field in fields:
        axes = [axis for name in sorted(field.left + field.right) if (axis := axis_of(name))]
        if axes and given.get(field, "place") == "place":
            by_name.setdefault(axes[0][1], []).append(field)
    found = [halves for halves in by_name.values() if _are_a_place(tables, halves)]
    # Two columns that are said to be a place, such as y and x.
    rest = [f for f in fields if given.get(f) == "place" and not any(f in each for each in found)]
    return [*found, rest] if len(rest) == 2 and _are_a_place(tables, rest) else found


def _are_a_place(tables: Tables, halves: Sequence[Field]) -> bool:
    samples = (sample(column.cells) for column in _telling(_place(halves), tables))
    fitting = [are_places(cells, named=True) for cells in samples]
    return len(halves) <= 2 and bool(fitting) and all(fitting)


def _place(halves: Sequence[Field]) -> Field:
    """Join fields, with the latitude first. Without such names, y comes before x."""

    def is_longitude(names: Names) -> bool:
        return any((axis := axis_of(name)) and axis[0] == "longitude" for name in names)

    backwards = _sorted(halves)[::-1]
    halves = sorted(backwards, key=lambda f: is_longitude(f.left + f.right))
    left, right = (
        tuple(name for names in side for name in sorted(names, key=lambda n: is_longitude((n,))))
        for side in ([f.left for f in halves], [f.right for f in halves])
    )
    return Field(left, right, "place")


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
    if count > MAX_FIELDS:
        raise InputError(
            f"There are {count:,} columns to compare, and the limit is {MAX_FIELDS}. "
            "Keep those that tell records apart."
        )
    if count:
        return
    contents = " ".join(map(_contents, tables.sides))
    if len(tables.sides) == 1:
        raise InputError(
            f"There is nothing to compare. {contents} "
            "Add columns besides the id that describe each record."
        )
    hollow = any(not _free(side, ()) for side in tables.sides)
    everywhere = set.intersection(*({*map(squeezed, _described(side))} for side in tables.sides))
    if hollow or any(squeezed(name) in everywhere for s in tables.sides for name in _empty(s)):
        raise InputError(
            f"The tables have no values to compare. {contents} "
            "Fill in columns that describe each record, or check that these are the right files."
        )
    raise InputError(
        f"The tables have no column in common to compare. {contents} Say which "
        "correspond, with --column LEFT=RIGHT or, in Python, columns={'left': 'right'}."
    )


def _contents(side: Side) -> str:
    """Say which columns a table has, and which of them are empty."""
    empty = _empty(side)
    verb = "is" if len(empty) == 1 else "are"
    remark = f", but {listed(empty)} {verb} empty in every row" if empty else ""
    return f"{side.table.origin.source} has {listed(side.table.names)}{remark}."


def _described(side: Side) -> list[str]:
    return [name for i, name in enumerate(side.table.names) if name and i != side.id_column]


def _empty(side: Side) -> list[str]:
    columns = zip(side.table.names, side.table.columns, strict=True)
    return [name for name, cells in columns if name and (cells == "").all()]
