"""Merging: in rounds, clusters that are each other's best partner become one.

A cluster's rivals are the other clusters that it could join, so the records of one entity stop
being each other's rivals as they merge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import in_chunks
from relprior.records.entities.evidence import between, standing
from relprior.records.entities.partition import Partition, scrambled
from relprior.records.entities.rules import Marks, clashes, compatible, held, marks_of
from relprior.records.labels import Labels
from relprior.records.scoring.grader import AT_ONCE, Grader
from relprior.records.scoring.readout import STANDING
from relprior.records.scoring.variation import Variation
from relprior.records.tables import Pairs, pair_keys
from relprior.training.engine.compilation import cached

LABEL = 6.0
"""What a label adds to the log-odds of two records, or takes. Between groups it is divided by the
root of the smaller's size: it may be wrong, or its record may be in the wrong group."""
HUB = 4
"""A cluster takes in any number at once that are under 1/HUB of its size, so rounds are few."""
MOST_ROUNDS = 100
NO_RIVAL = -1e3


@dataclass(frozen=True, eq=False)
class Judge:
    """All that decides a merge. In the fields numbered in `agree`, no entity has two values."""

    grader: Grader
    variation: Variation
    weights: NDArray[np.float64]
    agree: Sequence[int] = ()

    @cached_property
    def marks(self) -> Marks:
        """Of each record."""
        return marks_of(self.grader.encoded, self.agree)


