"""What `link` would find with some labels, and the entities once newer labels are applied to that.

Learning takes too long to wait for after each answer. So the page shows the last snapshot, with
the labels as they now are given the last word, until the next snapshot is ready.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from relprior.records.entities.resolution import Resolution
from relprior.records.labels import Labels
from relprior.records.labels.asking import Pool
from relprior.records.model import Model, model_of, resolve
from relprior.records.review.doubts import SURE
from relprior.records.scores import pairs_to_score
from relprior.records.tables import Pairs, pair_keys

REMOTE = 0.01
"""A pair that is nearer than this to certain, either way, is in no doubt. Most pairs are."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model of some labels and its entities. `likely` pairs reach the threshold."""

    pool: Pool
    model: Model
    scores: Resolution
    likely: Pairs
    unsure: Pairs
    probability: NDArray[np.float64]
    """Of each unsure pair."""

    @classmethod
    def of(cls, pool: Pool, labels: Labels, threshold: float | None) -> "Snapshot":
        pool = pool.taught(labels)
        model = model_of(pool.found, labels)
        model = replace(model, threshold=threshold or model.threshold)
        scores = resolve(model, pool.found.judge.grader, labels)
        pairs = pairs_to_score(scores, Labels.none())
        probability = expit(scores.logits(pairs))
        likely, unsure = probability >= model.threshold, np.abs(probability - 0.5) < 0.5 - REMOTE
        return cls(pool, model, scores, pairs[likely], pairs[unsure], probability[unsure])

    def rests_on(self, labels: Labels) -> bool:
        """Say whether all that it learned from is among these labels."""
        own = self.scores.labels
        return np.array_equal(labels.of(own.pairs), own.match)

    def is_of(self, labels: Labels) -> bool:
        return len(labels.match) == len(self.scores.labels.match) and self.rests_on(labels)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A snapshot under the labels of the moment. `asked` has the skipped pairs too."""

    snapshot: Snapshot
    labels: Labels
    asked: Pairs

    @cached_property
    def entities(self) -> NDArray[np.intp]:
        """Each record's entity, from 0. Of two linked tables, that is what their matches join."""
        scores = self.snapshot.scores
        if scores.tables.single:
            return scores.clusters(self.labels) - 1
        return _components(self._accepted, len(scores.tables))

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.entities)

    @cached_property
    def matches(self) -> int:
        return int(np.count_nonzero(np.equal(*self.entities[self._accepted].T)))

    @cached_property
    def doubt(self) -> NDArray[np.float64]:
        """For each entity, the chance of the likeliest mistake: a record too many or too few."""
        pairs, probability = self._open
        entities, doubt = self.entities[pairs], np.zeros(len(self.sizes))
        wrong = np.where(np.equal(*entities.T), 1 - probability, probability)
        np.maximum.at(doubt, entities.ravel(), wrong.repeat(2))
        return doubt

    @property
    def doubtful(self) -> int:
        return int(np.count_nonzero(self.doubt >= 1 - SURE))

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The entities: the doubtful first, and then the largest."""
        doubt = np.where(self.doubt >= 1 - SURE, self.doubt, 0)
        return np.lexsort((-self.sizes, -doubt))

    def members(self, record: int) -> NDArray[np.intp]:
        """Return the records of a record's entity."""
        return np.flatnonzero(self.entities == self.entities[record])

    def neighbours(self, record: int) -> tuple[Pairs, NDArray[np.float64]]:
        """Return the likeliest open pair with each other entity, the member first."""
        pairs, probability = self._open
        inside = self.entities[pairs] == self.entities[record]
        rows = np.flatnonzero(np.not_equal(*inside.T))
        rows = rows[np.argsort(-probability[rows], kind="stable")]
        outward = np.where(inside[rows, :1], pairs[rows], pairs[rows, ::-1])
        first = np.sort(np.unique(self.entities[outward[:, 1]], return_index=True)[1])
        return outward[first], probability[rows[first]]

    def links_within(self, record: int) -> Pairs:
        """Return the pairs of a record's entity that were searched, implied or labelled."""
        inside, snapshot = self.entities == self.entities[record], self.snapshot
        sources = snapshot.scores.candidates, snapshot.likely, self.labels.pairs
        pairs = np.vstack([each[inside[each[:, 0]]] for each in sources])
        pairs = pairs[inside[pairs[:, 1]]]
        return pairs[np.unique(pair_keys(pairs), return_index=True)[1]]

    @cached_property
    def _accepted(self) -> Pairs:
        """The pairs that reach the threshold, or that a label says do."""
        likely, labels = self.snapshot.likely, self.labels
        rows = np.flatnonzero(np.isin(likely[:, 0], labels.pairs, kind="table"))
        unlabelled = np.delete(likely, rows[labels.of(likely[rows]) >= 0], axis=0)
        return np.vstack([unlabelled, labels.pairs[labels.match]])

    @cached_property
    def _open(self) -> tuple[Pairs, NDArray[np.float64]]:
        """The pairs that no chain of yes, and no no between their entities, has settled."""
        labels, pairs = self.labels, self.snapshot.unsure
        vouched = _components(labels.pairs[labels.match], len(self.entities))
        denied = pair_keys(self.entities[labels.pairs[~labels.match]])
        settled = np.equal(*vouched[pairs].T) | np.isin(pair_keys(self.entities[pairs]), denied)
        return pairs[~settled], self.snapshot.probability[~settled]


def _components(pairs: Pairs, records: int) -> NDArray[np.intp]:
    graph = sparse.coo_matrix((np.ones(len(pairs)), tuple(pairs.T)), (records, records))
    return connected_components(graph, directed=False)[1].astype(np.intp)
