"""The state of a review: its labels file, the changes made to it, and the outcome so far."""

import threading
from typing import NamedTuple

import numpy as np

from relprior.errors import InputError
from relprior.records.labels import Labels
from relprior.records.labels.file import Answers, LabelFile, Revision
from relprior.records.labels.sample import read_sample, sample_path
from relprior.records.review.cells import id_of
from relprior.records.review.live.learner import Learner
from relprior.records.review.live.regrouping import joining, taking_out
from relprior.records.review.live.snapshot import Outcome
from relprior.records.tables import Pairs

ANSWERS = {"yes": True, "no": False, "skip": None}
_SAID = {"yes": "are the same", "no": "are different", "skip": "are skipped"}


class Change(NamedTuple):
    """What one undo takes back. `pair` is the question, if it was an answer to one."""

    number: int
    text: str
    revision: Revision
    pair: tuple[int, int] | None


class State(NamedTuple):
    """How things stand. `version` rises whenever any of the rest changes."""

    version: int
    outcome: Outcome
    sample: Pairs
    last: Change | None


class Desk:
    """Serves any number of tabs, one change at a time. The file alone holds the answers."""

    def __init__(self, file: LabelFile, learner: Learner) -> None:
        self.file, self.learner = file, learner
        self._turn = threading.RLock()
        self._changes: list[Change] = []
        self._stamps: list[object] = []
        self._labels: tuple[Labels, Pairs] = file.read()
        outcome = Outcome(learner.best_for(self._labels[0]), *self._labels)
        self._state = State(0, outcome, read_sample(file.path, file.tables), None)

    def state(self) -> State:
        """Return how things stand, with any edit that was made to the files meanwhile."""
        with self._turn:
            version, outcome, sample, _ = self._state
            stamps = self._stamped()
            if edited := stamps != self._stamps:
                self._labels = self.file.read()
                sample, self._stamps = read_sample(self.file.path, self.file.tables), stamps
            snapshot = self.learner.best_for(self._labels[0])
            if edited or snapshot is not outcome.snapshot:
                last = self._changes[-1] if self._changes else None
                self._state = State(version + 1, Outcome(snapshot, *self._labels), sample, last)
            return self._state

    def answer(self, left: int, right: int, word: str) -> None:
        """Store yes, no or skip, in the place of any earlier answer on the pair."""
        if word not in ANSWERS:
            raise InputError(f"An answer is yes, no or skip, but this is {word!r}.")
        if not self.is_answerable(left, right):
            raise InputError("A label is about two records and, of two tables, one of each.")
        pair = min(left, right), max(left, right)
        self._store(f"{self._names(*pair)} {_SAID[word]}.", {pair: ANSWERS[word]}, pair)

    def take_out(self, record: int) -> None:
        with self._turn:
            answers = taking_out(self.state().outcome, record)
            self._store(f"{self._names(record)} is taken out.", answers)

    def join(self, one: int, other: int) -> None:
        with self._turn:
            answers = joining(self.state().outcome, one, other)
            self._store(f"The entities of {self._names(one, other)} are joined.", answers)

    def undo(self, number: int) -> None:
        """Take back the last change, provided that it is the one that the page had on show."""
        with self._turn:
            if not self._changes or self._changes[-1].number != number:
                raise InputError(
                    "Another tab has made a change since, so nothing was undone. "
                    "Check the last change below."
                )
            self.file.restore(self._changes[-1].revision)
            self._changes.pop()
            self._stamps = []

    def is_answerable(self, left: int, right: int) -> bool:
        tables = self.file.tables
        return left != right and bool(tables.single or np.not_equal(*tables.turns[[left, right]]))

    def _store(self, text: str, answers: Answers, pair: tuple[int, int] | None = None) -> None:
        with self._turn:
            # Reading first refuses to add to a file that an edit has broken.
            number = self.state().version
            self._changes.append(Change(number, text, self.file.revise(answers), pair))
            self._stamps = []

    def _names(self, *records: int) -> str:
        return " and ".join(id_of(self.file.tables, record) for record in records)

    def _stamped(self) -> list[object]:
        paths = self.file.path, sample_path(self.file.path)
        found = (path.stat() if path.exists() else None for path in paths)
        return [stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in found]
