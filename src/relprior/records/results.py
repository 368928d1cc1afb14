"""Decisions as the columns of a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.decisions import Decisions
from relprior.records.features.fields import common_columns, in_order
from relprior.records.scores import Learned, Scores
from relprior.records.sources import joined_cells
from relprior.records.tables import Pairs, Tables
from relprior.tables.frames import gathered, is_pandas
from relprior.tables.table import data_columns
from relprior.tables.writing import unused_name

SIDES = ("left", "right")


def decision_columns(decisions: Decisions, tables: Tables) -> dict[str, Any]:
    """Return the ids, the probability, the decision and, within one table, a match's cluster."""
    columns: dict[str, Any] = {}
    for name, side, records in zip(
        SIDES, (tables.left, tables.right), decisions.pairs.T, strict=True
    ):
        if tables.pooled:
            columns[f"{name}_table"] = _texts(tables, tables.names, records)
            columns[f"{name}_id"] = _texts(tables, tables.ids, records)
            continue
        rows = records - side.first
        ids = rows + 1 if side.id_column is None else gathered(side.frame, side.id_column, rows)
        columns[f"{name}_id"] = ids
    columns |= {"probability": decisions.probability, "match": decisions.match}
    if decisions.clusters is not None:
        columns["cluster"] = np.where(decisions.match, decisions.clusters[decisions.pairs[:, 0]], 0)
    return columns


def detailed_columns(decisions: Decisions, model: Learned, scores: Scores) -> dict[str, Any]:
    """Add both records, column beside column, and each field's share of the evidence.

    A share is positive if it speaks for a match. A pair's shares add up to 1, their signs aside.
    """
    tables = scores.tables
    columns = decision_columns(decisions, tables)
    both = _pooled_records if tables.pooled else _records
    for name, cells in both(decisions.pairs, model, tables):
        columns[unused_name(name, columns)] = cells

    evidence = scores.evidence(decisions.pairs)
    shares = evidence / np.maximum(np.abs(evidence).sum(axis=1, keepdims=True), 1e-9)
    for source, share in zip(scores.sources, shares.T, strict=True):
        columns[unused_name(f"evidence_{source}", columns)] = share.round(3) + 0.0
    return columns


def cluster_columns(numbers: NDArray[np.intp], tables: Tables) -> dict[str, Any]:
    """Return every record with its cluster. Those of a pool are text, under their table's name."""
    side, rows = tables.left, np.arange(len(numbers))
    names = side.table.names
    _, entity, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    found = [("cluster", numbers), ("cluster_size", sizes[entity])]
    if tables.pooled:
        cells = [("source_table", tables.names), ("id", tables.ids), *pooled_cells(tables).items()]
        shown = [(name, _texts(tables, each, rows)) for name, each in cells]
        shown[2:2] = found
    else:
        own = [i for i in data_columns(side.table) if i != side.id_column]
        shown = [
            ("id", rows + 1)
            if side.id_column is None
            else (names[side.id_column], gathered(side.frame, side.id_column, rows)),
            *found,
            *((names[i], gathered(side.frame, i, rows)) for i in own),
        ]
    columns: dict[str, Any] = {}
    for name, values in shown:
        columns[unused_name(name, columns)] = values
    return columns


def pooled_cells(tables: Tables) -> dict[str, pl.Series]:
    """Return each column's cells through all the tables, blank where a table lacks the column."""
    return {
        name: pl.concat(
            joined_cells(side.table, [] if i is None else [i]).alias("")
            for side, i in zip(tables.sides, columns, strict=True)
        ).rechunk()
        for name, columns in common_columns(tables).items()
    }


def _records(pairs: Pairs, model: Learned, tables: Tables) -> Iterator[tuple[str, Any]]:
    sides = tables.left, tables.right
    shown = [
        (turn, column)
        for k in in_order(model.fields, tables)
        for turn, positions in zip((0, 1), (model.fields[k].positions(tables) * 2)[:2], strict=True)
        for column in positions
    ]
    shown += [
        (turn, column)
        for turn, side in enumerate(sides)
        for column in data_columns(side.table)
        if column != side.id_column
    ]
    for turn, column in dict.fromkeys(shown):
        side = sides[turn]
        cells = gathered(side.frame, column, pairs[:, turn] - side.first)
        yield f"{SIDES[turn]}_{side.table.names[column]}", cells


def _pooled_records(pairs: Pairs, model: Learned, tables: Tables) -> Iterator[tuple[str, Any]]:
    for name, cells in pooled_cells(tables).items():
        for side, records in zip(SIDES, pairs.T, strict=True):
            yield f"{side}_{name}", _texts(tables, cells, records)


def _texts(tables: Tables, cells: pl.Series, records: NDArray[np.intp]) -> Any:
    """Return some cells in a form that the first table's kind of frame takes."""
    cells = cells.gather(records)
    return cells.to_numpy() if is_pandas(tables.left.frame) else cells
