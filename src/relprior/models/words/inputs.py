"""What the network reads for a row of words, and the relation among those inputs.

A row holds each item's code. If there are keywords, a flag follows for each keyword and item, and
then a constant 1. Comparing a flag with that 1 gives the keyword a match unit at that place.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relprior.models.words.codes import WIDTH, codes
from relprior.models.words.rows import Rows
from relprior.relations import Relation, slots


def relation_for(items: int, keywords: int) -> Relation:
    """Return the relation for rows of `items` words."""
    pairs = slots(items, WIDTH)
    if not keywords:
        return pairs
    flags = range(pairs.in_features, pairs.in_features + keywords * items)
    return Relation(
        left=(*pairs.left, *flags),
        right=(*pairs.right, *[flags.stop] * len(flags)),
        in_features=flags.stop + 1,
        name=f"{pairs.name} with keywords",
        matches=(*pairs.matches, *[1] * len(flags)),
    )


def inputs_for(rows: Rows, keywords: Sequence[str]) -> NDArray[np.uint8]:
    """Return the zeros and ones that stand for each row."""
    parts = [codes(rows.vocabulary)[rows.indices].reshape(len(rows.indices), -1)]
    if keywords:
        words = np.array(rows.vocabulary, dtype=object)
        parts += [(words == keyword)[rows.indices] for keyword in keywords]
        parts.append(np.ones((len(rows.indices), 1), np.uint8))
    return np.hstack(parts)
