"""Bringing earlier entities up to date with a saved matcher, at the cost of what has changed.

The earlier entities stay whole while the new records look for neighbours among them. Those that
one joins are then taken apart, and their records search and merge afresh: an entity that has not
searched knows no rivals, and would too readily merge with another.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.chunks import Advance, part_of
from relprior.records.entities.resolution import Resolution
from relprior.records.features.candidates import search
from relprior.records.features.encoding import encode
from relprior.records.features.values import read_values
from relprior.records.labels import Labels
from relprior.records.lasting.history import History
from relprior.records.model import Model, resolve
from relprior.records.scoring.grader import Grader
from relprior.records.tables import Tables


def updated(
    model: Model, tables: Tables, labels: Labels, history: History, advance: Advance
) -> Resolution:
    """Return the entities. Only the records of those that were merged afresh have candidates."""
    values = read_values(tables, model.fields)
    encoded = encode(tables, model.fields, values, model.rarities)

    def around(settled: NDArray[np.int64], turn: int) -> Resolution:
        found = search(encoded, part_of(advance, turn, 2), queries=np.flatnonzero(settled == 0))
        grader = Grader(model.fields, values, encoded, found.pairs, model.scale)
        return resolve(model, grader, labels, _start(settled, grader.nodes, tables))

    settled = _settled(history, tables, labels)
    found = around(settled, 0)
    clusters = found.clusters(labels)
    joined = settled[np.isin(clusters, clusters[settled == 0]) & (settled > 0)]
    if len(joined):
        found = around(np.where(np.isin(settled, joined), 0, settled), 1)
    advance(1.0)
    return found


def _settled(history: History, tables: Tables, labels: Labels) -> NDArray[np.int64]:
    """Return each record's earlier entity if that can stay whole, and else 0.

    It cannot if it has lost a record, if one has changed, if it goes against a label, or if it has
    two records of a distinct table.
    """
    earlier = history.earlier
    shaken = np.delete(history.previous.clusters, history.rows[history.unchanged])
    labelled = earlier[labels.pairs]
    disputed = labelled[np.equal(*labelled.T) != labels.match].ravel()
    held = pl.DataFrame({"entity": earlier, "side": tables.turns}).filter(_are_distinct(tables))
    doubled = held.filter(held.is_duplicated())["entity"].to_numpy()
    return np.where(np.isin(earlier, np.concatenate([shaken, disputed, doubled])), 0, earlier)


def _start(settled: NDArray[np.int64], nodes: NDArray[np.intp], tables: Tables) -> NDArray[np.intp]:
    """Return for each node the first of its settled entity, or itself."""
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
