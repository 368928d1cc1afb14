"""The options of `link` for lasting ids and the master list."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.terminal import note
from relprior.errors import InputError

if TYPE_CHECKING:
    from relprior.records.tables import Tables

Previous = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="An earlier file of --clusters, whose ids are kept."),
]
Changes = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the entities that are new, merged, split or gone."),
]
Master = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write one best record for each entity.")
]
Prefer = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=RULE",
        help="For the master list: source:TABLE, latest:DATE_COLUMN or longest. May be repeated.",
    ),
]


def rules(options: Sequence[str] | None, master: Path | bool | None) -> dict[str, str]:
    """Return the rule that --prefer gives each column."""
    from relprior.records.master.rules import checked_rules

    if options and not master:
        raise InputError("--prefer chooses the values of --master. Add that, or leave it out.")
    given: dict[str, str] = {}
    for option in options or ():
        name, _, rule = (part.strip() for part in option.partition("="))
        if not (name and rule):
            raise InputError(
                f"--prefer takes a column and its rule, as in name=longest, but it is {option!r}."
            )
        if given.setdefault(name, rule) != rule:
            raise InputError(f"{name!r} is given two rules, {given[name]} and {rule}. Keep one.")
    checked_rules(given)
    return given


def check_rules(rules: dict[str, str], tables: Tables) -> None:
    """Refuse, before the tables are linked, a rule that does not fit them."""
    from relprior.records.master.best_records import priorities_of
    from relprior.records.master.rules import checked_rules

    if rules:
        priorities_of(checked_rules(rules), tables)


def check_previous(
    previous: Path | None, clusters: Path | None, others: Sequence[Path | None]
) -> bool:
    """Refuse to write any of the `others` over --previous, and say whether --clusters will."""
    from relprior.tables.writing import check_destination

    if previous is None:
        return False
    for path in filter(None, others):
        check_destination(path, [previous])
    if clusters is None:
        note("Without --clusters, this run's new ids are not kept, and may be given out again.")
        return False
    return clusters.is_file() and previous.is_file() and clusters.samefile(previous)


def keep_copy(path: Path) -> None:
    """Copy clusters.csv to the first of clusters.1.csv, clusters.2.csv and so on that is free.

    The file may hold what its successor will not: notes, or a table that was left out by mistake.
    """
    from relprior.storage.atomic import atomic_write
    from relprior.tables.reading import read_bytes

    names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
    copy, content = next(name for name in names if not name.exists()), read_bytes(str(path))
    with atomic_write(copy) as file:
        file.write(content)
    note(f"Kept the previous clusters as {copy}")
