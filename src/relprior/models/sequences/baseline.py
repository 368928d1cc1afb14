"""The surprise of someone who knows only how common each item is."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from relprior.models.sequences.training import split


def frequency_bits(sequences: Sequence[Sequence[Hashable]], seed: int) -> tuple[float, int]:
    """Return the mean bits, and the number, of the items that a fit with this seed holds out.

    Of N other items with T distinct ones, an item that occurs n times gets n / (N + T), and the
    share for new items is T / (N + T), as in Witten and Bell's estimate.
    """
    lengths = [np.empty(len(each), np.int64) for each in sequences]
    taught, held = (
        Counter(item for i, start, end in pieces for item in sequences[i][start:end])
        for pieces in split(lengths, np.random.default_rng(seed))
    )
    whole = taught.total() + len(taught)
    bits = sum(n * math.log2(whole / taught.get(item, len(taught))) for item, n in held.items())
    return bits / held.total(), held.total()
