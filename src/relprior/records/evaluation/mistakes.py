"""The merges and the splits that cost the most pairs, each with a few of its records."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.evaluation.result import Result
from relprior.records.tables import Pairs, pair_keys

WORST, EXAMPLES = 5, 3
"""Mistakes of each kind that are listed, and records of each: about a screenful."""

_COLUMNS = {
    "mistake": pl.String,
    "rank": pl.Int64,
    "pairs": pl.Int64,
    "source_table": pl.String,
    "id": pl.String,
    "cluster": pl.String,
    "entity": pl.String,
    "records": pl.Int64,
    "cells": pl.String,
}
_Costs = tuple[NDArray[np.intp], NDArray[np.int64]]
"""The group of each record, and how many pairs each group costs."""


def of_groups(result: Result, known: pl.DataFrame, merges: _Costs, splits: _Costs) -> pl.DataFrame:
    """List clusters by their wrong pairs and entities by their missed ones.

    Each has a record from its largest parts, with how many `records` that part has.
    """

    def rows(kind: str, costs: _Costs, parts: NDArray[np.intp]) -> Iterator[tuple[Any, ...]]:
        groups, cost = costs
        for rank, group in enumerate(_costliest(cost), 1):
            members = np.flatnonzero(groups == group)
            _, first, sizes = np.unique(parts[members], return_index=True, return_counts=True)
            if len(first) == 1:  # Matches connect the entity, but some of its pairs are not listed.
                first, sizes = np.arange(len(members)), np.ones_like(members)
            for part in np.argsort(-sizes, kind="stable")[:EXAMPLES]:
                source, id, entity, record = known.row(int(members[first[part]]))
                cluster, cells = _shown(result, record)
                yield kind, rank, cost[group], source, id, cluster, entity, sizes[part], cells

    return _frame(result, [*rows("merge", merges, splits[0]), *rows("split", splits, merges[0])])


def of_pairs(
    result: Result, records: pl.DataFrame, pairs: Pairs, called: NDArray[np.bool_]
) -> pl.DataFrame:
    """List wrongly decided pairs. Those of the same clusters are one mistake, with one example."""
    clusters = np.append(result.clusters, np.arange(len(result.records), len(records)))
    rows = []
    for kind, faulty in (("merge", pairs[called]), ("split", pairs[~called])):
        keys = pair_keys(clusters[faulty])
        _, first, cost = np.unique(keys, return_index=True, return_counts=True)
        for rank, group in enumerate(_costliest(cost), 1):
            for record in faulty[first[group]].tolist():
                source, id = records.select("source", "id").row(record)
                cluster, cells = _shown(result, record)
                rows.append((kind, rank, cost[group], source, id, cluster, "", 1, cells))
    return _frame(result, rows)


def _costliest(cost: NDArray) -> NDArray[np.intp]:
    return np.argsort(-cost, kind="stable")[: min(WORST, np.count_nonzero(cost))]


def _shown(result: Result, record: int) -> tuple[str, str]:
    """Return a record's cluster and its cells, as far as the result has them."""
    if not 0 <= record < len(result.records):
        return "", ""
    return result.records["cluster"][record], result.describe(record)


def _frame(result: Result, rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, _COLUMNS, orient="row")
    return frame if result.named or result.two_sided else frame.drop("source_table")
