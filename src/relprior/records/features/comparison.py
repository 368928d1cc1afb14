"""What the two records of a pair have in common, in each block and in their search vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import Advance, in_chunks, unwatched
from relprior.records.features.blocks import Block
from relprior.records.features.encoding import Encoded
from relprior.records.features.prefetching import prefetch_row
from relprior.records.features.vectors import Vectors
from relprior.records.tables import Pairs
from relprior.training.engine.compilation import cached, inlined

_PAIRS_AT_ONCE = 20_000
_AHEAD = 4


class Comparison(NamedTuple):
    """Of some pairs. Only the columns of `containment` depend on which record comes first."""

    shared: NDArray[np.float32]
    """(pairs, blocks): the sum of rarity² over the features that both records have."""
    similarity: NDArray[np.float32]
    """(pairs,): the cosine of the search vectors, from 0 to nearly 1."""
    containment: NDArray[np.float32]
    """(pairs, 2): the share of each record's squared vector on features that the other has."""


class Comparer:
    """Compares any pairs among some records, in some of their `blocks` or in all."""

    def __init__(self, encoded: Encoded, blocks: Sequence[Block] | None = None) -> None:
        self._blocks = encoded.blocks if blocks is None else blocks
        self._vectors, self._content = encoded.vectors, encoded.content
        self._weights = [block.rarity**2 for block in self._blocks]
        self._totals = [block.totals for block in self._blocks]
        totals = [each[block.codes] for block, each in zip(self._blocks, self._totals, strict=True)]
        self.totals = np.reshape(totals, (len(totals), len(self._content))).T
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

    def _fill(self, pairs: Pairs, shared: NDArray, cosines: NDArray, containment: NDArray) -> None:
        dense = np.zeros(max([self._vectors.features, *map(len, self._weights)]), np.float32)
        for k, block in enumerate(self._blocks):
            values = block.features.indptr, block.features.indices, self._weights[k]
            _shared(*values, self._totals[k], block.codes, pairs, dense, shared[k])
        _cosines(self._vectors, self._content, pairs, dense, cosines, containment)


# Both kernels spread a pair's first record out in `dense`, which they find and leave all zero.


@cached
def _shared(
    starts: NDArray,
    features: NDArray,
    weights: NDArray,
    totals: NDArray,
    codes: NDArray,
    pairs: NDArray,
    dense: NDArray,
    sums: NDArray,
) -> None:
    spread = features[:0]
    last = -1
    for pair in range(len(pairs)):
        one, other, total = codes[pairs[pair, 0]], codes[pairs[pair, 1]], np.float32(0)
        if one == other:
            total = totals[one]
        elif min(one, other) >= 0:
            if one != last:
                _clear(dense, spread)
                spread, last = features[starts[one] : starts[one + 1]], one
                for feature in spread:
                    dense[np.uint32(feature)] = weights[np.uint32(feature)]
            for entry in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
                total += dense[np.uint32(features[entry])]
        sums[pair] = total
    _clear(dense, spread)


@cached
def _cosines(
    vectors: Vectors,
    content: NDArray,
    pairs: NDArray,
    dense: NDArray,
    cosines: NDArray,
    containment: NDArray,
) -> None:
    starts, features, weights = vectors.rows
    spread = features[:0]
    last = -1
    for pair in range(len(pairs)):
        one, other = content[pairs[pair, 0]], content[pairs[pair, 1]]
        prefetch_row(vectors.rows, content[pairs[min(pair + _AHEAD, len(pairs) - 1), 1]])
        if one != last:
            _clear(dense, spread)
            spread, last = features[starts[one] : starts[one + 1]], one
            for entry in range(np.uint64(starts[one]), np.uint64(starts[one + 1])):
                dense[np.uint32(features[entry])] = weights[entry]
        uv = uu = vv = np.float32(0)
        for entry in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
            u, v = dense[np.uint32(features[entry])], weights[entry]
            uv, uu, vv = uv + u * v, uu + u * u, vv + np.float32(u > 0) * v * v
        cosines[pair] = uv
        containment[pair, 0] = uu / vectors.squares[one] if uv else 0
        containment[pair, 1] = vv / vectors.squares[other] if uv else 0
    _clear(dense, spread)


@inlined
def _clear(dense: NDArray, features: NDArray) -> None:
    for feature in features:
        dense[np.uint32(feature)] = 0
