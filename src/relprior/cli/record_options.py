"""What the commands on records share: their options, and reading the tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.table_names import for_each_table, table_names
from relprior.cli.terminal import note
from relprior.errors import InputError
from relprior.plurals import counted

if TYPE_CHECKING:
    from relprior.records.features.fields import Field
    from relprior.records.matcher import RecordMatcher
    from relprior.records.tables import Pairs, Tables
    from relprior.tables.table import Table

Left = Annotated[Path, typer.Argument(help="A table: CSV, TSV, Parquet or a workbook.")]
Right = Annotated[
    Path | None, typer.Argument(help="Another table. Without it, duplicates are sought in LEFT.")
]
More = Annotated[
    list[Path] | None,
    typer.Argument(help="More tables. Then all are linked and de-duplicated together."),
]
Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="TABLE...",
        help="CSV, TSV, Parquet or workbooks. One is de-duplicated, two are linked, more are both.",
    ),
]
Answers = Annotated[
    Path, typer.Option(metavar="FILE", help="The CSV file of answers, to start or carry on.")
]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="The least probability of a match. By default, estimated."),
]
Id = Annotated[
    list[str] | None,
    typer.Option(
        "--id",
        metavar="COLUMN",
        help="The column of ids, or TABLE=COLUMN. By default it is id, or else rows are numbered.",
    ),
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LEFT=RIGHT",
        help="Compare columns whose names differ; or TABLE.COLUMN=NAME. May be repeated.",
    ),
]
Distinct = Annotated[
    list[str] | None,
    typer.Option(metavar="TABLE", help="This table is free of duplicates. May be repeated."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Do not compare this column. May be repeated."),
]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind",
        metavar="COLUMN=KIND",
        help="Compare a column as text, name, code, number, date or place. May be repeated.",
    ),
]
MustAgree = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="Records that differ in this column never match. May be repeated."
    ),
]
Sheets = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The sheet to read, or TABLE=NAME, if there are several."),
]
Encodings = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The tables' encoding, or TABLE=NAME, if guessed wrongly."),
]


@dataclass(frozen=True, eq=False)
class Inputs:
    """The tables of a command, and a matcher with its options. Its methods take `tables` whole."""

    tables: Tables
    matcher: RecordMatcher

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The fields that a fit would compare."""
        from relprior.records.features.fields import find_fields

        given = self.matcher
        return find_fields(self.tables, given.columns, given.ignore, given.kinds, given.must_agree)

    @cached_property
    def agree(self) -> tuple[int, ...]:
        """The numbers of those that must agree."""
        from relprior.records.features.fields import agreeing_fields

        return agreeing_fields(self.tables, self.fields, self.matcher.must_agree)


def read_inputs(
    paths: Sequence[Path],
    *,
    id: Sequence[str] | None = None,
    column: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    kind: Sequence[str] | None = None,
    must_agree: Sequence[str] | None = None,
    distinct: Sequence[str] | None = None,
    sheet: Sequence[str] | None = None,
    encoding: Sequence[str] | None = None,
    pooled: bool = False,
    saved: Path | None = None,
) -> Inputs:
    """Read TABLE... as the options say, and tell each one's size and ids.

    Three tables or more are pooled, and two if `pooled` or `distinct` asks for it. `saved` is the
    file of a matcher to apply.
    """
    from relprior.loading import load_matcher
    from relprior.records.matcher import RecordMatcher

    pooled = len(paths) > 2 or (pooled and len(paths) == 2) or bool(distinct)
    if saved and (kind or must_agree):
        raise InputError(
            f"{saved} says how each column is compared. Leave out --kind and --must-agree, "
            "or leave out --model to learn afresh."
        )
    if saved and (ignore or not all("." in option for option in column or ())):
        raise _columns_are_saved(saved)
    matcher = (
        load_matcher(saved)
        if saved
        else RecordMatcher(ignore=ignore or [], kinds=kinds(kind), must_agree=must_agree or [])
    )
    pairings = _pairings(column)

    def read(by_name: bool) -> Tables:
        names, tables, ids = _read(paths, matcher.id, id, sheet, encoding, by_name)
        own, columns = _renamings(pairings, names, tables)
        if saved and columns:
            raise _columns_are_saved(saved)
        matcher.columns = matcher.columns if saved else dict(columns)
        if pooled:
            return _pool(dict(_named(names, tables)), ids, own, distinct or (), matcher, not saved)
        return _one_or_two(names, tables, ids if id else None, own, matcher)

    # A=B may be LEFT=RIGHT though A is a table's name, as with May.xlsx June.xlsx --sheet May=June.
    options = [each for each in (id, sheet, encoding) if each]
    given = {each[0].partition("=")[0].strip() for each in options if "=" in each[0]}
    once = not pooled and all(len(each) == 1 for each in options)
    doubtful = once and bool(given & set(table_names(paths, [None] * len(paths))))
    try:
        tables = read(by_name=not doubtful)
    except InputError:
        if not doubtful:
            raise
        tables = read(by_name=True)
    _introduce(tables)
    return Inputs(tables, matcher)


def kinds(options: Sequence[str] | None) -> dict[str, str]:
    """Return the kind that --kind gives each column."""
    from relprior.records.features.kinds import checked_kinds

    given: dict[str, str] = {}
    for option in options or ():
        name, _, kind = (part.strip() for part in option.rpartition("="))
        if not (name and kind):
            raise InputError(
                f"--kind takes a column and its kind, as in price=number, but it is {option!r}."
            )
        if given.setdefault(name, kind.lower()) != kind.lower():
            raise InputError(f"{name!r} is given two kinds, {given[name]} and {kind}. Keep one.")
    return dict(checked_kinds(given))


