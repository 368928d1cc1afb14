"""The result of resolving some tables: an entity for every record."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.lasting.file import stamped
from relprior.records.lasting.history import History
from relprior.records.lasting.ids import CHANGES, changes
from relprior.records.linkage import Linkage
from relprior.records.master.best_records import master_columns
from relprior.records.master.rules import checked_rules
from relprior.records.results import cluster_columns
from relprior.tables.frames import Frame, as_frame, is_pandas


@dataclass(frozen=True, eq=False, repr=False)
class Entities(Linkage):
    """What `RecordMatcher.resolve` returns. Its frames are of the first table's kind."""

    _hashes: pl.Series
    _history: History | None

    @property
    def clusters(self) -> Frame:
        """Each record, in order: its id, `cluster`, `cluster_size` and its cells.

        Of named tables, `source_table` comes first. The last three columns are for a later run,
        which takes this frame as `previous`.
        """
        issued = self._history.previous.highest if self._history else 0
        columns = cluster_columns(self._ids, self._tables)
        columns = stamped(columns, self._plain(self._hashes), max(issued, int(self._ids.max())))
        return as_frame(columns, like=self._tables.left.frame)

    @property
    def changes(self) -> Frame:
        """What became of the `previous` entities, if it was more than gaining or losing records.

        `change` is "new", "merged", "split", "moved" or "gone". `records` counts those that are in
        `cluster` and were in `previous_cluster`.
        """
        return self._of_kind(self._changes().to_dict())

    def master(self, rules: Mapping[str, str] | None = None) -> Frame:
        """Return a row for each entity: its best value in each column, and which record gave it.

        The best is the one that most of its records support. For a column, `rules` may say
        "source:TABLE", "latest:DATE_COLUMN" or "longest". Cells are text, spelled as they came.
        """
        fields, rank = self._model.fields, self._scores.rank
        return self._of_kind(
            master_columns(self._tables, fields, self._ids, rank, checked_rules(rules))
        )

    def summary(self) -> str:
        """Say how many matches and entities there are, and how many entities have changed."""
        if self._history is None:
            return super().summary()
        found = self._changes()
        counts = (f"{(found['change'] == change).sum():,} {change}" for change in CHANGES)
        return f"{super().summary()} Changes: {', '.join(counts)}."

    @property
    def _ids(self) -> NDArray:
        assert self._decisions.clusters is not None
        return self._decisions.clusters

    def _changes(self) -> pl.DataFrame:
        if self._history is None:
            return changes(self._ids, np.zeros_like(self._ids), self._ids[:0])
        return changes(self._ids, self._history.earlier, self._history.previous.clusters)

    def _plain(self, cells: pl.Series) -> pl.Series | NDArray:
        return cells.to_numpy() if is_pandas(self._tables.left.frame) else cells

    def _of_kind(self, columns: Mapping[str, pl.Series]) -> Frame:
        plain = {name: self._plain(cells) for name, cells in columns.items()}
        return as_frame(plain, like=self._tables.left.frame)
