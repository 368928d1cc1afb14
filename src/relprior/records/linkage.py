"""The result of matching some tables: its pairs, its clusters and its review page."""

import os
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from relprior.errors import InputError
from relprior.plurals import counted
from relprior.records.decisions import Decisions
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import in_conflict, is_absurd
from relprior.records.results import cluster_columns, decision_columns, detailed_columns
from relprior.records.scores import Learned, Scores
from relprior.records.summary import tally
from relprior.records.tables import Tables
from relprior.tables.frames import Frame, as_frame


@dataclass(frozen=True, eq=False, repr=False)
class Linkage:
    """What `RecordMatcher.match` returns. Its frames are of the left table's kind."""

    _model: Learned
    _scores: Scores
    _decisions: Decisions
    _labels: Labels

    def pairs(self, *, details: bool = False) -> Frame:
        """Return every pair that was decided, with the columns of `RecordMatcher.link`."""
        return self._frame(self._decisions, details)

    def matches(self, *, details: bool = False) -> Frame:
        """Return just the pairs that match."""
        return self._frame(self._decisions.take(self._decisions.match), details)

    @property
    def clusters(self) -> Frame:
        """Each record, in order: its id, `cluster`, `cluster_size` and its cells.

        Of named tables, `source_table` comes first.
        """
        numbers = self._decisions.clusters
        if numbers is None:
            raise _NoClustersError(
                "Clusters group all the records of one table, but match was given "
                f"{'pairs' if self._tables.single else 'two tables'}. Give it one table alone, "
                "or call resolve."
            )
        return as_frame(cluster_columns(numbers, self._tables), like=self._tables.left.frame)

    def contradictions(self) -> Frame:
        """Return the labels to check: `left_id`, `right_id`, `probability`, `match` and `against`.

        `match` is the label, and `probability` the matcher's own. `against` is "labels" for a "no"
        and the chain of "yes" that joins its records, and "tables" for an answer that the matcher
        finds absurd, whether or not it is in such a chain.
        """
        labels, rank = self._labels, self._scores.rank
        logits = self._scores.logits(labels.pairs)
        absurd = is_absurd(logits, labels.match)
        rows = np.flatnonzero(absurd | in_conflict(labels, rank))
        listed = Decisions(labels.pairs, expit(logits), labels.match, np.ones_like(absurd))
        columns = decision_columns(listed.take(rows), self._tables)
        columns["against"] = np.where(absurd[rows], "tables", "labels")
        return as_frame(columns, like=self._tables.left.frame)

    def summary(self) -> str:
        """Say how many matches there are, what they involve, and if labels need checking."""
        found = tally(self._decisions, self._model, self._tables)
        if count := len(self.contradictions()):
            return f"{found} The other labels or the tables contradict {counted(count, 'label')}."
        return found

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write an HTML page on which to review the doubtful pairs, weights and clusters."""
        from relprior.records.review import write_review

        write_review(path, self._model, self._scores, self._decisions)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    @property
    def _tables(self) -> Tables:
        return self._scores.tables

    def _frame(self, decisions: Decisions, details: bool) -> Frame:
        if details:
            columns = detailed_columns(decisions, self._model, self._scores)
        else:
            columns = decision_columns(decisions, self._tables)
        return as_frame(columns, like=self._tables.left.frame)


class _NoClustersError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(linkage, "clusters")` answers."""
