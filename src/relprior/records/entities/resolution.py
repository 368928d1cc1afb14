"""The entities of some tables, asked about pairs of records.

Two records of one entity are as likely a match as the merge that joined them. Two of different
entities are as likely as a merge of those would be.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.records.chunks import Advance, in_chunks, unwatched
from relprior.records.entities.evidence import CLEAR, alone, standing
from relprior.records.entities.merging import Forest, Judge, merge, vouched
from relprior.records.entities.overruling import overruled
from relprior.records.entities.rules import clashes, held, reasons
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import without_echoes
from relprior.records.scoring.grader import AT_ONCE, Grader
from relprior.records.scoring.levels import EQUAL, Grades
from relprior.records.scoring.readout import OWN, STANDING, TERMS
from relprior.records.tables import Pairs, Tables, among, pair_keys

MOST_IMPLIED = 2_000_000
"""Pairs of the entities of two tables that are listed in full. An entity has a square of them."""


@dataclass(frozen=True, eq=False)
class Resolution:
    """The `Scores` of a forest, merged from the log-odds `least` and with some labels heeded."""

    forest: Forest
    least: float
    labels: Labels

    @property
    def judge(self) -> Judge:
        return self.forest.last.judge

    @property
    def tables(self) -> Tables:
        return self._grader.encoded.tables

    @property
    def rank(self) -> NDArray[np.intp]:
        return self._grader.encoded.rank

    @property
    def candidates(self) -> Pairs:
        return self._grader.candidates

    @property
    def sources(self) -> list[str]:
        return [*(field.name for field in self._grader.fields), "overall", "rivals", "entity"]

    @property
    def start(self) -> float:
        return float(self.judge.weights[-1])

    def logits(self, pairs: Pairs, advance: Advance = unwatched) -> NDArray:
        """Return the log-odds. Those of a labelled pair owe nothing to its label."""
        merges, last, made = self.forest.merges, self.forest.last, self.forest.logits

        def of(chunk: Pairs) -> NDArray:
            nodes, clusters, copies, joined, apart = self._placed(chunk)
            logits, said = np.empty(len(chunk)), np.zeros(len(chunk))
            logits[copies] = self._of_copies(nodes[copies, 0])[1]
            rows = self.forest.joining(nodes[joined])
            logits[joined], said[joined] = made[rows], merges.vouched[rows]
            logits[apart] = last.logits(clusters[apart])
            said[apart] = vouched(last.partition, clusters[apart], self._node_labels)
            return (logits + said * (self.labels.of(chunk) < 0)).round(5)

        return in_chunks(of, pairs, 10 * AT_ONCE, advance)

    def inputs(self, pairs: Pairs) -> NDArray[np.float32]:
        """Return the readout's inputs at the merge, made or not, that decides each pair."""
        nodes, clusters, copies, joined, apart = self._placed(pairs)
        inputs = np.empty((len(pairs), len(self.judge.weights)), np.float32)
        inputs[copies] = self._of_copies(nodes[copies, 0])[0]
        inputs[joined] = self.forest.merges.inputs[self.forest.joining(nodes[joined])]
        inputs[apart] = self.forest.last.inputs(clusters[apart])
        return inputs

    def deciding(self, pairs: Pairs) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """Return a number for the merge that decides each pair, and its clusters' sizes."""
        nodes, clusters, copies, joined, _ = self._placed(pairs)
        keys, sizes = pair_keys(clusters), self.forest.last.partition.sizes[clusters]
        rows = self.forest.joining(nodes[joined])
        keys[joined], sizes[joined] = -1 - rows, self.forest.merges.sizes[rows]
        keys[copies], sizes[copies] = pair_keys(nodes[copies]), 1
        return keys, sizes

    def telling(self, labels: Labels) -> Labels:
        """Return the labels to learn from: an absurd claim once, however many pairs make it."""
        return without_echoes(labels, self.logits(labels.pairs), self.deciding(labels.pairs)[0])

    def evidence(self, pairs: Pairs) -> NDArray:
        """Return the evidence of the two records, their rivals and the rest of their entities."""

        def of(chunk: Pairs) -> NDArray:
            nodes = np.sort(self._grader.nodes[chunk], axis=1)
            own = self._own(nodes, self._grader.grade(nodes))
            rivals = self.inputs(chunk)[:, -len(STANDING) : -1] @ self._standing_weights[:-1]
            rest = self.logits(chunk) - self.start - own.sum(axis=1) - rivals
            return np.column_stack([own, rivals, np.where(np.isinf(rest), 0, rest).round(4) + 0.0])

        return in_chunks(of, pairs, AT_ONCE)

    def similarity(self, pairs: Pairs) -> NDArray:
        return self._grader.grade(self._grader.nodes[pairs]).measures[:, 0]

    def equal(self, pairs: Pairs) -> NDArray[np.bool_]:
        one, other = self._grader.encoded.codes[pairs.T]
        return (one == other) & (one >= 0)

    def filled(self) -> NDArray[np.bool_]:
        return self._grader.encoded.codes >= 0

    def extremes(self) -> NDArray:
        levels = np.array([EQUAL, 0], np.int8).repeat(len(self._grader.scale.channels))
        measures = np.array([[1, 1, 0, 0], [1e-6, 0, 0, 0]], np.float32)
        own = self._own(np.zeros((2, 2), np.intp), Grades(levels.reshape(2, -1), measures))
        rivals = _against_rivals(np.array([np.inf, -np.inf]))[:, :-1] @ self._standing_weights[:-1]
        return np.column_stack([own, rivals, np.zeros(2)])

    def implied(self) -> Pairs:
        """Return the pairs of the entities of two tables that the search did not bring."""
        if self.tables.single:
            return np.empty((0, 2), np.intp)
        entities = self.forest.last.partition.cluster[self._grader.nodes]
        sides = np.split(np.arange(len(entities)), [self.tables.right.first])
        pairs = np.prod([np.bincount(entities[each], minlength=len(entities)) for each in sides], 0)
        order = np.argsort(pairs, kind="stable")
        listed = np.zeros(len(pairs), bool)
        listed[order] = np.cumsum(np.where(pairs > 1, pairs, 0)[order]) <= MOST_IMPLIED
        if not listed.all():
            warnings.warn(
                f"The largest entity has {pairs.max():,} pairs, which is too many to list. Each of "
                "its records is paired with its nearest few.",
                RelpriorWarning,
                stacklevel=4,
            )
        left, right = (
            pl.DataFrame({"entity": entities[each], "record": each}).filter(
                (listed & (pairs > 1))[entities[each]]
            )
            for each in sides
        )
        found = left.join(right, "entity", maintain_order="left_right").drop("entity").to_numpy()
        return found[~among(found, self.candidates)].astype(np.intp)

    def clusters(self, labels: Labels) -> NDArray[np.intp]:
        grader, partition = self._grader, self.forest.last.partition
        clusters, copied = partition.cluster[grader.nodes], grader.copied()
        # Records that say too little are not one thing just because they say the same.
        thin = copied[self._of_copies(copied)[1] < self.least]
        split = np.isin(grader.nodes, thin[partition.sizes[partition.cluster[thin]] == 1])
        clusters[split] = len(grader) + np.flatnonzero(split)
        if len(labels.match):
            logits = self.logits(labels.pairs)
            order = np.lexsort((pair_keys(self.rank[labels.pairs]), -logits))
            in_order = Labels(labels.pairs[order], labels.match[order])
            clusters = overruled(clusters, in_order, logits[order], self._hold, self.judge.marks)
        records, first = np.arange(len(clusters)), np.full(clusters.max() + 1, len(clusters))
        np.minimum.at(first, clusters, records)
        return np.cumsum(first[clusters] == records)[first[clusters]]

    def forbidden(self, pairs: Pairs, clusters: NDArray[np.intp] | None) -> dict[str, NDArray]:
        if clusters is None:
            clusters = self.forest.last.partition.cluster[self._grader.nodes]
        broken = clashes(held(self.judge.marks, clusters, clusters.max() + 1), clusters[pairs])
        why = reasons(self.tables, self._grader.fields, self.judge.agree)
        return dict(zip(why, broken.T, strict=True))

    @property
    def _grader(self) -> Grader:
        return self.judge.grader

    @property
    def _standing_weights(self) -> NDArray[np.float64]:
        return self.judge.weights[-len(STANDING) :]

    @cached_property
    def _node_labels(self) -> Labels:
        return self._grader.of_nodes(self.labels)

    def _placed(self, pairs: Pairs) -> tuple[Pairs, Pairs, NDArray, NDArray, NDArray]:
        """Return the nodes and their clusters, and mark the copies, the joined and those apart."""
        nodes = self._grader.nodes[pairs]
        clusters = np.sort(self.forest.last.partition.cluster[nodes], axis=1)
        copies, apart = np.equal(*nodes.T), np.not_equal(*clusters.T)
        return nodes, clusters, copies, ~copies & ~apart, apart

    def _of_copies(self, nodes: NDArray[np.intp]) -> tuple[NDArray, NDArray]:
        """Return the inputs and the log-odds of a record and its exact copy.

        Their only rival is chance, which is a close one if they say no more than a given name.
        """
        pairs = np.column_stack([nodes, nodes])
        own, strangers = alone(self._grader, self.judge.variation, pairs, self._grader.grade(pairs))
        inputs = np.hstack([own, _against_rivals(2 * np.maximum(strangers + CLEAR, 0))])
        return inputs, np.where(np.isinf(strangers), -np.inf, inputs @ self.judge.weights)

    def _own(self, nodes: Pairs, grades: Grades) -> NDArray[np.float64]:
        """Return the evidence of each field, and of the whole record."""
        grader, weights = self._grader, self.judge.weights[: -len(STANDING)]
        terms = alone(grader, self.judge.variation, nodes, grades).inputs * weights
        fields = [channel.field for channel in grader.scale.channels] * len(TERMS)
        whole = len(grader.fields)
        return terms @ np.eye(whole + 1)[fields + [whole] * len(OWN)]

    @cached_property
    def _hold(self) -> NDArray[np.intp]:
        """Return each record's place, from the one least like the others of its entity."""
        grader = self._grader
        inner = np.equal(*self.forest.last.partition.cluster[grader.links].T)
        weights = (grader.link_grades.measures[:, 0] * inner).repeat(2)
        alike = np.bincount(grader.links.ravel(), weights, len(grader))
        return np.argsort(np.lexsort((self.rank, alike[grader.nodes])))


def merged(
    judge: Judge, labels: Labels, least: float = 0.0, start: NDArray | None = None
) -> Resolution:
    return Resolution(merge(judge, least, judge.grader.of_nodes(labels), start), least, labels)


def _against_rivals(leads: NDArray) -> NDArray[np.float32]:
    never = np.zeros((len(leads), 2), bool)
    return standing(np.column_stack([leads, leads]), never, never[:, 0], np.zeros(3))