def _introduce(tables: Tables) -> None:
    from relprior.tables.selection import is_id

    for side in tables.sides:
        table = side.table
        if side.id_column is not None:
            detail = f"with ids in {table.names[side.id_column]!r}."
        elif likely := next(filter(is_id, table.names), None):
            detail = f"numbered from 1. If {likely!r} holds their ids, name it with --id."
        else:
            detail = "numbered from 1."
        source = table.origin.source + (f", as {side.name}" if tables.pooled else "")
        note(f"{source}: {counted(len(table), 'record')}, {detail}")


def read_wanted(path: Path | None, tables: Tables) -> Pairs | None:
    """Return the pairs that --pairs names."""
    from relprior.records.labels import PAIR_COLUMNS, read_pairs
    from relprior.tables.reading import read_table

    if path is None:
        return None
    return read_pairs(read_table(path, expected=PAIR_COLUMNS, allow_empty=True), tables)


def _read(
    paths: Sequence[Path],
    usual: str | tuple[str, str],
    id: Sequence[str] | None,
    sheet: Sequence[str] | None,
    encoding: Sequence[str] | None,
    by_name: bool,
) -> tuple[list[str], list[Table], list[str | None]]:
    """Return each table's name, its cells, and the column of ids that --id gives it."""
    from relprior.tables.reading import read_table

    sheets = for_each_table("--sheet", sheet, table_names(paths, [None] * len(paths)), by_name)
    names = table_names(paths, sheets)
    ids = for_each_table("--id", id, names, by_name)
    encodings = for_each_table("--encoding", encoding, names, by_name)
    usual_ids = [usual] if isinstance(usual, str) else list(usual)
    tables = [
        read_table(path, sheet=its, encoding=code, expected=[own or usual_ids[k % len(usual_ids)]])
        for k, (path, its, code, own) in enumerate(zip(paths, sheets, encodings, ids, strict=True))
    ]
    for name, table, own in zip(names, tables, ids, strict=True):
        if by_name and own and f"{name}={own}" in (id or ()):
            table.find(own)  # Of two tables, one would otherwise make do with the other's.
    return names, tables, ids


def _pairings(options: Sequence[str] | None) -> list[tuple[str, str]]:
    pairings = []
    for option in dict.fromkeys(options or ()):
        name, _, partner = (part.strip() for part in option.partition("="))
        if not (name and partner):
            raise InputError(
                f"--column takes a column of each table, as in name=title, but it is {option!r}."
            )
        pairings.append((name, partner))
    return pairings


def _renamings(
    pairings: Sequence[tuple[str, str]], names: Sequence[str], tables: Sequence[Table]
) -> tuple[dict[str, dict[str, str]], dict[str, list[str]]]:
    """Return the new names of each table's columns, and for each LEFT its RIGHT ones."""
    own: dict[str, dict[str, str]] = {}
    partners: dict[str, list[str]] = {}
    for left, right in pairings:
        owner = max((name for name in names if left.startswith(f"{name}.")), key=len, default=None)
        if owner and not any(left in table.names for table in tables):
            own.setdefault(owner, {})[left.removeprefix(f"{owner}.")] = right
        elif len(tables) == 1:
            raise InputError(
                "--column pairs the columns of two tables, and there is one. Leave it out."
            )
        else:
            partners.setdefault(left, []).append(right)
    return own, partners


def _named(names: Sequence[str], tables: Sequence[Table]) -> Iterator[tuple[str, Table]]:
    for name, table in zip(names, tables, strict=True):
        if names.count(name) > 1:
            raise InputError(
                f"{table.origin.source} is given twice. Give it once or, for several sheets of "
                "one workbook, name a sheet for each table, as in --sheet May=June."
            )
        yield name, table


def _pool(
    tables: dict[str, Table],
    ids: Sequence[str | None],
    names: dict[str, dict[str, str]],
    distinct: Sequence[str],
    matcher: RecordMatcher,
    fit: bool,
) -> Tables:
    from relprior.records.sources import pool_of, require_known

    require_known(distinct, tables, "--distinct")
    own = {name: id for name, id in zip(tables, ids, strict=True) if id}
    if len(own) == len(tables) and len(shared := set(own.values())) == 1:
        matcher.id = shared.pop()
    return pool_of(
        tables, matcher.id, matcher.columns, ids=own, names=names, distinct=distinct, fit=fit
    )


def _one_or_two(
    names: Sequence[str],
    tables: Sequence[Table],
    ids: Sequence[str | None] | None,
    renamings: dict[str, dict[str, str]],
    matcher: RecordMatcher,
) -> Tables:
    from relprior.records.sources import renamed
    from relprior.records.tables import Tables, tables_of

    if ids:
        left, right = ids[0] or "id", ids[-1] or "id"
        matcher.id = left if left == right else (left, right)
    read = tables_of(tables[0], tables[1] if tables[1:] else None, matcher.id)
    if len(set(names)) < len(names):
        return read
    sides = zip(read.sides, names, strict=True)
    return Tables(tuple(renamed(replace(s, name=n), renamings.get(n, {})) for s, n in sides))


def _columns_are_saved(saved: Path) -> InputError:
    return InputError(
        f"{saved} says which columns are compared. Leave out --column and --ignore, "
        "or leave out --model to learn afresh."
    )
