"""What `link` and `label` share: their options, and reading the tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.terminal import note
from relprior.errors import InputError
from relprior.plurals import counted

if TYPE_CHECKING:
    from relprior.records.tables import Pairs, Tables

Left = Annotated[Path, typer.Argument(help="A table: CSV, TSV, Parquet or a workbook.")]
Right = Annotated[
    Path | None, typer.Argument(help="Another table. Without it, duplicates are sought in LEFT.")
]
Id = Annotated[
    str | None,
    typer.Option(
        "--id",
        metavar="COLUMN",
        help="The column of ids, or LEFT=RIGHT. By default it is id, or else rows are numbered.",
    ),
]
Column = Annotated[
    list[str] | None,
    typer.Option(metavar="LEFT=RIGHT", help="Compare columns whose names differ. May be repeated."),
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
    str | None,
    typer.Option(metavar="NAME", help="The sheet to read, or LEFT=RIGHT, if there are several."),
]
Encodings = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The tables' encoding, or LEFT=RIGHT, if guessed wrongly."),
]


def id_names(option: str | None) -> str | tuple[str, str]:
    """Return the name that --id gives, or one for each table if they differ."""
    left, right = (name or "id" for name in _for_each_table(option))
    return left if left == right else (left, right)


def renamings(options: Sequence[str] | None, right: Path | None) -> dict[str, list[str]]:
    """Return, for each left column in --column, the right ones that it is compared with."""
    if options and right is None:
        raise InputError(
            "--column pairs the columns of two tables, and there is one. Leave it out."
        )
    partners: dict[str, list[str]] = {}
    for option in dict.fromkeys(options or ()):
        name, _, partner = (part.strip() for part in option.partition("="))
        if not (name and partner):
            raise InputError(
                f"--column takes a column of each table, as in name=title, but it is {option!r}."
            )
        partners.setdefault(name, []).append(partner)
    return partners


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


def read_tables(
    left: Path,
    right: Path | None,
    id: str | tuple[str, str],
    sheet: str | None,
    encoding: str | None,
) -> Tables:
    """Read the tables, and say how many records each has and what their ids are."""
    from relprior.records.tables import tables_of
    from relprior.tables.reading import read_table
    from relprior.tables.selection import is_id

    ids = (id, id) if isinstance(id, str) else id
    each = zip((left, right), ids, _for_each_table(sheet), _for_each_table(encoding), strict=True)
    first, second = (
        path and read_table(path, sheet=its_sheet, encoding=its_encoding, expected=[its_id])
        for path, its_id, its_sheet, its_encoding in each
    )
    tables = tables_of(first, second, id)
    for side in tables.sides:
        table = side.table
        if side.id_column is not None:
            detail = f"with ids in {table.names[side.id_column]!r}."
        elif likely := next(filter(is_id, table.names), None):
            detail = f"numbered from 1. If {likely!r} holds their ids, name it with --id."
        else:
            detail = "numbered from 1."
        note(f"{table.origin.source}: {counted(len(table), 'record')}, {detail}")
    return tables


def read_wanted(path: Path | None, tables: Tables) -> Pairs | None:
    """Return the pairs that --pairs names."""
    from relprior.records.labels import PAIR_COLUMNS, read_pairs
    from relprior.tables.reading import read_table

    if path is None:
        return None
    return read_pairs(read_table(path, expected=PAIR_COLUMNS, allow_empty=True), tables)


def _for_each_table(option: str | None) -> tuple[str | None, str | None]:
    """Split NAME or LEFT=RIGHT. Either side of the sign may be empty."""
    left, sign, right = (part.strip() for part in (option or "").partition("="))
    return left or None, (right if sign else left) or None
