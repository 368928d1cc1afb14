"""Finding conditions that tell the label together though none does alone, as in an exclusive or."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.search.cuts import Cut, Pool

MOST_ROWS, MOST_PAIRED, MOST_TRIPLED = 1000, 2000, 100


class Parities:
    """Cuts that need no label, at 0 and at the median, and their answers on some rows."""

    def __init__(self, pool: Pool) -> None:
        self._cuts = pool.blind_cuts(MOST_PAIRED)
        V = pool.V[:, :MOST_ROWS]
        answers = np.array([cut.condition(V) for cut in self._cuts], np.float32)
        answers = answers.reshape(len(self._cuts), V.shape[1])
        answers -= answers.mean(axis=1, keepdims=True)
        # A rare answer is not scaled up in full, since its products are mostly noise.
        self._answers = answers / (answers.std(axis=1, keepdims=True) + 0.2)

    def best(self, leaves: NDArray[np.intp], y: NDArray[np.intp]) -> list[Sequence[Cut]]:
        """Return the two and the three cuts whose product goes best with what the leaves miss."""
        common = y == np.bincount(y).argmax()
        expected = np.bincount(leaves, common) / np.bincount(leaves)
        residual = (common - expected[leaves])[:MOST_ROWS]
        (rows,) = np.nonzero(residual)
        if len(self._cuts) < 3 or not len(rows):
            return []
        answers = self._answers[:, rows]
        weighted, few = answers * residual[rows].astype(np.float32), answers[:MOST_TRIPLED]
        twos = np.triu(weighted @ answers.T, 1)
        threes = np.array([np.triu((few * third) @ few.T, 1) for third in weighted[: len(few)]])
        threes *= np.triu(np.ones((len(few), len(few))), 1)[:, :, None]
        return [
            [self._cuts[i] for i in np.unravel_index(np.abs(sums).argmax(), sums.shape)]
            for sums in (twos, threes)
        ]
