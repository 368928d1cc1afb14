"""Decisions as the columns of a table."""

from typing import Any

import numpy as np

from relprior.records.decisions import Decisions
from relprior.records.features.fields import in_order
from relprior.records.scores import Learned, Scores
from relprior.records.tables import Tables
from relprior.tables.frames import gathered
from relprior.tables.table import data_columns
from relprior.tables.writing import unused_name

SIDES = ("left", "right")


def decision_columns(decisions: Decisions, tables: Tables) -> dict[str, Any]:
    """Return the ids, the probability, the decision and, within one table, a match's cluster."""
    columns: dict[str, Any] = {}
    for name, side, records in zip(
        SIDES, (tables.left, tables.right), decisions.pairs.T, strict=True
    ):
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
        name = unused_name(f"{SIDES[turn]}_{side.table.names[column]}", columns)
        columns[name] = gathered(side.frame, column, decisions.pairs[:, turn] - side.first)

    evidence = scores.evidence(decisions.pairs)
    shares = evidence / np.maximum(np.abs(evidence).sum(axis=1, keepdims=True), 1e-9)
    for source, share in zip(scores.sources, shares.T, strict=True):
        columns[unused_name(f"evidence_{source}", columns)] = share.round(3) + 0.0
    return columns
