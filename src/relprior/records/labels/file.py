"""The file in which `relprior label` keeps its answers.

It is read afresh for each change, so that edits made meanwhile in a spreadsheet are kept.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from relprior.errors import InputError, RelpriorWarning
from relprior.records.labels import LABEL_COLUMNS, Labels, read_labels, read_pairs
from relprior.records.tables import Pairs, Tables, pair_keys
from relprior.tables.appending import TextTable
from relprior.tables.table import quoted
from relprior.tables.writing import is_formula

_NOT_TEXT = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")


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
        ids = pl.concat([side.ids for side in self.tables.sides])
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
        sides = zip((self.tables.left, self.tables.right), (left, right), strict=True)
        ids = [side.ids[record - side.first] for side, record in sides]
        answer = "" if match is None else str(int(match))
        with _warned_at_start():
            self._text().with_row(dict(zip(LABEL_COLUMNS, [*ids, answer], strict=True))).write()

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
        return text if text.text.strip() else replace(text, text=",".join(LABEL_COLUMNS) + "\n")


def _warned_at_start() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=RelpriorWarning)
