"""Pooling tables: each keeps its name and its ids, and their columns get common names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from relprior.errors import InputError
from relprior.records.tables import Side, Tables, side_of
from relprior.tables.frames import Frame, as_table
from relprior.tables.table import Table, listed

Renamings = Mapping[str, str | Sequence[str]]


def pool_of(
    frames: Mapping[str, Frame],
    id: str | tuple[str, str] = "id",
    columns: Renamings | None = None,
    *,
    ids: Mapping[str, str] | None = None,
    names: Mapping[str, Mapping[str, str]] | None = None,
    distinct: Sequence[str] = (),
    fit: bool = True,
) -> Tables:
    """Read named frames that are linked and de-duplicated together.

    `id` and `columns` are the matcher's, and hold for any table. The others are by table.
    Only for a `fit` must some table have each of `columns`.
    """
    ids, names = ids or {}, names or {}
    distinct = [distinct] if isinstance(distinct, str) else distinct
    _check(frames, ids, names, distinct)
    sides: list[Side] = []
    for name, frame in frames.items():
        own = ids.get(name, id)
        table, first = as_table(frame, f"The table {name!r}"), sum(len(s.table) for s in sides)
        side = side_of(frame, table, name, first, (own,) if isinstance(own, str) else own)
        sides.append(renamed(replace(side, distinct=name in distinct), names.get(name, {})))
    if fit:
        _require_somewhere(sides, columns or {})
    for parts, whole in _synonyms(columns or {}):
        sides = [
            renamed(side, dict.fromkeys(parts, whole))
            if all(map(side.table.matches, parts)) and not side.table.matches(whole)
            else side
            for side in sides
        ]
    return Tables(tuple(sides), pooled=True)


def renamed(side: Side, names: Mapping[str, str]) -> Side:
    """Give columns other names. Those that get one name are joined, in the order given."""
    if not names:
        return side
    table, parts = side.table, dict[str, list[int]]()
    for old, new in names.items():
        parts.setdefault(new, []).append(table.find(old))
    taken = {column for columns in parts.values() for column in columns}
    for new, columns in parts.items():
        if side.id_column in columns or set(table.matches(new)) - taken:
            why = "holds its ids" if side.id_column in columns else "would then be there twice"
            raise InputError(
                f"In {table.origin.mid_sentence}, {listed(table.names[i] for i in columns)} cannot "
                f"be called {new!r}, since that column {why}. Choose another column or name."
            )
    kept = [(i, table.names[i], cells) for i, cells in enumerate(table.columns) if i not in taken]
    kept += [(min(columns), new, joined_cells(table, columns)) for new, columns in parts.items()]
    places, titles, cells = zip(*sorted(kept, key=lambda each: each[0]), strict=True)
    table = replace(table, names=titles, columns=cells)
    return replace(
        side,
        frame=table if isinstance(side.frame, Table) else side.frame,
        table=table,
        id_column=None if side.id_column is None else places.index(side.id_column),
    )


def joined_cells(table: Table, columns: Sequence[int]) -> pl.Series:
    """Return some columns as one, with spaces between them. No columns give blanks."""
    if not columns:
        return pl.repeat("", len(table), eager=True)
    cells = pl.DataFrame({str(i): table.columns[i] for i in columns})
    return cells.select(pl.concat_str(pl.all(), separator=" ")).to_series().str.strip_chars()


def require_known(given: Iterable[str], known: Iterable[str], where: str) -> None:
    """Refuse a name that no table has. `where` says what gave it."""
    known = list(known)
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"{where} names the table {unknown[0]!r}, but the tables are {listed(known)}. "
            "Name one of those."
        )


def _require_somewhere(sides: Sequence[Side], columns: Renamings) -> None:
    for left, rights in columns.items():
        for name in (left, *([rights] if isinstance(rights, str) else rights)):
            if not any(side.table.matches(name) for side in sides):
                raise InputError(
                    f"No table has a column {name!r}. The tables are "
                    f"{listed(side.name for side in sides)}, and their columns are "
                    f"{listed(dict.fromkeys(n for s in sides for n in s.table.names), 30)}."
                )


def _synonyms(columns: Renamings) -> list[tuple[tuple[str, ...], str]]:
    """Return the columns that `columns` pairs, each with the name that they go by in the pool."""
    lefts_of: dict[tuple[str, ...], tuple[str, ...]] = {}
    for name, others in columns.items():
        rights = (others,) if isinstance(others, str) else tuple(others)
        lefts_of[rights] = (*lefts_of.get(rights, ()), name)
    found = []
    for rights, lefts in lefts_of.items():
        whole = "+".join(lefts if len(lefts) <= len(rights) else rights)
        found += [(parts, whole) for parts in (lefts, rights) if parts != (whole,)]
    return found


def _check(frames: object, ids: object, names: object, distinct: object) -> None:
    def are_texts(mapping: object) -> bool:
        return isinstance(mapping, Mapping) and all(
            isinstance(text, str) and text.strip() for item in mapping.items() for text in item
        )

    if not (isinstance(frames, Mapping) and frames and are_texts({n: n for n in frames})):
        raise InputError(
            "tables must map one or more names to frames, as in {'crm': a, 'shop': b}, but "
            + (f"its names are {[*frames]!r}." if isinstance(frames, Mapping) else "it does not.")
        )
    if not (isinstance(ids, Mapping) and are_texts(ids)):
        raise InputError(
            f"ids must map tables to columns, as in {{'crm': 'customer_no'}}, but it is {ids!r}."
        )
    if not (isinstance(names, Mapping) and all(map(are_texts, names.values()))):
        raise InputError(
            "names must map tables to new names for their columns, as in "
            f"{{'shop': {{'surname': 'last_name'}}}}, but it is {names!r}."
        )
    if not isinstance(distinct, Iterable):
        raise InputError(f"distinct must list names of tables, but it is {distinct!r}.")
    for where, given in (("ids", ids), ("names", names), ("distinct", distinct)):
        require_known(given, frames, where)
    if len(frames) == 1 and distinct:
        raise InputError(
            f"The only table, {next(iter(frames))!r}, is said to be distinct, so there is nothing "
            "to find. Add another table, or do not call it distinct."
        )
