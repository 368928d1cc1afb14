"""Exact copies of a record are searched for once, and then share its candidates."""

import numpy as np
from numpy.typing import NDArray

from relprior.records.tables import Pairs, pair_keys
from relprior.records.version1.encoding import Encoded

MOST_PARTNERS = 32
"""Among more copies than this, each is paired with only some, which still joins them all."""


def with_copies(pairs: Pairs, nearest: NDArray[np.intp], encoded: Encoded) -> Pairs:
    """Turn pairs of originals into pairs of all their copies.

    Unless one original is the other's nearest, a match is unlikely, and a copy gets one partner.
    """
    copies = np.bincount(encoded.original, minlength=len(nearest))
    if encoded.tables.single:
        pairs = np.vstack([pairs, np.flatnonzero(copies > 1)[:, None].repeat(2, axis=1)])
    likely = (nearest[pairs] == pairs[:, ::-1]).any(axis=1) | (pairs[:, 0] == pairs[:, 1])
    place = np.lexsort((encoded.rank, encoded.original))
    first = np.cumsum(copies) - copies

    by_size = np.lexsort((encoded.rank[pairs], copies[pairs]), axis=1)
    few, many = np.take_along_axis(pairs, by_size, axis=1).T
    counts = copies[many] * np.where(likely, np.minimum(copies[few], MOST_PARTNERS), 1)
    few, many = few.repeat(counts), many.repeat(counts)
    turn, copy = np.divmod(
        np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts), copies[many]
    )
    found = place[first[many] + copy], place[first[few] + (copy + turn) % copies[few]]
    pairs = np.sort(found, axis=0).T
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return pairs[np.unique(pair_keys(pairs), return_index=True)[1]]
