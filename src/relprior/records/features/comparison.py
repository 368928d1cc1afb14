"""What the two records of a pair have in common, in each block and in their search vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import Advance, in_chunks, unwatched
from relprior.records.features.encoding import Encoded
from relprior.records.features.vectors import Rows
from relprior.records.tables import Pairs
from relprior.training.engine.compilation import cached

_PAIRS_AT_ONCE = 20_000


class Comparison(NamedTuple):
    """Of some pairs. Only the columns of `containment` depend on which record comes first."""

    shared: NDArray[np.float32]
    """(pairs, blocks): the sum of rarity² over the features that both records have."""
    similarity: NDArray[np.float32]
    """(pairs,): the cosine of the search vectors, from 0 to nearly 1."""
    containment: NDArray[np.float32]
    """(pairs, 2): the share of each record's squared vector on features that the other has."""


class Comparer:
    """Compares any pairs among some records."""

    def __init__(self, encoded: Encoded) -> None:
        self.encoded, self._vectors = encoded, encoded.vectors
        self._weights = [block.rarity**2 for block in encoded.blocks]
        self._totals = [block.totals for block in encoded.blocks]
        self.totals = np.column_stack(
            [each[block.codes] for block, each in zip(encoded.blocks, self._totals, strict=True)]
        )
        """(records, blocks): what each record shares with itself."""

    def compare(self, pairs: Pairs, advance: Advance = unwatched) -> Comparison:
        """Compare pairs, on all cores. In memory, `shared` has each block's column in one piece."""
        pairs = np.ascontiguousarray(pairs, np.intp)
        shared = np.empty((len(self._totals), len(pairs)), np.float32)
        similarity = np.empty(len(pairs), np.float32)
        containment = np.empty((len(pairs), 2), np.float32)

        def fill(firsts: NDArray[np.intp]) -> NDArray[np.intp]:
            for first in firsts:
                part = slice(first, first + _PAIRS_AT_ONCE)
                self._fill(pairs[part], shared[:, part], similarity[part], containment[part])
            return firsts

        in_chunks(fill, np.arange(0, len(pairs), _PAIRS_AT_ONCE), 1, advance)
        return Comparison(shared.T, similarity, containment)

    def _fill(self, pairs: Pairs, shared: NDArray, cosine: NDArray, containment: NDArray) -> None:
        for k, block in enumerate(self.encoded.blocks):
            features = block.features.indptr, block.features.indices
            _shared(*features, self._weights[k], self._totals[k], block.codes[pairs], shared[k])
        contents = self.encoded.content[pairs]
        _cosines(self._vectors.rows, contents, cosine, containment)
        squares = self._vectors.squares[contents]
        containment /= np.maximum(
            squares, containment, where=squares > 0, out=np.ones_like(squares)
        )


@cached
def _shared(
    starts: NDArray,
    features: NDArray,
    weights: NDArray,
    totals: NDArray,
    pairs: NDArray,
    sums: NDArray,
) -> None:
    for pair in range(len(pairs)):
        one, other, total = pairs[pair, 0], pairs[pair, 1], np.float32(0)
        if one == other:
            total = totals[one]
        elif min(one, other) >= 0:
            i, i_end = np.uint64(starts[one]), np.uint64(starts[one + 1])
            j, j_end = np.uint64(starts[other]), np.uint64(starts[other + 1])
            while i < i_end and j < j_end:
                a, b = features[i], features[j]
                if a == b:
                    total += weights[a]
                i, j = i + np.uint64(a <= b), j + np.uint64(b <= a)
        sums[pair] = total


@cached
def _cosines(rows: Rows, pairs: NDArray, cosines: NDArray, containment: NDArray) -> None:
    starts, features, weights = rows
    for pair in range(len(pairs)):
        i, i_end = np.uint64(starts[pairs[pair, 0]]), np.uint64(starts[pairs[pair, 0] + 1])
        j, j_end = np.uint64(starts[pairs[pair, 1]]), np.uint64(starts[pairs[pair, 1] + 1])
        uv = uu = vv = np.float32(0)
        while i < i_end and j < j_end:
            a, b = features[i], features[j]
            u, v = weights[i] * np.float32(a == b), weights[j] * np.float32(a == b)
            uv, uu, vv = uv + u * v, uu + u * u, vv + v * v
            i, j = i + np.uint64(a <= b), j + np.uint64(b <= a)
        cosines[pair], containment[pair, 0], containment[pair, 1] = uv, uu, vv
