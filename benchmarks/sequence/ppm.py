"""Prediction by partial matching, with interpolated smoothing and the options of IDyOM's.

From a uniform distribution up to the chosen order, with c the counts after each context,

    p_k(s) = (c(s) + shift) / n · λ + (1 − λ)·p_{k−1}(s),    λ = n / (n + escapes),

where n is the sum of the shifted counts. Counting is apart from smoothing, so that a search over
the settings counts once.
"""

from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from typing import NamedTuple

import numpy as np

LONGEST = 16  # The longest context that is counted, which also bounds PPM*.
START = None  # Stands before each tune, so that openings are learnt.
VIEWPOINTS = {  # What is taken from each pitch of a tune to give its symbol
    "pitch": lambda tune: [0] * len(tune),
    "interval": lambda tune: [0, *tune[:-1]],
}
ESCAPES = {  # The shift of each count, and the escapes of a context, from its counts
    "A": (0.0, lambda counts: 1),
    "B": (-1.0, lambda counts: (counts > 0).sum(-1, keepdims=True)),
    "C": (0.0, lambda counts: (counts > 0).sum(-1, keepdims=True)),
    "D": (-0.5, lambda counts: (counts > 0).sum(-1, keepdims=True) / 2),
    "AX": (0.0, lambda counts: (counts == 1).sum(-1, keepdims=True) + 1),
}

Tune = list[int]
Table = MutableMapping[tuple, dict[int, tuple[int, int]]]  # context: symbol: the two counts


class Smoothing(NamedTuple):
    escape: str
    order: int | None  # None is PPM*, which starts at the shortest deterministic context.
    update_exclusion: bool  # Count a symbol only where it was new to the next longer context.
    exclusion: bool  # Leave out of n the symbols that the next longer context predicts.


def symbols_in_context(tune: Tune, viewpoint: str) -> Iterator[tuple[int, int, list[tuple]]]:
    """Yield each note's origin, its symbol, and its contexts from the shortest to the longest."""
    past = (START,)
    for pitch, origin in zip(tune, VIEWPOINTS[viewpoint](tune), strict=True):
        yield origin, pitch - origin, [past[k:] for k in range(len(past), -1, -1)]
        past = (*past, pitch - origin)[-LONGEST:]


def update(table: Table, symbol: int, contexts: list[tuple]) -> None:
    """Count a symbol. Entries are replaced, so a table that lies under this one stays as it is."""
    new_above = True
    for context in reversed(contexts):
        followers = table.get(context, {})
        full, excluded = followers.get(symbol, (0, 0))
        table[context] = followers | {symbol: (full + 1, excluded + new_above)}
        new_above = not full


def learnt(tunes: list[Tune], viewpoint: str) -> Table:
    table: Table = {}
    for tune in tunes:
        for _, symbol, contexts in symbols_in_context(tune, viewpoint):
            update(table, symbol, contexts)
    return table


def counted(trained: Table, tunes: list[Tune], viewpoint: str, alphabet: list[int]) -> np.ndarray:
    """Return the full and the update-excluded counts before each note: (2, orders, notes, pitches).

    They are those of `trained` and of the note's own tune so far, never of another of `tunes`.
    """
    columns = {pitch: column for column, pitch in enumerate(alphabet)}
    counts = np.zeros((LONGEST + 1, sum(map(len, tunes)), len(alphabet), 2), np.float32)
    note = 0
    for tune in tunes:
        table = ChainMap({}, trained)
        for origin, symbol, contexts in symbols_in_context(tune, viewpoint):
            for order, context in enumerate(contexts):
                for follower, both in table.get(context, {}).items():
                    if origin + follower in columns:
                        counts[order, note, columns[origin + follower]] = both
            update(table, symbol, contexts)
            note += 1
    return np.ascontiguousarray(np.moveaxis(counts, -1, 0))


def smoothed(counts: np.ndarray, smoothing: Smoothing) -> np.ndarray:
    """Return the distribution of each note, (notes, pitches)."""
    full, excluded = counts
    kinds = np.count_nonzero(full, axis=-1)
    longest = (kinds > 0).sum(0) - 1
    if smoothing.order is None:
        top = np.where((kinds == 1).any(0), (kinds == 1).argmax(0), longest)
    else:
        top = np.minimum(longest, smoothing.order)

    shift, escapes = ESCAPES[smoothing.escape]
    p = np.zeros(full.shape[1:])
    left = np.ones((len(p), 1))
    for order in range(top.max(), -1, -1):
        notes = np.flatnonzero(top >= order)
        below_top = top[notes, None] > order
        c = np.where(
            below_top & smoothing.update_exclusion, excluded[order, notes], full[order, notes]
        )
        shifted = (c + shift) * (c > 0)
        n = shifted.sum(-1, keepdims=True)
        if smoothing.exclusion and order < LONGEST:
            n = (shifted * ~(below_top & (full[order + 1, notes] > 0))).sum(-1, keepdims=True)
        total = n + escapes(c)
        p[notes] += left[notes] * (n > 0) * shifted / total
        left[notes] *= 1 - n / total
    p += left / p.shape[1]
    return p / p.sum(-1, keepdims=True)  # Exclusion alone leaves a sum other than 1.
