"""What no entity may hold: two values that must agree, or two records of a distinct table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.encoding import Encoded
from relprior.records.features.fields import Field
from relprior.records.tables import Pairs, Tables

Marks = NDArray[np.int32]
"""A column for each rule. An entity holds at most one mark in each, and −1 is none."""


def marks_of(encoded: Encoded, agree: Sequence[int]) -> Marks:
    """Return each record's values that must agree, then its number in each distinct table."""
    tables = encoded.tables
    numbers = [
        np.where(tables.turns == turn, encoded.rank, -1).astype(np.int32)
        for turn, side in enumerate(tables.sides)
        if side.distinct
    ]
    return np.column_stack([encoded.codes[:, list(agree)], *numbers])


def reasons(tables: Tables, fields: Sequence[Field], agree: Sequence[int]) -> list[str]:
    """Say, for each column of the marks, why it keeps records apart and how to lift it."""
    return [
        f"one entity would have two values of {fields[k].name!r}, which must agree. Correct the "
        "value or the label, or do not require that column to agree"
        for k in agree
    ] + [
        f"one entity would have two records of {side.name!r}, which is distinct. Correct the "
        "label, or do not call that table distinct"
        for side in tables.sides
        if side.distinct
    ]


def held(marks: Marks, clusters: NDArray[np.intp], count: int) -> Marks:
    """Return the marks of each of `count` clusters, given each record's cluster."""
    found = np.full((count, marks.shape[1]), -1, np.int32)
    np.maximum.at(found, clusters, marks)
    return found


def clashes(marks: Marks, pairs: Pairs) -> NDArray[np.bool_]:
    """Return, of shape (pairs, rules), whether the two have different marks."""
    one, other = marks[pairs[:, 0]], marks[pairs[:, 1]]
    return (one != other) & (np.minimum(one, other) >= 0)


def compatible(marks: Marks, merges: Pairs) -> Pairs:
    """Of merges from the best down, drop those that clash with a better one into their cluster."""
    for column in marks.T:
        rows = np.flatnonzero(column[merges[:, 0]] >= 0)
        brought = column[merges[rows, 0]]
        _, first, hub = np.unique(merges[rows, 1], return_index=True, return_inverse=True)
        merges = np.delete(merges, rows[brought != brought[first[hub]]], axis=0)
    return merges
