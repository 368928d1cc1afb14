"""Tables of pairs and of labels: from ids to the numbers of records."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted
from relprior.records.tables import Pairs, Side, Tables, pair_keys
from relprior.tables.frames import Frame, as_table
from relprior.tables.numbers import parse
from relprior.tables.table import Table, listed, quoted

PAIR_COLUMNS = ("left_id", "right_id")
LABEL_COLUMNS = (*PAIR_COLUMNS, "match")
TABLE_COLUMNS = ("left_table", "right_table")
FORMAT_VERSION = 2
"""Of labels with `TABLE_COLUMNS`. Any version after 1 says so in a column `format_version`."""

_WORDS = {
    **dict.fromkeys(("y", "t", "match", "same", "ja", "oui", "si", "sí"), "1"),
    **dict.fromkeys(("n", "f", "non-match", "no match", "different", "nein", "non"), "0"),
    **dict.fromkeys(("skip", "s", "?", "unsure"), ""),
}


class Labels(NamedTuple):
    """Distinct pairs, and whether each is a match."""

    pairs: Pairs
    match: NDArray[np.bool_]

    @classmethod
    def none(cls) -> "Labels":
        return cls(np.empty((0, 2), np.intp), np.empty(0, bool))

    def of(self, pairs: Pairs) -> NDArray[np.int8]:
        """Return for each pair 1 if it is labelled a match, 0 if a non-match, and −1 if neither."""
        known = pl.Series(pair_keys(pairs)).replace_strict(
            pair_keys(self.pairs), self.match.astype(np.int8), default=-1, return_dtype=pl.Int8
        )
        return known.to_numpy()


def read_pairs(frame: Frame, tables: Tables) -> Pairs:
    """Return the pairs in `left_id` and `right_id`, row for row, of the tables that are named.

    If none are named, the left ids are of the first table, and the right ones of the second.
    """
    table = as_table(frame, "The table of pairs")
    if names_tables(table, tables):
        columns = zip(TABLE_COLUMNS, PAIR_COLUMNS, strict=True)
        return np.column_stack(
            [read_records(table, table.find(name), table.find(id), tables) for name, id in columns]
        )
    if len(tables.sides) > 2 and len(table):
        raise InputError(
            f"{table.origin.source} does not say which of the {len(tables.sides)} tables its ids "
            "are of. Add the columns left_table and right_table, with one of "
            f"{listed(side.name for side in tables.sides)} in each cell."
        )
    sides = zip(PAIR_COLUMNS, (tables.left, tables.right), strict=True)
    return np.column_stack([_records(table, table.find(name), side) for name, side in sides])


def names_tables(table: Table, tables: Tables) -> bool:
    """Say whether pairs name their tables. A result has `left_table` too, for a column `table`."""
    if not all(map(table.matches, TABLE_COLUMNS)):
        return False
    given = {cell for name in TABLE_COLUMNS for cell in table.columns[table.find(name)].unique()}
    known = {side.name for side in tables.sides}
    return tables.pooled or str(FORMAT_VERSION) in _versions(table) or given <= known


def read_records(table: Table, name: int, id: int, tables: Tables) -> NDArray[np.intp]:
    """Return the records that two columns give, by the name of their table and their id."""
    names, records = table.columns[name], np.full(len(table), -1, np.intp)
    exact = names.is_in([side.name for side in tables.sides])
    for side in tables.sides:
        loosely = ~exact & (loose(names) == loose(pl.Series([side.name]))[0])
        rows = ((names == side.name) | loosely).arg_true()
        own = tuple(column.gather(rows) for column in table.columns)
        part = replace(table, columns=own, positions=table.positions.gather(rows))
        records[rows.to_numpy()] = _records(part, id, side)
    for row in np.flatnonzero(records < 0)[:1].tolist():
        raise InputError(
            f"{table.place(row, name)} holds {quoted(names[row])}, but the tables are "
            f"{listed(side.name for side in tables.sides)}. Correct the name, delete the row, "
            "or add that table."
        )
    return records


def read_labels(frame: Frame | None, tables: Tables) -> Labels:
    """Return each labelled pair once. Those with no answer, or with both, are left out."""
    if frame is None:
        return Labels.none()
    table = as_table(frame, "The table of labels")
    answers, pairs = read_answers(table), np.sort(read_pairs(table, tables), axis=1)
    usable = (answers >= 0) & (pairs[:, 0] != pairs[:, 1])
    if not tables.single and (within := usable & np.equal(*tables.turns[pairs].T)).any():
        usable &= ~within
        _warn(
            f"{table.origin.source} has {counted(int(within.sum()), 'label')} within one table, "
            "left out here, since two tables are only linked to each other. To use them, look for "
            "duplicates too, with --clusters."
        )
    rows = np.flatnonzero(usable)
    _, first, group = np.unique(pair_keys(pairs[rows]), return_index=True, return_inverse=True)
    share = np.bincount(group, answers[rows]) / np.bincount(group)
    agreed = (share == 0) | (share == 1)
    if not agreed.all():
        _warn_of_contradictions(table, rows[first[~agreed]])
    return Labels(pairs[rows[first[agreed]]], share[agreed] == 1)


def read_answers(table: Table) -> NDArray[np.int8]:
    """Return the column `match` as 1 for yes, 0 for no, and −1 for a pair that was skipped."""
    _require_known_version(table)
    column = table.find("match")
    cells = table.columns[column].str.to_lowercase().replace(_WORDS)
    values = parse(cells, "point").fill_null(parse(cells, "comma")).cast(pl.Float64)
    if len(faulty := ((cells != "") & ~values.is_in([0.0, 1.0]).fill_null(False)).arg_true()):
        raise InputError(
            f"{table.place(faulty[0], column)} holds {quoted(table.columns[column][faulty[0]])}. "
            "Write 1 or yes for a match, 0 or no for a non-match, or nothing if unsure."
        )
    return values.fill_null(-1).cast(pl.Int8).to_numpy()


def _records(table: Table, column: int, side: Side) -> NDArray[np.intp]:
    ids = table.columns[column]
    rows = _rows(ids, side.ids)
    if rows.has_nulls():
        exact, rows = rows, rows.fill_null(_rows(loose(ids), loose(side.ids)))
        if rows.has_nulls():
            raise _unknown_ids(table, column, side, rows.is_null().arg_true())
        row = exact.is_null().arg_true()[0]
        _warn(
            f"{table.place(row, column)} holds {quoted(ids[row])}, which is taken to be the id "
            f"{quoted(side.ids[rows[row]])}. A spreadsheet may have changed it."
        )
    return side.first + rows.to_numpy().astype(np.intp)


def _rows(ids: pl.Series, among: pl.Series) -> pl.Series:
    """Return the one row that has each id, or null."""
    rows = among.is_in(ids.implode()).arg_true()
    rows = rows.filter(among.gather(rows).is_unique())
    return ids.replace_strict(among.gather(rows), rows, default=None, return_dtype=pl.UInt32)


def loose(ids: pl.Series) -> pl.Series:
    """Return what is left of ids after a spreadsheet has taken them for numbers."""
    return ids.str.strip_prefix("'").str.replace(r"^0*(\d+)(?:[.,]0+)?$", "$1").str.to_lowercase()


def _unknown_ids(table: Table, column: int, side: Side, rows: pl.Series) -> InputError:
    unknown = table.columns[column].gather(rows).unique(maintain_order=True)
    others = f" Nor has it {listed(unknown[1:], 5)}." if len(unknown) > 1 else ""
    numbered = ", whose ids are its row numbers from 1," if side.id_column is None else ""
    return InputError(
        f"{table.place(rows[0], column)} holds the id {quoted(unknown[0])}, but "
        f"{side.table.origin.mid_sentence}{numbered} has no such record.{others} "
        "Correct the id or delete the row, and check that the tables are in the right order."
    )


def _versions(table: Table) -> set[str]:
    columns = (table.columns[i] for i in table.matches("format_version"))
    return {cell.removesuffix(".0") for column in columns for cell in column.unique()} - {""}


def _require_known_version(table: Table) -> None:
    if later := _versions(table) - {"1", str(FORMAT_VERSION)}:
        raise InputError(
            f"{table.origin.source} has the label format {quoted(max(later))}, and this "
            f"relprior reads formats up to {FORMAT_VERSION}. Upgrade relprior."
        )


def _warn_of_contradictions(table: Table, rows: NDArray[np.intp]) -> None:
    left, right = (table.columns[table.find(name)].gather(rows) for name in PAIR_COLUMNS)
    pairs = listed((f"{a} with {b}" for a, b in zip(left, right, strict=True)), 5)
    _warn(
        f"{table.origin.source} has contradictory labels, both yes and no, for {pairs}. "
        "They are dropped. Keep one answer for each pair."
    )


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=2)
