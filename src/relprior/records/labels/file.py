"""The file in which `relprior label` keeps its answers.

It is read afresh for each change, so that edits made meanwhile in a spreadsheet are kept.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from relprior.errors import InputError, RelpriorWarning
from relprior.records.labels import LABEL_COLUMNS, Labels, read_labels, read_pairs
from relprior.records.labels.reading import FORMAT_VERSION, TABLE_COLUMNS, names_tables
from relprior.records.tables import Pairs, Tables, pair_keys
from relprior.tables.appending import TextTable
from relprior.tables.table import quoted
from relprior.tables.writing import is_formula

_NOT_TEXT = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")
_VERSION_2 = ("left_table", "left_id", "right_table", "right_id", "match", "format_version")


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
        ids = self.tables.ids.gather([left, right])
        answer = "" if match is None else str(int(match))
        row = dict(zip(LABEL_COLUMNS, [*ids, answer], strict=True))
        with _warned_at_start():
            text = self._text()
            if names_tables(text.table(), self.tables):
                row |= self._names(left, right, text.table().matches("format_version"))
            text.with_row(row).write()

    def remove(self, left: int, right: int) -> None:
        """Take out the last row on two records, if it is still there."""
        with _warned_at_start():
            text = self._text()
            table = text.table()
            keys = pair_keys(read_pairs(table, self.tables))
            if len(rows := np.flatnonzero(keys == pair_keys(np.array([[left, right]])))):
                text.without_row(table.positions[int(rows[-1])]).write()

    def _text(self) -> TextTable:
        text = TextTable.read(self.path) if self.path.exists() else TextTable(self.path, "")
        header = _VERSION_2 if self.tables.pooled else LABEL_COLUMNS
        return text if text.text.strip() else replace(text, text=",".join(header) + "\n")

    def _names(self, left: int, right: int, versioned: object) -> dict[str, str]:
        names = dict(zip(TABLE_COLUMNS, self.tables.names.gather([left, right]), strict=True))
        return names | ({"format_version": str(FORMAT_VERSION)} if versioned else {})


def _warned_at_start() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=RelpriorWarning)
