"""Exact copies of a record are looked up once, and then share what was found."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.encoding import Encoded
from relprior.records.tables import Pairs


class Copies(NamedTuple):
    """The records of one side, by content and then by rank."""

    records: NDArray[np.intp]
    starts: NDArray[np.intp]
    """Where the records of each content begin, and at last their number."""

    @property
    def contents(self) -> NDArray[np.int32]:
        """The contents that this side has, ascending."""
        return np.flatnonzero(np.diff(self.starts)).astype(np.int32)

    def pairs(
        self, records: NDArray, turns: NDArray, contents: NDArray, most: NDArray
    ) -> tuple[Pairs, NDArray[np.intp]]:
        """Pair each record with at most so many copies of a content, and say how many it got.

        A record starts at the copy whose turn it is. So copies that are each paired with two or
        more copies of another record form a chain, and the pairs grow no faster than the records.
        """
        copies = np.diff(self.starts)[contents]
        counts = np.minimum(copies, most)
        steps = np.arange(counts.sum()) + (turns + counts - counts.cumsum()).repeat(counts)
        places = self.starts[contents].repeat(counts) + steps % copies.repeat(counts)
        return np.column_stack([records.repeat(counts), self.records[places]]), counts


def copies_in(records: NDArray[np.intp], encoded: Encoded) -> Copies:
    """Return some records, in order."""
    records = records[np.argsort(encoded.rank[records])]
    counts = np.bincount(encoded.content[records], minlength=encoded.content.max() + 1)
    return Copies(records, np.append(0, counts.cumsum()))
