"""Which items get weights of their own, and how often training pretends not to know them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from relprior.models.sequences.items import Tokens
from relprior.nn.repeats.matches import NOTHING
from relprior.nn.repeats.poll import steps_between

MOST_ITEMS = 30_000
_ALL_KEPT = 256
"""Among more items than this, one that occurs in a single place is left to be copied."""
_MOST_STEPS = 48


class Vocabulary(NamedTuple):
    """The known tokens, ascending, with their counts and the number of places they occur in."""

    known: Tokens
    counts: NDArray[np.int64]
    places: NDArray[np.int64]


def vocabulary_of(sequences: Sequence[Tokens], window: int) -> Vocabulary:
    """Return the items that are worth knowing.

    A place is a sequence, or a window's length of a long one: within it, the head can copy an item.
    """
    tokens = np.concatenate(sequences)
    stretch = min(window, max(len(tokens) // 20, 1))
    starts = np.concatenate([np.arange(len(each)) % stretch == 0 for each in sequences])
    place = np.cumsum(starts) - 1
    distinct, item, counts = np.unique(tokens, return_inverse=True, return_counts=True)
    places = np.bincount(np.unique(place * len(distinct) + item) % len(distinct))
    size = min(max(np.count_nonzero(places > 1), _ALL_KEPT), MOST_ITEMS)
    kept = np.sort(np.lexsort((-counts, -places))[:size])
    return Vocabulary(distinct[kept], counts[kept], places[kept])


def common_steps(sequences: Sequence[Tokens]) -> Tokens:
    """Return the steps between numbers that occur most, ascending."""
    joined = np.concatenate([np.append(each, NOTHING) for each in sequences])
    steps = steps_between(torch.from_numpy(joined)[None]).numpy()
    distinct, counts = np.unique(steps[steps != NOTHING], return_counts=True)
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:_MOST_STEPS]])


def treated_as_new(places: NDArray, rows: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Return (rows, known): the items that each row of a batch treats as new.

    An item from one place would be new had that place been held out, so it is hidden half the
    time: this sets the share for new items, as in Good and Turing's estimate. A few rows hide
    many items or all, so that the model learns to copy even if the alphabet is closed.
    """
    rare = np.where(places == 1, 0.5, 0.0)
    any_item = rng.choice([0.0, 0.3, 1.0], p=[0.94, 0.03, 0.03], size=(rows, 1))
    return rng.random((rows, len(places)), np.float32) < np.maximum(rare, any_item)
