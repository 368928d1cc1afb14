"""What is evaluated: a table of clusters or of matches, as `relprior link` writes them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from relprior.errors import InputError
from relprior.records.labels.reading import PAIR_COLUMNS, TABLE_COLUMNS, loose, read_answers
from relprior.records.lasting.file import STAMPS, require_known_format
from relprior.records.results import SIDES
from relprior.records.tables import Pairs, pair_keys
from relprior.tables.numbers import parse
from relprior.tables.table import Table, data_columns, listed, quoted

_ABOUT_CLUSTERS = ("source_table", "cluster", "cluster_size", *STAMPS)


@dataclass(frozen=True, eq=False)
class Result:
    """Records and what was decided of them. They are numbered by table and id, not by row."""

    table: Table
    records: pl.DataFrame
    """Each record's `source`, `id`, `cluster` as it is spelled, and first `row` in the table."""
    clusters: NDArray[np.intp]
    """Each record's cluster, from 0. For a list of matches, the records that they connect."""
    matches: Pairs | None = None
    """The matches, or None if they are all the pairs within the clusters."""
    rejected: tuple[Pairs, NDArray[np.float64]] | None = None
    """The non-matches that a table of pairs lists, and their probabilities. None for clusters."""
    two_sided: bool = False
    """Whether two tables were linked. Their `source` is then "left" and "right"."""

    @property
    def whole(self) -> bool:
        """Whether every record is there. A table of pairs lacks those that are in no pair."""
        return self.rejected is None

    @property
    def named(self) -> bool:
        """Whether the table says which source each record is from."""
        return not self.two_sided and bool((self.records["source"] != "").any())

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the decisions, which neither the order of rows nor lost zeros change."""
        names = self.records["source"] + "\0" + loose(self.records["id"])
        digest = hashlib.sha256("\n".join(names).encode())
        decided = self.clusters if self.matches is None else self.matches
        digest.update(decided.astype("<i8").tobytes())
        return f"r{digest.hexdigest()[:16]}"  # The letter keeps it text in a spreadsheet.

    def calls(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Say whether each pair is a match. A record numbered −1 is not there, and has none."""
        if self.matches is not None:
            return np.isin(pair_keys(pairs), pair_keys(self.matches))
        return (pairs >= 0).all(axis=1) & np.equal(*np.append(self.clusters, -1)[pairs].T)

    def cells(self) -> pl.DataFrame:
        """Return the records of a table of clusters, without their ids."""
        rows = self.records["row"]
        columns = {self.table.names[i]: self.table.columns[i] for i in self._own_columns}
        return pl.DataFrame({name: cells.gather(rows) for name, cells in columns.items()})

    def describe(self, record: int) -> str:
        """Return a record's cells on one line."""
        row, columns = self.records["row"][record], self._own_columns
        if not self.whole:
            turn, row = divmod(row, len(self.table))
            columns = [i for i in columns if self.table.names[i].startswith(f"{SIDES[turn]}_")]
        cells = (" ".join(self.table.columns[i][row].split()) for i in columns)
        return " | ".join(filter(None, cells))

    @cached_property
    def _own_columns(self) -> list[int]:
        table = self.table
        names = _ABOUT_CLUSTERS if self.whole else (*PAIR_COLUMNS, *TABLE_COLUMNS)
        taken = {i for name in names for i in table.matches(name)}
        taken |= {_id_column(table)} if self.whole else set()
        return [i for i in data_columns(table) if i not in taken]


def read_result(table: Table) -> Result:
    """Read a table of pairs if it has `left_id` and `right_id`, or else one of clusters."""
    if all(map(table.matches, PAIR_COLUMNS)) and not table.matches("cluster_size"):
        return _of_pairs(table)
    if not table.matches("cluster") or len(table.names) < 2:
        raise InputError(
            f"{table.origin.source} has the columns {listed(table.names)}, so it holds neither "
            "clusters (id and cluster) nor matches (left_id and right_id). "
            "Give a file that `relprior link` wrote with --clusters or -o."
        )
    if _is_master_list(table):
        raise InputError(
            f"{table.origin.source} is a master list, with a row for each entity and not for each "
            "record. Give the file that `relprior link` wrote with --clusters."
        )
    return _of_clusters(table)


def filled(table: Table, column: int) -> pl.Series:
    """Return a column, if none of its cells is empty."""
    if len(blank := (table.columns[column] == "").arg_true()):
        raise InputError(f"{table.place(blank[0], column)} is empty. Fill it in or delete the row.")
    return table.columns[column]


