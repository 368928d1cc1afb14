"""Draw a stratified sample of a result's pairs. No label has a say in it.

Stratum 0 holds the matches. The near non-matches fill the others, the likeliest first, in strata
that grow as a match gets less likely: so a missed match is looked for most where it is expected.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.records.evaluation.result import Result
from relprior.records.tables import Pairs, pair_keys
from relprior.tables.writing import unused_name

SIZE, LEAST, MOST = 200, 20, 5000
"""Pairs in a sample: by default, and the limits."""
MATCH_SHARE = 0.4
"""The matches' share of a sample. Recall is the harder to estimate, and gets the rest."""
STRATA, POWER = 8, 1 / 3
"""Strata of non-matches, which hold equal sums of probability to this power.

Neyman's rule would take the root. On generated cases the cube root's intervals cover better, as
the matcher is too sure of itself just where it is wrong.
"""

Progress = Callable[[str, float | None], object]


class Sample(NamedTuple):
    """Pairs in the order in which to ask. Any beginning of it is a stratified sample too."""

    pairs: Pairs
    strata: NDArray[np.intp]
    sizes: NDArray[np.int64]
    """How many pairs each stratum has in all."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """Pairs that are numbered but not listed: for each two groups, all between or within them."""

    groups: NDArray[np.intp]
    """The group of each record."""
    blocks: Pairs

    @property
    def counts(self) -> NDArray[np.int64]:
        one, other = np.bincount(self.groups).astype(np.int64)[self.blocks.T]
        return np.where(np.equal(*self.blocks.T), one * (one - 1) // 2, one * other)

    def pairs(self, numbers: NDArray[np.int64]) -> Pairs:
        """Return the pairs that have these numbers."""
        sizes, counts = np.bincount(self.groups), self.counts
        block = np.searchsorted(counts.cumsum(), numbers, side="right")
        one, other = self.blocks[block].T
        steps, first = np.divmod(numbers - (counts.cumsum() - counts)[block], sizes[one])
        # Within a group, its members stand in a ring, and each is paired with those ahead of it.
        second = np.where(one == other, (first + steps + 1) % sizes[one], steps)
        members, starts = np.argsort(self.groups, kind="stable"), sizes.cumsum() - sizes
        return np.sort(members[np.column_stack([starts[one] + first, starts[other] + second])])


@dataclass(frozen=True, eq=False)
class Population:
    """The pairs that may be drawn: the matches, and then the near non-matches."""

    pairs: Blocks
    sizes: NDArray[np.int64]
    """Of the strata, each of which is a run of those pairs."""

    def draw(self, size: int, seed: int) -> Sample:
        """Return a sample. With the same seed, a larger one begins with it."""
        rng, numbers, turns = np.random.default_rng(seed), [], []
        for stratum, count in enumerate(self.sizes):
            drawn = rng.choice(count, min(count, MOST), replace=False)
            numbers.append(self.sizes[:stratum].sum() + drawn)
            share = (1 - MATCH_SHARE) / (len(self.sizes) - 1) if stratum else MATCH_SHARE
            turns.append((np.arange(len(drawn)) + rng.random(len(drawn))) / share)
            turns[-1][:1] = rng.random()  # Every stratum is reached at once.
        order = np.argsort(np.concatenate(turns))[:size]
        strata = np.repeat(np.arange(len(numbers)), list(map(len, numbers)))[order]
        return Sample(self.pairs.pairs(np.concatenate(numbers)[order]), strata, self.sizes)


def population(result: Result, progress: Progress) -> Population:
    """Stratify a result. Two clusters are near, with all their pairs, if any two records are."""
    near, probability = result.rejected or _searched(result, progress)
    if result.matches is None:
        groups = result.clusters
        matches = np.unique(groups)[:, None].repeat(2, axis=1)
    else:
        groups, matches = np.arange(len(result.records)), result.matches
    order = np.lexsort((pair_keys(near), -probability))
    near, probability = np.sort(groups[near[order]]), probability[order]
    rows = np.sort(np.unique(pair_keys(near), return_index=True)[1])
    rows = rows[np.not_equal(*near[rows].T)]

    pairs = Blocks(groups, np.vstack([matches, near[rows]]))
    called, counts = np.split(pairs.counts, [len(matches)])
    weights = counts * np.clip(probability[rows], 1e-9, 1) ** POWER
    even = np.linspace(0, weights.sum(), STRATA + 1)
    edges = np.interp(even, np.append(0, weights.cumsum()), np.append(0, counts.cumsum()))
    sizes = np.diff(np.unique(edges.round().astype(np.int64)))
    return Population(pairs, np.append(called.sum(), sizes))


def _searched(result: Result, progress: Progress) -> tuple[Pairs, NDArray[np.float64]]:
    """Return the candidates in a table of clusters, and an untaught matcher's probabilities."""
    from relprior.records.matcher import RecordMatcher

    cells = result.cells()
    if not cells.width:
        return np.empty((0, 2), np.intp), np.empty(0)
    number = unused_name("id", cells.columns)
    with warnings.catch_warnings(action="ignore", category=RelpriorWarning):
        linkage = RecordMatcher(number).match(
            cells.with_columns(pl.int_range(pl.len()).alias(number)),
            progress=lambda text, done: done is None or progress(text, done),
        )
    found = linkage.pairs()
    pairs = found.select("left_id", "right_id").to_numpy().astype(np.intp)
    return pairs, found["probability"].to_numpy()
