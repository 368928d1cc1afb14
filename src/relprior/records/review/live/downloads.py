"""The results as files: what `link` would write, with all the labels learned from."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from relprior.errors import InputError
from relprior.records.decisions import decide
from relprior.records.labels import PAIR_COLUMNS
from relprior.records.lasting.file import listing_of, read_previous
from relprior.records.lasting.history import history_of
from relprior.records.linkage import Linkage
from relprior.records.master.best_records import priorities_of
from relprior.records.master.rules import checked_rules
from relprior.records.pool import Entities
from relprior.records.review.live.desk import Desk
from relprior.records.review.live.snapshot import Snapshot
from relprior.records.tables import Tables
from relprior.tables.frames import Frame
from relprior.tables.reading import read_bytes
from relprior.tables.table import listed, quoted
from relprior.tables.writing import TYPED_SUFFIXES, defused, write_table


class Downloads:
    """`offered` has the extensions of each result. Faulty options are refused at the start."""

    def __init__(
        self,
        tables: Tables,
        ignore: Sequence[str],
        previous: Frame | None,
        rules: Mapping[str, str] | None,
    ) -> None:
        if not tables.single and (previous is not None or rules):
            raise InputError(
                "previous and rules are about entities, but a pair of tables is only linked. "
                "To pool the two, name them, as in {'crm': a, 'shop': b}."
            )
        if checked := checked_rules(rules):
            priorities_of(checked, tables)
        self._tables, self._rules, self._history = tables, rules, None
        self._records = listing_of(tables, ignore)
        if previous is not None:
            self._history = history_of(read_previous(previous, tables), self._records, tables)
        results = ["master", "clusters", "matches"] if tables.single else ["matches"]
        self.offered = {name: [".csv", ".xlsx"] for name in results} | {"labels": [".csv"]}

    def content(self, desk: Desk, file: str) -> bytes:
        """Return a file such as clusters.csv. That waits for the learning."""
        files = [name + suffix for name, suffixes in self.offered.items() for suffix in suffixes]
        if file not in files:
            raise InputError(f"There is no {quoted(file)} to download, only {listed(files)}.")
        desk.state()  # Notices an edit to the labels.
        if file == "labels.csv":
            return read_bytes(str(desk.file.path))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, file)
            table, ids = self._table(desk.learner.caught_up(), path.stem)
            columns = table.to_dict()
            if path.suffix not in TYPED_SUFFIXES:
                columns = defused(columns, ids)[0]
            write_table(path, list(columns.items()), retype=False)
            return path.read_bytes()

    def _table(self, snapshot: Snapshot, name: str) -> tuple[pl.DataFrame, Sequence[str]]:
        """Return a result, and the names of its columns of ids."""
        model, scores, labels = snapshot.model, snapshot.scores, snapshot.scores.labels
        found, history = decide(scores, model.threshold, labels), self._history
        if history and found.clusters is not None:
            found = replace(found, clusters=history.ids(found.clusters, scores.rank))
        if name == "matches":
            matches = Linkage(model, scores, found, labels).matches(details=True)
            plain = pl.col("probability").round(6), pl.col("match").cast(pl.Int8)
            return matches.with_columns(*plain), PAIR_COLUMNS
        entities = Entities(model, scores, found, labels, self._records.hashes, history)
        if name == "master":
            return entities.master(self._rules), ["cluster"]
        return (clusters := entities.clusters), clusters.columns[: 1 + self._tables.pooled]
