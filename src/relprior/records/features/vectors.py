"""Search vectors: one for each distinct record, in which all the fields share their features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from relprior.records.chunks import in_chunks
from relprior.records.features.blocks import Block
from relprior.records.features.hashing import distinct
from relprior.training.engine.compilation import cached

FIELD_POWER = 0.3
"""A field's vector is divided by this power of its length, lest one long text drown the rest."""
THIN = 0.1
"""Added to each squared length, as a share of the median: records that say little are not alike."""

_SEARCHED = {
    "trigrams": (0, 1.0),
    "words": (1, 0.7),
    "whole": (1, 1.0),
    "cells": (2, 0.7),
    "nicknames": (3, 0.5),
}
"""For each view that is searched, its space of hashes and its weight."""
_ROWS_AT_ONCE = 2000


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
    firsts = np.cumsum([0, *(block.features.shape[0] for block in blocks)], dtype=np.int32)
    picked = np.column_stack([block.codes[records] for block in blocks])
    picked %= np.diff(firsts)
    picked += firsts[:-1]
    rows = _sums(values, picked)
    squares = np.empty(len(records), np.float32)
    _square(rows, squares)
    lengths = np.sqrt(squares + THIN * np.median(squares) + 1e-9)
    _divide(rows, lengths)
    _square(rows, squares)
    return Vectors(rows, values.shape[1], squares)


def _sums(values: sparse.csr_array, picked: NDArray[np.int32]) -> Rows:
    """Return the sum of the values that each row of `picked` names, without holding it twice."""
    room = np.append(0, np.diff(values.indptr)[picked].sum(axis=1).cumsum())
    columns, weights = np.empty(room[-1], np.int32), np.empty(room[-1], np.float32)

    def written(rows: NDArray[np.intp]) -> NDArray[np.int32]:
        terms, first = values[picked[rows].ravel()], room[rows[0]]
        parts = terms.data, terms.indices, terms.indptr[:: picked.shape[1]].copy()
        sums = sparse.csr_array(parts, (len(rows), values.shape[1]))
        sums.sum_duplicates()
        columns[first:][: sums.nnz], weights[first:][: sums.nnz] = sums.indices, sums.data
        return np.diff(sums.indptr)

    sizes = in_chunks(written, np.arange(len(picked)), _ROWS_AT_ONCE)
    starts = np.append(0, sizes.cumsum(dtype=np.int64))
    for row in range(0, len(picked), _ROWS_AT_ONCE):  # Close the gap after each chunk.
        first, end = starts[row], starts[min(row + _ROWS_AT_ONCE, len(picked))]
        for each in (columns, weights):
            each[first:end] = each[room[row] :][: end - first]
    return Rows(starts, columns[: starts[-1]], weights[: starts[-1]])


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


@cached
def _square(rows: Rows, squares: NDArray) -> None:
    for row in range(len(squares)):
        total = np.float32(0)
        for weight in rows.weights[rows.starts[row] : rows.starts[row + 1]]:
            total += weight * weight
        squares[row] = total


@cached
def _divide(rows: Rows, lengths: NDArray) -> None:
    for row in range(len(lengths)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            rows.weights[entry] /= lengths[row]
