"""All the decisions at a glance: the records that found a match, and the spread of the scores."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from relprior.records.decisions import Decisions
from relprior.records.features.fields import unused_columns
from relprior.records.scores import Learned
from relprior.records.tables import Tables

BINS = 20


class Coverage(NamedTuple):
    """A table's records: all, those with a match, and those with several."""

    source: str
    records: int
    matched: int
    repeatedly: int
    unused: list[str]
    """The columns that were not compared."""


class Bin(NamedTuple):
    """The pairs with a probability from `low` to `high`."""

    low: float
    high: float
    matches: int
    others: int
    height: float
    """From 0 to 1, on a logarithmic scale."""


def coverage(model: Learned, tables: Tables, decisions: Decisions) -> list[Coverage]:
    """Count the matched records of each table. A pair that was given twice counts once."""
    matches = np.unique(decisions.pairs[decisions.match], axis=0)
    partners = np.bincount(matches.ravel(), minlength=len(tables))
    found = []
    for side, source in zip(tables.sides, _sources(tables), strict=True):
        own = partners[side.first : side.first + len(side.table)]
        counts = len(own), int(np.sum(own > 0)), int(np.sum(own > 1))
        found.append(Coverage(source, *counts, unused_columns(side, model.fields)))
    return found


def spread(decisions: Decisions) -> list[Bin]:
    """Return a histogram of the probabilities."""
    totals, edges = np.histogram(decisions.probability, BINS, (0, 1))
    matches, _ = np.histogram(decisions.probability[decisions.match], edges)
    heights = np.log1p(totals) / np.log1p(totals.max(initial=1))
    columns = edges[:-1], edges[1:], matches, totals - matches, heights
    return list(map(Bin, *(column.tolist() for column in columns)))


def _sources(tables: Tables) -> list[str]:
    """Name the files without their folders, unless only those tell them apart."""
    if tables.pooled:
        return [side.name for side in tables.sides]
    paths = [side.table.origin.source for side in tables.sides]
    names = [PurePath(path).name for path in paths]
    return names if len(set(names)) == len(set(paths)) else paths
