"""Giants: entities that hold so much of a table that many random pairs lie within them.

Taken for strangers, those pairs would show that the giant's values are common and that all fields
agree together. The giant would then fall apart for want of evidence, or take in everyone else.
"""

import numpy as np
from numpy.typing import NDArray

from relprior.records.scoring.levels import BLANK, EQUAL, HALF
from relprior.records.tables import Pairs

FEWEST = 300
"""Distinct records. A smaller entity hangs together by its links alone."""
LARGEST = 100
"""Beside a giant, size counts up to this many records, or it would outweigh any difference."""
SHARED = 0.001
"""The share of random pairs that are near-copies with one value, from which it is a giant's."""


def in_giants(
    codes: NDArray[np.int32], pairs: Pairs, levels: NDArray[np.int8]
) -> NDArray[np.bool_]:
    """Mark the nodes that have a giant's value in a third of their fields, and in two at least.

    `codes` are the nodes', and `levels` those of some random `pairs`, field by field.
    """
    alike, unlike = (levels >= HALF).sum(axis=1), ((levels > BLANK) & (levels < HALF)).sum(axis=1)
    near, held = alike > 2 * np.maximum(unlike, 1), np.zeros(len(codes), np.intp)
    for values, level in zip(codes.T, levels.T, strict=True):
        shared, counts = np.unique(values[pairs[near & (level == EQUAL), 0]], return_counts=True)
        held += np.isin(values, shared[counts > SHARED * len(pairs)])
    marked = held >= np.maximum((codes >= 0).sum(axis=1) / 3, 2)
    return marked & (marked.sum() >= FEWEST)
