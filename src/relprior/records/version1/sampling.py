"""A few pairs that stand for many, so that fitting takes no longer on large tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.tables import Pairs
from relprior.records.version1.comparison import Comparer, Comparison

_MOST_BLOCKS = 1_500_000
"""Pairs times blocks."""


class Sample(NamedTuple):
    """Some pairs, their comparison, and how many pairs each stands for."""

    pairs: Pairs
    weights: NDArray[np.float64]
    comparison: Comparison


def sample_of(
    comparer: Comparer, pairs: Pairs | None = None, deviations: Sequence[NDArray] | None = None
) -> Sample:
    """Take the most similar of the pairs, by default the candidates, and the rest at even steps."""
    candidates = comparer.candidates
    similarity = candidates.similarity if pairs is None else candidates.similarity_of(pairs)
    pairs = candidates.pairs if pairs is None else pairs
    low, high = np.sort(comparer.encoded.rank[pairs], axis=1).T
    half = _MOST_BLOCKS // len(comparer.encoded.blocks) // 2
    top, rest = np.split(np.lexsort((low, high, -similarity)), [half])
    step = len(rest) // half + 1
    weights = np.append(np.ones(len(top)), np.full(len(rest[::step]), step))
    chosen = pairs[np.append(top, rest[::step])]
    pieces = np.split(chosen, range(comparer.chunk_size, len(chosen), comparer.chunk_size))
    parts = zip(*(comparer.compare(piece, deviations) for piece in pieces), strict=True)
    return Sample(chosen, weights, Comparison(*map(np.concatenate, parts)))