class Contest:
    """The edges of a partition, and how each stands against its rivals."""

    def __init__(
        self, judge: Judge, partition: Partition, earlier: "Contest | None" = None
    ) -> None:
        self.judge, self.partition = judge, partition
        self.edges = partition.edges
        odds, stale = np.empty((len(self.edges), 2)), np.ones(len(self.edges), bool)
        if earlier is not None:
            grown = partition.sizes != earlier.partition.sizes
            stale = grown[self.edges[:, 0]] | grown[self.edges[:, 1]]
            place = np.searchsorted(earlier.partition.keys, partition.keys[~stale])
            odds[~stale] = np.column_stack([earlier.scores[place], earlier.strangers[place]])
        self.marks = held(judge.marks, partition.cluster[judge.grader.nodes], len(judge.grader))
        odds[stale] = self._odds(self.edges[stale])
        self.scores: NDArray[np.float64] = odds[:, 0].copy()
        """Each edge's own part of its logit, or −∞ if it may not merge."""
        self.strangers: NDArray[np.float32] = odds[:, 1].astype(np.float32)
        self._top_two = np.full((len(partition.cluster), 2), NO_RIVAL)
        self._best = np.full((len(partition.cluster), 2), -1)
        _rank_rivals(self.edges, self.scores, self._top_two, self._best)

    def logits(self, edges: Pairs | None = None) -> NDArray[np.float64]:
        """Return the log-odds of the partition's edges, or of any pairs of its clusters."""
        if edges is None:
            edges, scores = self.edges, self.scores
        else:
            place = np.searchsorted(self.partition.keys, keys := pair_keys(edges))
            scores = np.append(self.scores, 0)[place]
            unlinked = np.append(self.partition.keys, -1)[place] != keys
            scores[unlinked] = self._odds(edges[unlinked])[:, 0]
        return scores + self._standing(edges, scores) @ self.judge.weights[-len(STANDING) :]

    def inputs(self, edges: Pairs) -> NDArray[np.float32]:
        """Return all the readout's inputs for any pairs of clusters."""

        def of(chunk: Pairs) -> NDArray:
            own, odds = self._weighed(chunk)
            return np.hstack([own, self._standing(chunk, odds[:, 0])])

        return in_chunks(of, edges, AT_ONCE // 2)

    def barred(self, edges: Pairs) -> NDArray[np.bool_]:
        """Mark the pairs of clusters that a rule keeps apart."""
        return np.asarray(clashes(self.marks, edges).any(axis=1))

    def repeated(self, edges: Pairs) -> NDArray[np.bool_]:
        """Return whether both clusters have a record of the left table, and of the right."""
        counts, grader = self.partition.counts, self.judge.grader
        both = (counts[edges[:, 0]] > 0) & (counts[edges[:, 1]] > 0) & (not grader.single)
        return both[:, ::-1] if grader.flipped else both

    def rivals(self, edges: Pairs) -> Pairs:
        """Return the best other partner of each cluster of some edges, or −1."""
        return self._best[edges, self._is_best(edges)]

    def _is_best(self, edges: Pairs) -> NDArray[np.intp]:
        return (self._best[edges, 0] == edges[:, ::-1]).astype(np.intp)

    def _odds(self, edges: Pairs) -> NDArray[np.float64]:
        return in_chunks(lambda chunk: self._weighed(chunk)[1], edges, AT_ONCE // 2)

    def _weighed(self, edges: Pairs) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        inputs, strangers = between(self.partition, self.judge.variation, edges)
        # Rounded, so that equal edges tie wherever they stand in a chunk.
        scores = (inputs @ self.judge.weights[: -len(STANDING)]).round(5)
        scores[np.isinf(strangers) | self.barred(edges)] = -np.inf
        return inputs, np.column_stack([scores, strangers])

    def _standing(self, edges: Pairs, scores: NDArray) -> NDArray[np.float32]:
        rivals = self._top_two[edges, self._is_best(edges)]
        leads = scores[:, None] - rivals
        repeated = self.repeated(edges)
        lone = (np.minimum(*self.partition.sizes[edges.T]) == 1) & ~np.logical_or(*repeated.T)
        return standing(leads, repeated, lone, self.judge.variation.odds[2:])


class Merges(NamedTuple):
    """In the order that they were made. The first cluster of each pair went into the second."""

    pairs: Pairs
    sizes: NDArray[np.intp]
    inputs: NDArray[np.float32]
    repeated: NDArray[np.bool_]
    vouched: NDArray[np.float64]
    """What labels added to the log-odds."""
    rivals: Pairs


@dataclass(frozen=True, eq=False)
class Forest:
    """The merges that made the entities, and the contest that was left."""

    merges: Merges
    last: Contest

    def joining(self, pairs: Pairs) -> NDArray[np.intp]:
        """Return the merge that joined each pair of different nodes of one entity."""
        joined, (a, b) = np.zeros(len(pairs), np.intp), pairs.T.copy()
        rows = np.flatnonzero(a != b)
        while len(rows):  # The node that was merged first climbs, until the two meet.
            steps = self._steps[a[rows]], self._steps[b[rows]]
            joined[rows] = np.minimum(*steps)
            b[rows] = np.where(steps[0] < steps[1], b[rows], a[rows])
            a[rows] = self.merges.pairs[joined[rows], 1]
            rows = rows[a[rows] != b[rows]]
        return joined

    def rivals(self, one: int, other: int) -> NDArray[np.intp]:
        """Return the rival of each of two nodes at the merge that decides them, or −1."""
        pair = np.array([[one, other]])
        if np.not_equal(*(clusters := self.last.partition.cluster[pair])[0]):
            return self.last.rivals(clusters)[0]
        row = self.joining(pair)[0]
        while self._steps[one] < row:
            one = self.merges.pairs[self._steps[one], 1]
        return self.merges.rivals[row, :: 1 if self._steps[one] == row else -1]

    @cached_property
    def logits(self) -> NDArray[np.float64]:
        """The log-odds of each merge, without what labels added."""
        return in_chunks(lambda rows: rows @ self.last.judge.weights, self.merges.inputs, AT_ONCE)

    @cached_property
    def _steps(self) -> NDArray[np.intp]:
        steps = np.full(len(self.last.partition.cluster), len(self.merges.pairs))
        steps[self.merges.pairs[:, 0]] = range(len(self.merges.pairs))
        return steps


def merge(judge: Judge, least: float, labels: Labels, start: NDArray | None = None) -> Forest:
    """Merge while the log-odds are at least `least`. `labels` are of nodes.

    The nodes start alone, or in the clusters that `start` names by one of their nodes.
    """
    grader = judge.grader
    start = np.arange(len(grader)) if start is None else start
    partition = Partition(grader, start, np.arange(len(grader.links)))
    contest, made = Contest(judge, partition), [_given(judge, start)]
    for turn in range(MOST_ROUNDS + 1):
        partition, edges = contest.partition, contest.edges
        logits = contest.logits() + vouched(partition, edges, labels)
        rows = np.flatnonzero((logits >= least) & (turn < MOST_ROUNDS))
        rows = rows[np.lexsort((scrambled(partition.keys[rows]), -logits[rows].round(4)))]
        chosen = compatible(contest.marks, _partners(edges[rows], partition.sizes))
        sizes, inputs = partition.sizes[chosen], contest.inputs(np.sort(chosen, axis=1))
        said = contest.repeated(chosen), vouched(partition, chosen, labels)
        made.append(Merges(chosen, sizes, inputs, *said, contest.rivals(chosen)))
        if not len(chosen):
            break
        into = np.arange(len(grader))
        into[chosen[:, 0]] = chosen[:, 1]
        contest = Contest(
            judge, Partition(grader, into[partition.cluster], partition.links), contest
        )
    return Forest(Merges(*map(np.concatenate, zip(*made, strict=True))), contest)


def vouched(partition: Partition, edges: Pairs, labels: Labels) -> NDArray[np.float64]:
    """Return what labels of nodes add to the log-odds of some pairs of clusters."""
    if not len(labels.match):
        return np.zeros(len(edges))
    labelled = partition.cluster[labels.pairs]
    worth = np.where(labels.match, LABEL, -LABEL) / np.sqrt(partition.sizes[labelled].min(axis=1))
    keys, group = np.unique(pair_keys(labelled), return_inverse=True)
    place = np.minimum(np.searchsorted(keys, pair_keys(edges)), len(keys) - 1)
    return np.bincount(group, worth)[place] * (keys[place] == pair_keys(edges))


def _given(judge: Judge, start: NDArray[np.intp]) -> Merges:
    """Return the merges that make the first clusters. They have no evidence, but a label's word."""
    nodes = np.flatnonzero(start != np.arange(len(start)))
    pairs = np.column_stack([nodes, start[nodes]])
    inputs = np.zeros((len(nodes), len(judge.weights)), np.float32)
    said = np.zeros(pairs.shape, bool), np.full(len(nodes), LABEL)
    return Merges(pairs, np.ones_like(pairs), inputs, *said, np.full_like(pairs, -1))


def _partners(edges: Pairs, sizes: NDArray[np.intp]) -> Pairs:
    """Of edges from the best down, return those that merge now, the smaller cluster first."""
    edges = np.where((sizes[edges[:, 0]] > sizes[edges[:, 1]])[:, None], edges[:, ::-1], edges)
    chosen, (met, moved) = np.zeros(len(edges), bool), np.zeros((2, len(sizes)), bool)
    _choose(edges, sizes, met, moved, chosen)
    return edges[chosen]


@cached
def _choose(edges: NDArray, sizes: NDArray, met: NDArray, moved: NDArray, chosen: NDArray) -> None:
    for row in range(len(edges)):
        small, large = edges[row, 0], edges[row, 1]
        free = not met[large] or (sizes[large] > HUB * sizes[small] and not moved[large])
        if free and not met[small]:
            chosen[row] = moved[small] = True
        met[small] = met[large] = True


@cached
def _rank_rivals(edges: NDArray, scores: NDArray, top_two: NDArray, best: NDArray) -> None:
    for row in range(len(edges)):
        for turn in range(2):
            cluster, score = edges[row, turn], scores[row]
            if score > top_two[cluster, 0]:
                top_two[cluster, 1], best[cluster, 1] = top_two[cluster, 0], best[cluster, 0]
                top_two[cluster, 0], best[cluster, 0] = score, edges[row, 1 - turn]
            elif score > top_two[cluster, 1]:
                top_two[cluster, 1], best[cluster, 1] = score, edges[row, 1 - turn]
