"""Nodes in clusters, and the pairs of members that stand for two clusters."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from relprior.records.scoring.grader import Grader
from relprior.records.tables import Pairs, pair_keys


class Partition:
    """`cluster` names each node's cluster by one of its nodes. `links` numbers some links."""

    def __init__(self, grader: Grader, cluster: NDArray[np.intp], links: NDArray[np.intp]) -> None:
        self.grader, self.cluster = grader, cluster
        counts = np.bincount(2 * cluster + grader.side, minlength=2 * len(cluster))
        self.counts, self._starts = (
            counts.reshape(-1, 2),
            (np.cumsum(counts) - counts).reshape(-1, 2),
        )
        self.sizes = counts[::2] + counts[1::2]

        keys = pair_keys(cluster[grader.links[links]])
        between = np.flatnonzero(keys >> 32 != keys & 0xFFFFFFFF)
        order = between[np.argsort(keys[between], kind="stable")]
        self.links, self._keys = links[order], keys[order]
        self.keys = self._keys[np.diff(self._keys, prepend=-1) != 0]
        """The `pair_keys` of the edges: the pairs of clusters that have a link between them."""

    @property
    def edges(self) -> Pairs:
        return np.column_stack([self.keys >> 32, self.keys & 0xFFFFFFFF])

    def links_between(self, edges: Pairs) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the links of any pairs of clusters, in a row, and how many each pair has."""
        first, end = (np.searchsorted(self._keys, pair_keys(edges), side) for side in _SIDES)
        return self.links[first.repeat(end - first) + _places(end - first)], end - first

    def pairs_between(self, edges: Pairs) -> NDArray[np.intp]:
        """Return how many pairs of members each edge has, in each direction across two tables."""
        one, other = self.counts[edges[:, 0]], self.counts[edges[:, 1]]
        return one * (other if self.grader.single else other[:, ::-1])

    def drawn_between(self, edges: Pairs, counts: NDArray[np.intp]) -> Pairs:
        """Return so many pairs of members for each edge, at even steps through all of them."""
        edge = np.arange(len(edges)).repeat(counts)
        (one, other), ways = edges[edge].T, self.pairs_between(edges)[edge]
        # With a step that is no multiple of a size, the members of both clusters take turns.
        total, turn = ways.sum(axis=1), _places(counts)
        place = turn * total // counts[edge] + turn * _STRIDE % (total // counts[edge])
        side = (place >= ways[:, 0]).astype(np.intp)
        opposite = side if self.grader.single else 1 - side
        row, column = np.divmod(place - side * ways[:, 0], self.counts[other, opposite])
        return np.column_stack([self.member(one, side, row), self.member(other, opposite, column)])

    def member(self, cluster: NDArray, side: NDArray, place: NDArray) -> NDArray[np.intp]:
        """Return a node of each cluster on a side. Places wrap around."""
        return self._members[self._starts[cluster, side] + place % self.counts[cluster, side]]

    @cached_property
    def _members(self) -> NDArray[np.intp]:
        order = np.argsort(scrambled(np.arange(len(self.cluster))))
        return order[np.argsort((2 * self.cluster + self.grader.side)[order], kind="stable")]


_SIDES: tuple = ("left", "right")
_STRIDE = 7919


def scrambled(numbers: NDArray) -> NDArray[np.uint64]:
    """Return a hash of each number, to draw or break ties by. Nodes in a row are alike."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)


def _places(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return 0, 1, … up to each count, one run after the other."""
    return np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
