"""What teaching needs of a kind of model, and the rows that it hands over."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.table.row_facts import classes_of
from relprior.proof.claim import Claim
from relprior.proof.rows.prover import Subject
from relprior.proof.rule.tree import Values

Progress = Callable[[str, float | None], object]


class Rows(NamedTuple):
    """Rows as V, with the index of each one's class, and its weight as a whole number."""

    V: Values
    y: NDArray[np.intp]
    weights: NDArray[np.intp]

    def only(self, which: NDArray | slice) -> "Rows":
        return Rows(self.V[:, which], self.y[which], self.weights[which])

    def joined(self, other: "Rows") -> "Rows":
        return Rows._make(map(np.hstack, zip(self, other, strict=True)))


Trainer = Callable[[Any, Rows], Any]
"""Returns the next model, given the last one and all the rows added so far."""


class Pupil(Protocol):
    """A kind of model, as teaching needs it. Each model that it returns stores the domain."""

    rows: Rows
    """The user's."""
    classes: NDArray
    seed: int
    first: Any
    """A copy of the user's model, fitted to all the rows if it was not fitted."""
    caveat: str
    """What bears on the meaning of its held-out accuracy."""

    def untaught(self, own: Rows) -> Any:
        """Return the model that some of the user's rows give."""

    def trainers(self, own: Rows, claim: Claim) -> list[Trainer]:
        """Return ways to train a model again with added rows, the easiest to prove last."""

    def subject(self, model: Any) -> tuple[Subject, Claim]:
        """Return a model as a proof needs it, and the claim."""

    def logits(self, model: Any, V: Values) -> NDArray:
        """Return a model's outputs, of shape (rows, classes)."""

    def values(self, row: dict[str, Any]) -> Values:
        """Return V for one row in the user's terms."""

    def shown(self, V: Values) -> Any:
        """Return rows in the form that the model takes."""


def require_two_classes(rows: Rows, classes: NDArray) -> None:
    """Refuse to train on what a rule has left of the rows, if it is all of one class."""
    if len(left := classes[np.unique(rows.y)].tolist()) < 2:
        raise InputError(
            f"Every row that agrees with the rule is {left[0]!r}, so there is nothing to learn. "
            "Check the rule and its class."
        )


def labelled(V: Values, y: Any, classes: NDArray) -> Rows:
    """Return the user's rows, with their labels as places among a model's classes."""
    labels, codes = classes_of(y, V.shape[1])
    known = classes.tolist()
    if odd := [label for label in labels.tolist() if label not in known]:
        raise InputError(
            f"y holds {odd[0]!r}, but the model's classes are {known}. Give the rows that it was "
            "trained on."
        )
    places = np.array([known.index(label) for label in labels.tolist()], np.intp)
    return Rows(V, places[codes], np.ones(len(codes), np.intp))
