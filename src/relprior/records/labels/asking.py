"""Which pair to ask about next."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.entities.merging import LABEL
from relprior.records.entities.resolution import Resolution
from relprior.records.labels.reading import Labels
from relprior.records.model import prior_of, taught, untaught
from relprior.records.scoring.constants import Constants, shipped
from relprior.records.scoring.grader import Grader
from relprior.records.tables import Pairs, pair_keys

KEPT, CONSIDERED = 20_000, 500
"""The most doubtful pairs whose inputs are kept, and those of them that are weighed each time."""
AFRESH, QUICK = 25, 20_000
"""The entities are found afresh after so many answers, in tables of at most so many records."""


class Question(NamedTuple):
    """Two records, by number, and the present belief that they match."""

    left: int
    right: int
    probability: float


class Pool:
    """The pairs that may be asked about: those given, or the candidates."""

    def __init__(
        self,
        grader: Grader,
        pairs: Pairs | None = None,
        agree: Sequence[int] = (),
        constants: Constants | None = None,
    ) -> None:
        self._given = pairs is not None
        pairs = grader.candidates if pairs is None else pairs
        order = np.argsort(pair_keys(grader.encoded.rank[pairs]), kind="stable")
        self._pairs, self._constants = pairs[order], constants or shipped()
        self._untaught = untaught(grader, agree, self._constants)
        self._take(self._untaught, 0)

    def most_informative(self, labels: Labels, skipped: Pairs) -> Question | None:
        """Return what `choose` does, after learning afresh if that is due and quick."""
        known = len(labels.match) - len(labels.match) % AFRESH
        if known != self._known and len(self.found.tables) <= QUICK:
            self._learn(Labels(labels.pairs[:known], labels.match[:known]))
        return self.choose(labels, skipped)

    def taught(self, labels: Labels) -> "Pool":
        """Return a pool that has learned from these labels, and no others."""
        pool = copy.copy(self)
        if len(labels.match) or self._known:
            pool._learn(labels)
        return pool

    def choose(self, labels: Labels, skipped: Pairs) -> Question | None:
        """Return the pair whose answer would change most, or None if none is left.

        That is a doubtful pair, of a kind that the labels so far say little about, on which many
        others hang: it has the highest p(1 − p), times its logit's standard deviation, times the
        root of the pairs that its merge would join.
        """
        asked = pair_keys(np.vstack([labels.pairs, skipped]))
        rows = np.flatnonzero(~np.isin(pair_keys(self._kept), asked))
        if not len(rows):
            return None
        pairs, match = self._untaught.telling(labels)
        seen = self.found.inputs(pairs)
        kept = self._prior.believed(seen, match)
        weights = self._prior.moved_by(seen[kept], match[kept])
        logits = self._inputs @ weights + self._said(labels)
        worth = expit(logits) * expit(-logits) * np.sqrt(self._joins)
        rows = rows[np.argsort(-worth[rows], kind="stable")[:CONSIDERED]]
        uncertainty = self._prior.uncertainty(self._inputs[rows], seen, weights)
        best = rows[np.argmax(worth[rows] * uncertainty)]
        left, right = self._kept[best].tolist()
        return Question(left, right, float(expit(logits[best])))

    def _learn(self, labels: Labels) -> None:
        known, found = len(labels.match), self._untaught
        self._take(taught(found, labels, self._constants) if known else found, known)

    def _take(self, found: Resolution, known: int) -> None:
        logits = found.logits(self._pairs)
        rows = np.argsort(np.abs(logits), kind="stable")[:KEPT]
        self._kept = self._pairs[rows[np.isfinite(logits[rows]) | self._given]]
        self.found, self._known, self._prior = found, known, prior_of(found, self._constants)
        self._inputs = found.inputs(self._kept)
        self._merges, sizes = found.deciding(self._kept)
        self._joins, self._smaller = sizes.prod(axis=1), sizes.min(axis=1)

    def _said(self, labels: Labels) -> NDArray[np.float64]:
        """Return what the labels add to the merge that decides each pair."""
        merges = np.append(self.found.deciding(labels.pairs)[0], self._merges)
        group = np.unique(merges, return_inverse=True)[1]
        votes = np.bincount(group[: len(labels.match)], 2.0 * labels.match - 1, len(merges))
        return LABEL * votes[group[len(labels.match) :]] / np.sqrt(self._smaller)
