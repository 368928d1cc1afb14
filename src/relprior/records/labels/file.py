"""The file in which `relprior label` and `relprior review` keep their answers.

It is read afresh for each change, so that edits made meanwhile in a spreadsheet are kept.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from relprior.errors import InputError, RelpriorWarning
from relprior.records.labels import LABEL_COLUMNS, Labels, read_answers, read_labels, read_pairs
from relprior.records.labels.reading import FORMAT_VERSION, TABLE_COLUMNS, names_tables
from relprior.records.tables import Pairs, Tables
from relprior.tables.appending import TextTable
from relprior.tables.table import Table, quoted
from relprior.tables.writing import is_formula

_NOT_TEXT = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")
_VERSION_2 = ("left_table", "left_id", "right_table", "right_id", "match", "format_version")

Answers = dict[tuple[int, int], bool | None]
"""For pairs of records, whether they match. None stands for a skip."""


class Revision(NamedTuple):
    """The pairs that were given a row, and the text of the rows that those replaced."""

    added: list[tuple[int, int]]
    removed: list[str]


@dataclass(frozen=True, eq=False)
class LabelFile:
    """Labels on pairs of records of some tables. A skipped pair has a row with no answer."""

    path: Path
    tables: Tables

    def start(self) -> None:
        """Make the file if there is none, and refuse or warn of what is amiss in it."""
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} cannot hold labels. Name a plain file.")
        is_new = not self.path.exists() or not self.path.stat().st_size
        if is_new and self.path.suffix.lower() in _NOT_TEXT:
            raise InputError(f"Labels are kept as CSV, so call {self.path} labels.csv, say.")
        if is_new:
            self._text().write()
        read_labels(self._text().table(), self.tables)
        if self.tables.pooled and not names_tables(self._text().table(), self.tables):
            self._upgrade()
        ids = self.tables.ids
        if len(formulas := ids.filter(is_formula(ids))):
            warnings.warn(
                f"A spreadsheet would take the id {quoted(formulas[0])} for a formula. To edit "
                f"{self.path} in one, import its columns as text.",
                RelpriorWarning,
                stacklevel=2,
            )

    def read(self) -> tuple[Labels, Pairs]:
        """Return the labels, and every pair that has a row, with an answer or without."""
        with _warned_at_start():
            table = self._text().table()
            return read_labels(table, self.tables), read_pairs(table, self.tables)

    def add(self, left: int, right: int, match: bool | None) -> None:
        """Store the answer on two records. None stands for a skip."""
        self.revise({(left, right): match})

    def remove(self, left: int, right: int) -> None:
        """Take out the last row on two records, if it is still there."""
        self.restore(Revision([(left, right)], []))

    def revise(self, answers: Answers) -> Revision:
        """Store some answers all at once, in the place of any rows that say otherwise."""
        with _warned_at_start():
            table = (text := self._text()).table()
            pairs = map(frozenset, read_pairs(table, self.tables).tolist())
            rows = list(zip(pairs, read_answers(table).tolist(), strict=True))
            wanted = {frozenset(pair): _code(match) for pair, match in answers.items()}
            placed = zip(table.positions, rows, strict=True)
            stale = [line for line, (pair, code) in placed if wanted.get(pair, code) != code]
            held = set(rows)
            new = [pair for pair in answers if (frozenset(pair), _code(answers[pair])) not in held]
            spelled = text.spelled([self._row(table, *pair, answers[pair]) for pair in new])
            text, removed = text.with_rows(spelled).without_rows(stale)
            text.write()
        return Revision(new, removed)

    def restore(self, revision: Revision) -> None:
        """Take back a revision all at once, and keep whatever else has changed since."""
        with _warned_at_start():
            table = (text := self._text()).table()
            pairs = map(frozenset, read_pairs(table, self.tables).tolist())
            last = dict(zip(pairs, table.positions, strict=True))
            added = [last[pair] for pair in map(frozenset, revision.added) if pair in last]
            text.with_rows(revision.removed).without_rows(added)[0].write()

    def _row(self, table: Table, left: int, right: int, match: bool | None) -> dict[str, str]:
        ids = self.tables.ids.gather([left, right])
        answer = "" if match is None else str(int(match))
        row = dict(zip(LABEL_COLUMNS, [*ids, answer], strict=True))
        if names_tables(table, self.tables):
            return row | self._names(left, right, table.matches("format_version"))
        return row

    def _upgrade(self) -> None:
        """Name the tables in a file of version 1, so that it can hold any pair of a pool."""
        text = self._text()
        added = self._names(0, len(self.tables) - 1, not text.table().matches("format_version"))
        text.with_columns(added).write()
        warnings.warn(
            f"{self.path} has gained the columns {', '.join(added)}, since its pairs may now be of "
            "any of the tables.",
            RelpriorWarning,
            stacklevel=3,
        )

    def _text(self) -> TextTable:
        text = TextTable.read(self.path) if self.path.exists() else TextTable(self.path, "")
        header = _VERSION_2 if self.tables.pooled else LABEL_COLUMNS
        return text if text.text.strip() else replace(text, text=",".join(header) + "\n")

    def _names(self, left: int, right: int, versioned: object) -> dict[str, str]:
        names = dict(zip(TABLE_COLUMNS, self.tables.names.gather([left, right]), strict=True))
        return names | ({"format_version": str(FORMAT_VERSION)} if versioned else {})


def _code(match: bool | None) -> int:
    """Return an answer as `read_answers` does."""
    return -1 if match is None else int(match)


def _warned_at_start() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=RelpriorWarning)