def optional(table: Table, name: str) -> pl.Series | None:
    """Return the column of that name, if there is one."""
    return table.columns[table.find(name)] if table.matches(name) else None


def pair_ends(table: Table, two_sided: bool) -> tuple[pl.Series | None, pl.Series]:
    """Return the tables, if known, and the ids of the left records and then of the right ones."""
    ids = pl.concat([filled(table, table.find(name)) for name in PAIR_COLUMNS])
    if names_tables(table):
        return pl.concat([filled(table, table.find(name)) for name in TABLE_COLUMNS]), ids
    return pl.Series(np.repeat(SIDES, len(table)), dtype=pl.String) if two_sided else None, ids


def connected(links: Pairs, nodes: int) -> NDArray[np.intp]:
    """Return for each node the number of the group that the links connect it to."""
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(nodes, nodes))
    return _numbered(connected_components(graph, directed=False)[1])


def names_tables(table: Table) -> bool:
    """Say whether pairs name their tables. After `probability`, `left_table` is a record's cell."""
    end = min(table.matches("probability"), default=len(table.names))
    return all(min(table.matches(name), default=end) < end for name in TABLE_COLUMNS)


def _is_master_list(table: Table) -> bool:
    """Say whether the columns are those of --master: values, then where each is from."""
    values = table.names[2 : len(table.names) // 2 + 1]
    return list(table.names) == ["cluster", "cluster_size", *values, *(f"{v}_from" for v in values)]


def _of_clusters(table: Table) -> Result:
    require_known_format(table)
    column = _id_column(table)
    records = _records(
        optional(table, "source_table"), filled(table, column), filled(table, table.find("cluster"))
    )
    if len(repeated := records.filter(~pl.struct("source", "id").is_first_distinct())):
        raise InputError(
            f"{table.place(repeated['row'][0], column)} repeats the id "
            f"{quoted(repeated['id'][0])}. A record is in one cluster, so keep one of its rows."
        )
    return Result(table, records, _numbered(records["cluster"].rank("dense").to_numpy()))


def _of_pairs(table: Table) -> Result:
    clustered = bool(table.matches("cluster"))
    two_sided = not (clustered or names_tables(table))
    sources, ids = pair_ends(table, two_sided)
    ends = _records(sources, ids, None).with_columns(record=pl.struct("source", "id").rle_id())
    records = ends.filter(pl.col("record").is_first_distinct()).drop("record")
    pairs = np.sort(ends.sort("row")["record"].to_numpy().astype(np.intp).reshape(2, -1).T, axis=1)

    match = read_answers(table) == 1 if table.matches("match") else np.ones(len(table), bool)
    chance = np.zeros(len(table))
    if (cells := optional(table, "probability")) is not None:
        chance = parse(cells, "point").fill_null(parse(cells, "comma")).fill_null(0).to_numpy()
    order = np.argsort(~match, kind="stable")
    rows = order[np.unique(pair_keys(pairs[order]), return_index=True)[1]]
    rows = rows[np.not_equal(*pairs[rows].T)]
    yes, no = rows[match[rows]], rows[~match[rows]]

    links = pairs[yes]
    if clustered:  # A cluster may hang together by pairs that are not listed.
        names = table.columns[table.find("cluster")].gather(yes).rank("dense").to_numpy()
        links = np.vstack([links, np.column_stack([links[:, 0], len(records) + names])])
    clusters = connected(links, len(records) + len(yes) + 1)[: len(records)]
    rejected = pairs[no], chance[no].astype(np.float64)
    matches = None if clustered else pairs[yes]
    return Result(table, records, clusters, matches, rejected, two_sided)


def _records(sources: pl.Series | None, ids: pl.Series, clusters: pl.Series | None) -> pl.DataFrame:
    blank = pl.repeat("", len(ids), eager=True)
    columns = {"source": sources, "id": ids, "cluster": clusters}
    frame = pl.DataFrame({name: blank if each is None else each for name, each in columns.items()})
    frame = frame.with_row_index("row").with_columns(loose=loose(ids))
    return frame.sort("source", "loose", "id", "row").drop("loose")


def _id_column(table: Table) -> int:
    """Return the column of ids. Clusters of one table begin with it, under the table's own name."""
    taken = {i for name in _ABOUT_CLUSTERS for i in table.matches(name)}
    if table.find("cluster") == 1 and 0 not in taken and table.matches("cluster_size"):
        return 0
    others = [i for i in data_columns(table) if i not in taken]
    return others[0] if others and not table.matches("id") else table.find("id")


def _numbered(groups: NDArray) -> NDArray[np.intp]:
    """Number groups from 0, in the order in which they first appear."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group]
