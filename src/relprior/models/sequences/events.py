"""From a table with a row for each event to sequences of items, and back to the table's rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.models.sequences import event_items
from relprior.models.sequences.event_items import Spelling
from relprior.models.sequences.event_order import Rows, ordered_rows, warn_if_out_of_order
from relprior.plurals import counted
from relprior.tables.cells import FEW, Text
from relprior.tables.numbers import Mark
from relprior.tables.table import Table, listed


class Roles(NamedTuple):
    """The names of the columns that say what happened, to whom, and when.

    Without `sequence` the table is one sequence, and without `order` its rows are in order.
    """

    item: str
    sequence: str | None = None
    order: str | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in self if name is not None]


@dataclass(frozen=True)
class Layout:
    """All that is needed to read a later table as the training table was read."""

    roles: Roles
    spelling: Spelling
    # The order's decimal mark, or its order of day and month.
    convention: str | None = None

    def describe(self) -> dict[str, Any]:
        """Return the layout as JSON data."""
        spelling = asdict(self.spelling) | {"answers": list(self.spelling.answers)}
        return self.roles._asdict() | {"spelling": spelling, "convention": self.convention}

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Layout":
        """Undo `describe`. Nonsense raises ValueError, KeyError or TypeError."""
        roles = Roles(*(description[role] for role in Roles._fields))
        fields = description["spelling"]
        spelling = Spelling(**{**fields, "answers": tuple(fields["answers"])})
        conventions = description["convention"] or "", spelling.convention or ""
        texts = roles.item, *roles.names, *spelling.answers, *conventions
        if not all(isinstance(text, str) for text in texts) or spelling.width not in range(FEW + 1):
            raise ValueError("its columns are not described correctly")
        return cls(roles, spelling, description["convention"])


@dataclass(frozen=True, eq=False)
class Events:
    """A table's events. `rows[bounds[i]:bounds[i + 1]]` are the rows of sequence i, in order."""

    table: Table
    layout: Layout
    items: NDArray[np.object_]  # One for each row.
    rows: Rows
    bounds: Rows

    def sequences(self) -> list[list[Any]]:
        """Return the items of each sequence. The sequences are in order of their names."""
        items = self.items[self.rows].tolist()
        return [items[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def by_row(self, values: Sequence[Any], dtype: type) -> NDArray[Any]:
        """Turn a value for each event of each sequence into a value for each row."""
        result: NDArray[Any] = np.empty(len(self.rows), dtype)
        result[self.rows] = np.fromiter(chain.from_iterable(values), dtype, len(self.rows))
        return result

    def cells(self, name: str) -> pl.Series:
        """Return a column as the table spells it."""
        return self.table.columns[self.table.find(name)]


def training_events(table: Table, roles: Roles, match_case: bool, decimal: Mark | None) -> Events:
    """Decide how to read a table, and read it. Refuse one from which nothing can be learned."""
    if not len(table):
        raise InputError(f"{table.origin.source} has no rows. Give it a row for each event.")
    item, sequence, order = _find(table, roles)
    roles = Roles(
        table.names[item], *(i if i is None else table.names[i] for i in (sequence, order))
    )
    spelling = event_items.spelling_of_column(table, item, match_case, decimal)
    events = read_events(table, Layout(roles, spelling), (), decimal)
    if all(value is None for value in events.items):
        raise InputError(
            f"{table.origin.source}, column {roles.item!r} is blank in every row. Choose the "
            "column that says what happened."
        )
    if len(events.bounds) > len(table):
        cause = f"a different {roles.sequence!r} in every row" if len(table) > 1 else "one row"
        raise InputError(
            f"{table.origin.source} has {cause}, so no event follows another. Give more rows, and "
            "a column that the events of one sequence share, such as a session or a user."
        )
    return events


def read_events(table: Table, layout: Layout, known: Sequence[Any], decimal: Mark | None) -> Events:
    """Read a table's events. A cell that spells one of the `known` items becomes that item."""
    item, sequence, order = columns = _find(table, layout.roles)
    if not len(table):
        return Events(
            table, layout, np.empty(0, object), np.empty(0, np.intp), np.zeros(1, np.intp)
        )
    items = event_items.read_items(table, item, layout.spelling, known, decimal)
    owners = np.zeros(len(table), np.intp)
    if sequence is not None:
        owners = _owners(table, sequence, layout.spelling.match_case)
    if order is None:
        warn_if_out_of_order(table, [i for i in columns if i is not None], owners)
        rows = np.argsort(owners, kind="stable")
    else:
        rows, convention = ordered_rows(table, order, owners, decimal, layout.convention)
        layout = replace(layout, convention=convention)
    return Events(table, layout, items, rows, np.r_[0, np.bincount(owners).cumsum()])


def _find(table: Table, roles: Roles) -> tuple[int, int | None, int | None]:
    if not all(isinstance(name, str) for name in (roles.item, *roles.names)):
        raise InputError(f"Columns are named by strings, but these are {tuple(roles)!r}.")
    item = table.find(roles.item)
    sequence, order = (None if name is None else table.find(name) for name in roles[1:])
    if len({item, sequence, order} - {None}) < len(roles.names):
        raise InputError(
            f"The item, the sequence and the order need a column each, but they are "
            f"{listed(roles.names)}. Name a different column for each."
        )
    return item, sequence, order


def _owners(table: Table, column: int, match_case: bool) -> Rows:
    """Number the sequences by name, so that the order of the rows cannot change a fit."""
    text = Text(table.columns[column]).distinct
    spelling = Spelling.of_text(text, match_case)
    event_items.warn_of_letter_case(table, column, text, spelling)
    keys = spelling.keys(text.cells)
    owners = text.spread(keys.rank("dense").fill_null(0).to_numpy()).astype(np.intp)
    blanks = np.flatnonzero(owners == 0)
    if not len(blanks):
        return owners - 1
    blank = f"{table.place(int(blanks[0]), column)} is blank ({counted(len(blanks), 'row')} in all)"
    # That is how merged cells are saved. Pooling the rest would join all the sequences into one.
    if len(blanks) + owners.max() == len(owners) and 2 * len(blanks) >= len(owners):
        raise InputError(
            f"{blank}, and no sequence is named twice. Name the sequence in each of its rows, or "
            "read the table as one sequence."
        )
    warnings.warn(
        f"{blank}. Those rows are read as one more sequence. Fill them in, or delete them, if "
        "they do not belong together.",
        RelpriorWarning,
        stacklevel=2,
    )
    return owners
