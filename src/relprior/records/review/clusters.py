"""The groups of duplicates within one table: their sizes, and the largest in full."""

from typing import NamedTuple

import numpy as np

from relprior.records.decisions import Decisions
from relprior.records.features.fields import in_order
from relprior.records.review.cells import id_of, room, values_of
from relprior.records.scores import Learned
from relprior.records.summary import title
from relprior.records.tables import Tables

SHOWN, MEMBERS = 12, 8
LARGE = 10
"""Clusters of this size or more are counted together."""


class Cluster(NamedTuple):
    """`members` holds the id and then the values of its first records."""

    number: int
    size: int
    members: list[list[str]]


class Clusters(NamedTuple):
    """`by_size` counts the clusters of each size, with a record that stands alone as one of 1."""

    by_size: dict[str, int]
    names: list[str]
    largest: list[Cluster]


def clusters(model: Learned, tables: Tables, decisions: Decisions) -> Clusters | None:
    """Return None where the records were not clustered."""
    if decisions.clusters is None:
        return None
    fields = [model.fields[k] for k in in_order(model.fields, tables)]
    numbers, sizes = np.unique(decisions.clusters, return_counts=True)
    length, largest = room(fields) // 2, []
    for k in np.argsort(-sizes, kind="stable")[: min(SHOWN, np.count_nonzero(sizes > 1))]:
        records = np.flatnonzero(decisions.clusters == numbers[k])[:MEMBERS].tolist()
        columns = [[id_of(tables, record) for record in records]]
        columns += [values_of(tables, field, records) for field in fields]
        members = [[_cut(cell, length) for cell in row] for row in zip(*columns, strict=True)]
        largest.append(Cluster(numbers[k], sizes[k], members))
    by_size = {
        f"{size} or more" if size == LARGE else str(size): count
        for size, count in enumerate(np.bincount(sizes.clip(max=LARGE)).tolist())
        if count
    }
    return Clusters(by_size, [title(field) for field in fields], largest)


def _cut(cell: str, length: int) -> str:
    return cell if len(cell) <= length else f"{cell[:length]}…"
