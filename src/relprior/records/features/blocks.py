"""Blocks: the distinct values of a field as sets of features, each feature with its rarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from relprior.records.features.hashing import distinct, numbered


class Lookup(NamedTuple):
    """The rarities of some features, whose hashes ascend. Any other feature has rarity 1."""

    hashes: NDArray[np.uint32]
    values: NDArray[np.float32]

    def get(self, hashes: NDArray[np.uint32]) -> NDArray[np.float32]:
        found = np.ones(len(hashes), np.float32)
        _, asked, known = np.intersect1d(hashes, self.hashes, True, return_indices=True)
        found[asked] = self.values[known]
        return found


@dataclass(frozen=True, eq=False)
class Block:
    """One view of one field. The field after the last is all of them joined."""

    field: int
    view: str
    codes: NDArray[np.int32]
    """Each record's row of `features`. A blank has −1, the last row, which is empty."""
    features: sparse.csr_array
    """Of shape (distinct values + 1, len(hashes)): true where a value has a feature."""
    hashes: NDArray[np.uint32]
    counts: NDArray[np.int32]
    """How many distinct records have each feature."""
    rarity: NDArray[np.float32]
    """Each feature's inverse document frequency, from near 0 to 1 for one that occurs once."""

    @property
    def totals(self) -> NDArray[np.float32]:
        """The sum of rarity² over each row of `features`."""
        return self.features @ self.rarity**2


def block_of(
    field: int,
    view: str,
    codes: NDArray[np.int32],
    keys: NDArray[np.int64],
    originals: NDArray[np.intp],
    lookup: Lookup | None,
) -> Block:
    """Return the block with these `Spans.keys`. Without a lookup, count among the `originals`."""
    rows, (hashes, columns) = codes.max() + 2, numbered(keys.astype(np.uint32))
    starts = np.searchsorted(keys, np.arange(rows + 1, dtype=np.int64) << 32).astype(np.int32)
    features = sparse.csr_array((np.ones(len(keys), bool), columns, starts), (rows, len(hashes)))
    counts = features.T @ np.bincount(codes[originals] % rows, minlength=rows).astype(np.int32)
    if lookup is None:
        rarity = (1 - np.log(counts) / np.log(len(originals) + 1)).astype(np.float32)
    else:
        rarity = lookup.get(hashes)
    return Block(field, view, codes, features, hashes, counts, rarity)


def joined_keys(blocks: Sequence[Block], view: str, records: NDArray) -> NDArray[np.int64]:
    """Return `Spans.keys` of the features that some records have in a view of any field."""
    keys = [np.empty(0, np.int64)]
    for block in blocks:
        if block.view == view:
            entries = block.features[block.codes[records]].tocoo()
            keys.append(entries.row.astype(np.int64) << 32 | block.hashes[entries.col])
    return distinct(np.concatenate(keys))
