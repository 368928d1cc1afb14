"""Generated sequences: motifs, sequences with no repeats to use, and a log."""

from typing import NamedTuple

import numpy as np

MOTIFS, SHARED, MOST_FILLER = 4, 12, 4


class Motifs(NamedTuple):
    """Three arrays of (sequences, length)."""

    tokens: np.ndarray
    decided: np.ndarray  # After the opening, in a motif that has come in full before
    respelt: np.ndarray  # Decided, and straight after a spelling that has not come before


def motifs(
    rng: np.random.Generator,
    count: int,
    pool: range,
    length: int = 96,
    sizes: range = range(3, 11),
    spellings: int = 1,
) -> Motifs:
    """Return sequences in which motifs of their own recur in random order, with filler between.

    A motif's opening token comes nowhere else in the sequence. Its other tokens, and the filler,
    are drawn from a few that the whole sequence shares. An opening has several `spellings`, which
    lie a pool's length apart, and takes one at random each time.
    """
    rows = []
    for _ in range(count):
        openings, shared = np.split(rng.choice(pool, MOTIFS + SHARED, replace=False), [MOTIFS])
        rests = [rng.choice(shared, rng.choice(sizes) - 1) for _ in openings]
        row, met, spelt = [], set(), set()
        while len(row) < length:
            motif = rng.integers(MOTIFS)
            opening = openings[motif] + len(pool) * rng.integers(spellings)
            respelt = motif in met and opening not in spelt
            row += [(token, 0, 0) for token in rng.choice(shared, rng.integers(MOST_FILLER + 1))]
            row += [(opening, 0, 0)]
            row += [(t, motif in met, respelt and i == 0) for i, t in enumerate(rests[motif])]
            met.add(motif)
            spelt.add(opening)
        rows.append(row[:length])
    tokens, decided, respelt = np.moveaxis(np.array(rows), -1, 0)
    return Motifs(tokens, decided.astype(bool), respelt.astype(bool))


def zipf(rng: np.random.Generator, items: int, shape: tuple[int, ...]) -> np.ndarray:
    """Return independent draws, with a probability in inverse proportion to the item's rank."""
    weights = 1 / np.arange(1, items + 1)
    return rng.choice(items, shape, p=weights / weights.sum())


def independent(rng: np.random.Generator, count: int, items: int) -> np.ndarray:
    return zipf(rng, items, (count, items))


def markov(rng: np.random.Generator, count: int, items: int) -> np.ndarray:
    """Return walks of one first-order chain, in which each item ranks its followers at random."""
    followers = permutations(rng, items, items)
    walks = zipf(rng, items, (count, items))
    for t in range(1, items):
        walks[:, t] = followers[walks[:, t - 1], walks[:, t]]
    return walks


def permutations(rng: np.random.Generator, count: int, items: int) -> np.ndarray:
    return rng.permuted(np.tile(np.arange(items), (count, 1)), axis=1)


def log(rng: np.random.Generator, length: int, kinds: int = 200) -> list[str]:
    """Return events from five routines and noise. Now and then a new routine replaces one."""

    def routine() -> list[int]:
        return rng.integers(kinds, size=rng.integers(3, 11)).tolist()

    routines, events = [routine() for _ in range(5)], []
    while len(events) < length:
        chosen = rng.integers(len(routines))
        if rng.random() < 0.05:
            routines[chosen] = routine()
        events += routines[chosen] + rng.integers(kinds, size=rng.integers(3)).tolist()
    return [f"event {kind}" for kind in events[:length]]
