"""Candidates: each record's nearest neighbours, found without comparing all pairs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from relprior.records.chunks import Advance, in_chunks, part_of, unwatched
from relprior.records.tables import Pairs, pair_keys
from relprior.records.version1.copies import with_copies
from relprior.records.version1.encoding import HASHES, Encoded, without_empty_columns

NEIGHBOURS = 8
SHORTLIST = 16
BUDGET = 6000
"""A record is looked up by its rarest features, until they have led to this many records.

So the time grows with the number of records, and not with its square.
"""
FIELD_POWER = 0.3
"""A field's vector is divided by this power of its length, lest one long text drown the rest."""
THIN = 0.1
"""Added to each squared length, as a share of the median: records that say little are not alike."""

_SEARCHED = {"trigrams": (0, 1.0), "words": (1, 0.7), "whole": (1, 1.0)}
"""For each view that is searched, its space of hashes and its weight."""
_FEATURES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pairs that are worth comparing, and how any pair stands against them."""

    pairs: Pairs
    vectors: sparse.csr_array
    original: NDArray[np.intp]
    nearest: NDArray[np.intp]
    """Each record's most similar candidate, or −1."""
    top_two: NDArray[np.float32]
    """Of shape (records, 2): the similarity of that one and of the runner-up, or 0."""

    def similarity_of(self, pairs: Pairs) -> NDArray[np.float32]:
        """Return a cosine, from 0 for nothing in common to nearly 1."""
        return _similarity(self.vectors, pairs)

    def leads(self, pairs: Pairs, similarity: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return by how much a pair beats each record's best other candidate; the smaller first."""
        pairs = self.original[pairs]  # A copy is no rival.
        is_nearest = self.nearest[pairs] == pairs[:, ::-1]
        return np.sort(similarity[:, None] - self.top_two[pairs, is_nearest.astype(int)], axis=1)


def search(encoded: Encoded, advance: Advance = unwatched) -> Candidates:
    """Return the union of each record's nearest neighbours in the other table."""
    vectors, rank, sides = _vectors(encoded), encoded.rank, encoded.tables.sides
    originals = np.unique(encoded.original)
    originals = originals[np.argsort(rank[originals])]
    members = [
        originals[(originals >= s.first) & (originals < s.first + len(s.table))] for s in sides
    ]
    found = []
    for turn, (queries, others) in enumerate(zip(members, members[::-1], strict=True)):
        lookup = partial(_neighbours, vectors, rank, others, sparse.csr_matrix(vectors[others].T))
        size = _chunk_size(vectors) // SHORTLIST + 1
        found.append(in_chunks(lookup, queries, size, part_of(advance, turn, len(sides))))
    rows = np.concatenate(found)
    pairs = np.sort(rows[:, :2].astype(np.intp), axis=1)
    _, first = np.unique(pair_keys(pairs), return_index=True)
    pairs, similarity = pairs[first], rows[first, 2].astype(np.float32)

    record, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    both = np.tile(similarity, 2)
    place = _places(record, both, rank[other])
    nearest, top_two = np.full(len(rank), -1), np.zeros((len(rank), 2), np.float32)
    nearest[record[place == 0]] = other[place == 0]
    top_two[record[place < 2], place[place < 2]] = both[place < 2]
    if len(originals) < len(rank):
        pairs = with_copies(pairs, nearest, encoded)
        pairs = pairs[_similarity(vectors, pairs) > 0]
    return Candidates(pairs, vectors, encoded.original, nearest, top_two)


def _vectors(encoded: Encoded) -> sparse.csr_array:
    """Return a vector for each record, in which all the fields share their features."""
    shape = len(encoded.tables), 2 * HASHES
    total = sparse.csr_array(shape, dtype=np.float32)
    for block in encoded.blocks:
        if block.view in _SEARCHED and block.field != encoded.blocks[-1].field:
            space, weight = _SEARCHED[block.view]
            indices, starts = block.features.indices, block.features.indptr
            length = np.maximum(block.features @ block.rarity**2, 1) ** (FIELD_POWER / 2)
            data = block.rarity[indices] * np.repeat(weight / length, np.diff(starts))
            total += sparse.csr_array((data, block.hashes[indices] + space * HASHES, starts), shape)
    total, _ = without_empty_columns(total)
    squares = total.power(2).sum(axis=1)
    lengths = np.sqrt(squares + THIN * np.median(squares) + 1e-9)
    data = total.data / np.repeat(lengths, np.diff(total.indptr))
    scaled = data.astype(np.float32), total.indices, total.indptr
    return sparse.csr_array(scaled, (shape[0], max(total.shape[1], 1)))


def _neighbours(
    vectors: sparse.csr_array,
    rank: NDArray[np.intp],
    others: NDArray[np.intp],
    index: sparse.csr_matrix,
    queries: NDArray[np.intp],
) -> NDArray[np.float64]:
    """Return rows of a query, one of its neighbours among `others`, and their similarity."""
    rough = sp_matmul_topn(_rarest(vectors[queries], index), index, top_n=SHORTLIST).tocoo()
    pairs = np.column_stack([queries[rough.row], others[rough.col]])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    similarity = _dot(vectors, pairs)
    kept = _places(pairs[:, 0], similarity, rank[pairs[:, 1]]) < NEIGHBOURS
    return np.column_stack([pairs, similarity])[kept]


def _rarest(queries: sparse.csr_array, index: sparse.csr_matrix) -> sparse.csr_matrix:
    """Keep of each query the features that its budget pays for."""
    entries = queries.tocoo()
    cost = (index.indptr[entries.col + 1] - index.indptr[entries.col]).astype(np.int64)
    order = np.lexsort((cost, entries.row))
    before = np.cumsum(cost[order]) - cost[order]
    kept = order[before - before[queries.indptr[entries.row]] < BUDGET]
    return sparse.csr_matrix(
        (entries.data[kept], (entries.row[kept], entries.col[kept])), queries.shape
    )


def _places(group: NDArray, score: NDArray, tie: NDArray) -> NDArray[np.intp]:
    """Return each entry's place within its group, from 0 for the highest score."""
    order = np.lexsort((tie, -score, group))
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return places


def _similarity(vectors: sparse.csr_array, pairs: Pairs) -> NDArray[np.float32]:
    return in_chunks(partial(_dot, vectors), pairs, _chunk_size(vectors))


def _dot(vectors: sparse.csr_array, pairs: Pairs) -> NDArray[np.float32]:
    return vectors[pairs[:, 0]].multiply(vectors[pairs[:, 1]]).sum(axis=1)


def _chunk_size(vectors: sparse.csr_array) -> int:
    return _FEATURES_AT_ONCE * vectors.shape[0] // max(vectors.nnz, vectors.shape[0]) + 1
