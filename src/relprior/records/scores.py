"""What the decisions, the results and the review page need of a model, in any format."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.chunks import Advance, unwatched
from relprior.records.features.fields import Field
from relprior.records.labels.reading import Labels
from relprior.records.tables import Pairs, Tables, among


class Learned(Protocol):
    """A model, apart from any tables.

    `agree` holds the numbers of the fields that must agree. `yes` and `no` count its labels.
    """

    @property
    def fields(self) -> tuple[Field, ...]: ...
    @property
    def agree(self) -> tuple[int, ...]: ...
    @property
    def threshold(self) -> float: ...
    @property
    def yes(self) -> int: ...
    @property
    def no(self) -> int: ...


class Scores(Protocol):
    """What a model makes of some tables."""

    @property
    def tables(self) -> Tables: ...

    @property
    def rank(self) -> NDArray[np.intp]:
        """Each record's place when sorted by content and id. Ties are broken by it, not by row."""

    @property
    def candidates(self) -> Pairs:
        """The pairs that the search found."""

    @property
    def sources(self) -> list[str]:
        """The names of the columns of `evidence`.

        They are the fields, "overall", "rivals" and, if the model merges entities, "entity".
        """

    @property
    def start(self) -> float:
        """The log-odds before any evidence: logits = start + Σ evidence, unless they are −∞."""

    def logits(self, pairs: Pairs, advance: Advance = unwatched) -> NDArray:
        """Return the log-odds of a match, for any pairs."""

    def evidence(self, pairs: Pairs) -> NDArray:
        """Return what each of the `sources` adds to each pair's log-odds."""

    def similarity(self, pairs: Pairs) -> NDArray:
        """Return a cosine, from 0 for nothing in common to nearly 1."""

    def equal(self, pairs: Pairs) -> NDArray[np.bool_]:
        """Return, of shape (pairs, fields), whether the two values are the same once cleaned."""

    def filled(self) -> NDArray[np.bool_]:
        """Return, of shape (records, fields), whether a value was read."""

    def extremes(self) -> NDArray:
        """Return the evidence of a typical pair that agrees in all, and of one that differs."""

    def implied(self) -> Pairs:
        """Return the pairs beyond the candidates that are worth deciding."""

    def clusters(self, labels: Labels) -> NDArray[np.intp]:
        """Return each record's cluster within one table, numbered from 1 in the order of the rows.

        A "no" always holds.
        """

    def forbidden(self, pairs: Pairs, clusters: NDArray[np.intp] | None) -> dict[str, NDArray]:
        """Mark the pairs whose `clusters`, or else entities, each rule keeps apart, by reason."""


def pairs_to_score(scores: Scores, labels: Labels) -> Pairs:
    """Return the candidates, the implied pairs, and any labelled pair that is not among them."""
    found = np.vstack([scores.candidates, scores.implied()])
    missed = ~among(labels.pairs, found)
    return np.vstack([found, labels.pairs[missed]])


def probabilities(logits: NDArray, answer: NDArray[np.int8]) -> NDArray[np.float64]:
    """Return the probability of each match, or its label. `answer` is as `Labels.of` gives it."""
    return np.where(answer >= 0, answer, expit(logits.astype(np.float64)))


def likeliest_first(ranks: Pairs, logits: NDArray, answer: NDArray[np.int8]) -> NDArray[np.intp]:
    """Return an order of some pairs, given their records' ranks, that no order of rows changes."""
    low, high = np.sort(ranks, axis=1).T
    return np.lexsort((high, low, -logits, answer != 1, -probabilities(logits, answer)))
