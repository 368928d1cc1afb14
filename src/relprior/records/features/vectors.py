"""Search vectors: one for each distinct record, in which all the fields share their features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from relprior.records.chunks import in_chunks
from relprior.records.features.blocks import Block
from relprior.records.features.hashing import distinct

FIELD_POWER = 0.3
"""A field's vector is divided by this power of its length, lest one long text drown the rest."""
THIN = 0.1
"""Added to each squared length, as a share of the median: records that say little are not alike."""

_SEARCHED = {"trigrams": (0, 1.0), "words": (1, 0.7), "whole": (1, 1.0), "cells": (2, 0.7)}
"""For each view that is searched, its space of hashes and its weight."""
_ROWS_AT_ONCE = 5000


class Rows(NamedTuple):
    """A sparse matrix. Row i has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    """Ascending within each row."""
    weights: NDArray[np.float32]


class Vectors(NamedTuple):
    """A row for each content. The columns are features, with the rarest first."""

    rows: Rows
    features: int
    squares: NDArray[np.float32]
    """Each row's squared length, a little under 1, or 0 if the record is blank."""


def search_vectors(blocks: Sequence[Block], records: NDArray[np.intp]) -> Vectors:
    """Return the vectors of some records: the sums of their values' vectors, scaled."""
    blocks = [block for block in blocks if block.view in _SEARCHED]
    values = _value_vectors(blocks)
    firsts = np.cumsum([0, *(block.features.shape[0] for block in blocks)])

    def summed(rows: NDArray[np.intp]) -> sparse.csr_array:
        picked = np.column_stack([block.codes[records[rows]] for block in blocks])
        picked = (picked % np.diff(firsts) + firsts[:-1]).astype(np.int32).ravel()
        starts = np.arange(0, len(picked) + 1, len(blocks), dtype=np.int32)
        parts = np.ones(len(picked), np.float32), picked, starts
        return sparse.csr_array(parts, (len(rows), values.shape[0])) @ values

    def measured(rows: NDArray[np.intp]) -> NDArray[np.float64]:
        sums = summed(rows)
        return np.column_stack([np.diff(sums.indptr), sums.power(2).sum(axis=1)])

    # The sums are made twice, first to be measured, so that they are never held twice.
    sizes, squares = in_chunks(measured, np.arange(len(records)), _ROWS_AT_ONCE).T
    lengths = np.sqrt(squares + THIN * np.median(squares) + 1e-9).astype(np.float32)
    starts = np.cumsum(np.append(0, sizes), dtype=np.int64)
    columns, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)

    def written(rows: NDArray[np.intp]) -> NDArray[np.intp]:
        sums, entries = summed(rows), slice(starts[rows[0]], starts[rows[-1] + 1])
        sums.sort_indices()
        columns[entries] = sums.indices
        weights[entries] = sums.data / lengths[rows].repeat(np.diff(sums.indptr))
        return rows

    in_chunks(written, np.arange(len(records)), _ROWS_AT_ONCE)
    scaled = (squares / lengths**2).astype(np.float32)
    return Vectors(Rows(starts, columns, weights), values.shape[1], scaled)


def _value_vectors(blocks: Sequence[Block]) -> sparse.csr_array:
    """Return a row for each row of each block."""
    keys = [block.hashes.astype(np.int64) | _SEARCHED[block.view][0] << 32 for block in blocks]
    known = distinct(np.concatenate(keys))
    places = [np.searchsorted(known, each) for each in keys]
    counts = np.bincount(np.concatenate(places), np.concatenate([b.counts for b in blocks]))
    column = np.empty(len(known), np.int32)
    column[np.argsort(counts, kind="stable")] = np.arange(len(known))
    parts = []
    for block, place in zip(blocks, places, strict=True):
        indices, starts = block.features.indices, block.features.indptr
        length = np.maximum(block.totals, 1) ** (FIELD_POWER / 2)
        data = block.rarity[indices] * np.repeat(_SEARCHED[block.view][1] / length, np.diff(starts))
        shape = len(length), len(known)
        parts.append(sparse.csr_array((data, column[place][indices], starts), shape))
    return sparse.vstack(parts, format="csr")
