"""Today's records beside the earlier entities, and which of those can stay as they are."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.plurals import counted
from relprior.records.labels import Labels
from relprior.records.lasting.file import Listing, Previous
from relprior.records.lasting.ids import lasting_ids
from relprior.records.lasting.recognition import recognise
from relprior.records.tables import Tables


@dataclass(frozen=True, eq=False)
class History:
    """What an earlier file of clusters says of today's records."""

    previous: Previous
    rows: NDArray[np.intp]
    """Each record's row in it, or −1 if it is new."""
    unchanged: NDArray[np.bool_]

    @property
    def earlier(self) -> NDArray[np.int64]:
        """Each record's entity then, or 0."""
        return np.append(self.previous.clusters, 0)[self.rows]

    def ids(self, groups: NDArray[np.intp], rank: NDArray[np.intp]) -> NDArray[np.int64]:
        """Return each record's lasting id, given today's groups of records."""
        return lasting_ids(groups, self.earlier, self.unchanged, rank, self.previous.highest)

    def describe(self) -> str:
        new, same = int(np.sum(self.rows < 0)), int(self.unchanged.sum())
        found = len(self.rows) - new
        return (
            f"Since the previous clusters: {counted(new, 'new record')}, {found - same:,} changed, "
            f"{len(self.previous.clusters) - found:,} deleted and {same:,} as they were."
        )

    def settled(self, tables: Tables, labels: Labels) -> NDArray[np.int64]:
        """Return each record's earlier entity if that can stay whole, and else 0.

        It cannot if it has lost a record, if one has changed, if it goes against a label, or if it
        has two records of a distinct table.
        """
        earlier = self.earlier
        shaken = np.delete(self.previous.clusters, self.rows[self.unchanged])
        labelled = earlier[labels.pairs]
        disputed = labelled[np.equal(*labelled.T) != labels.match].ravel()
        held = pl.DataFrame({"entity": earlier, "side": tables.turns}).filter(_are_distinct(tables))
        doubled = held.filter(held.is_duplicated())["entity"].to_numpy()
        return np.where(np.isin(earlier, np.concatenate([shaken, disputed, doubled])), 0, earlier)


def history_of(previous: Previous, records: Listing, tables: Tables) -> History:
    return History(previous, *recognise(previous, records, tables))


def starting_clusters(
    settled: NDArray[np.int64], nodes: NDArray[np.intp], tables: Tables
) -> NDArray[np.intp]:
    """Return the `start` of merging: for each node the first of its settled entity, or itself."""
    start = np.arange(nodes.max() + 1)
    # A distinct table's new record may be the copy of a member of an entity that it may not join.
    loose = np.isin(nodes, nodes[(settled == 0) & _are_distinct(tables)])
    members = pl.DataFrame({"entity": settled, "node": nodes}).filter((settled > 0) & ~loose)
    # Copies are one node, though they may be in two entities. Merging leaves it to part them again.
    members = members.group_by("node").agg(pl.min("entity"))
    start[members["node"]] = members.select(pl.min("node").over("entity")).to_series()
    return start


def _are_distinct(tables: Tables) -> NDArray[np.bool_]:
    return np.array([side.distinct for side in tables.sides])[tables.turns]
