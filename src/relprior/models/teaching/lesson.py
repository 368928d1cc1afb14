"""What came of teaching, and how it prints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from relprior.proof import Verdict

ROWS_NAMED = 10


@dataclass(frozen=True, eq=False)
class Lesson:
    """A taught model, the verdict on it, and what the teaching cost.

    Attributes
    ----------
    classifier : the taught copy of the classifier or module.
    X, y : the rows that were made up, and their labels. For a TableClassifier, X is a Polars frame.
    verdict : that on `classifier`.
    accuracy_before, accuracy_after : the share of a held-out fifth of the user's rows that is
        labelled as in y, without the teaching and with it. None without a rule, or on too few rows.
    contradictions : the positions of the user's rows whose labels go against the rule, from 0.
    """

    classifier: Any
    X: Any
    y: NDArray
    verdict: Verdict
    accuracy_before: float | None = None
    accuracy_after: float | None = None
    contradictions: tuple[int, ...] = ()
    _remarks: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return told(self, self.contradictions, "rows, counted from 0")


def told(lesson: Lesson, places: Sequence[int], unit: str) -> str:
    """Return a lesson in words, with its contradictions at these places, such as a file's lines."""
    if not lesson._remarks:
        return f"{lesson.verdict}\nTaught on {len(lesson.y):,} rows."
    contradictions = "None of your rows contradicts the rule."
    if count := len(places):
        named = ", ".join(map(str, places[:ROWS_NAMED]))
        contradictions = (
            f"{count:,} of your rows contradict{'s' * (count == 1)} the rule, and teaching leaves "
            f"those out: {named}{', ...' * (count > ROWS_NAMED)} ({unit})."
        )
    return "\n".join([str(lesson.verdict), *lesson._remarks, contradictions])
