"""Learning in the background, so that no answer waits for it."""

import os
import sys
import threading

from relprior.errors import InputError
from relprior.records.labels import Labels
from relprior.records.labels.asking import Pool
from relprior.records.review.live.snapshot import Snapshot

PAUSE = 0.4
"""Seconds before learning begins, in which the next question has the machine to itself."""
_NICENESS = 15


class Learner:
    """Keeps a snapshot of the labels that it last heard of, or works towards one."""

    def __init__(self, pool: Pool, labels: Labels, threshold: float | None) -> None:
        self._threshold, self._labels = threshold, labels
        # The first and the last two, so that an undo finds one that never heard its answer.
        self._snapshots = [Snapshot.of(pool, labels, threshold)]
        self._changed, self._stopped = threading.Condition(), False
        self._awaited = False
        self.failure: str | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep_learning, daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def best_for(self, labels: Labels) -> Snapshot:
        """Return the best snapshot that there is for these labels, and begin a better one."""
        with self._changed:
            self._labels = labels
            self._changed.notify_all()
            sound = [each for each in self._snapshots if each.rests_on(labels)]
            newest = self._snapshots[-1]
            return max(sound, key=lambda each: len(each.scores.labels.match), default=newest)

    def caught_up(self) -> Snapshot:
        """Wait for the snapshot of the latest labels."""
        with self._changed:
            self._awaited = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._stopped or self._exact())
            self._awaited = False
            if snapshot := self._exact():
                return snapshot
        raise InputError(self.failure or "The review has ended. Start it again.")

    def _exact(self) -> Snapshot | None:
        return next((each for each in self._snapshots if each.is_of(self._labels)), None)

    def _next_labels(self) -> Labels | None:
        """Wait until there is something to learn, or else return None once stopped."""
        with self._changed:
            while not self._stopped:
                self._changed.wait_for(lambda: self._stopped or not self._exact())
                self._changed.wait_for(lambda: self._stopped or self._awaited, PAUSE)
                if not (self._stopped or self._exact()):
                    return self._labels
        return None

    def _keep_learning(self) -> None:
        if sys.platform == "linux":  # Only there is a priority the thread's own.
            os.nice(_NICENESS)
        try:
            while (labels := self._next_labels()) is not None:
                first, *later = self._snapshots
                snapshot = Snapshot.of(first.pool, labels, self._threshold)
                with self._changed:
                    self._snapshots = [first, *later[-1:], snapshot]
                    self._changed.notify_all()
        except Exception as error:  # Such as a lack of memory. Answers can still be stored.
            self.failure = (
                f"The matcher has stopped learning: {error!r}. Answers are still saved. "
                "Run relprior review again to learn from them."
            )
            self.stop()
