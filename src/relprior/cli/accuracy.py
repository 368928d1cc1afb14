"""What `fit` says of a table's classes, and of how well they were learned."""

import warnings
from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from relprior.cli.terminal import say
from relprior.errors import RelpriorWarning
from relprior.tables.table import Table, listed, quoted

HELD_OUT_EVERY = 5


def show_classes(table: Table, used: Collection[int], y: NDArray) -> None:
    """Name the columns that are left out, and count the rows of each class."""
    if unused := [name for i, name in enumerate(table.names) if i not in used]:
        say(f"Left out: {listed(name or '(no name)' for name in unused)}")
    counts = zip(*np.unique(y, return_counts=True), strict=True)
    say("Rows by class: " + ", ".join(f"{quoted(str(label))} {n:,}" for label, n in counts))


def show_accuracy(predict_held: Callable[[NDArray], NDArray], y: NDArray, seed: int) -> None:
    """Measure on rows that the training did not see, beside what guessing would score.

    `predict_held` takes a mask, trains on the rows outside it, and labels those inside.
    """
    held = _held_out(y, seed)
    if not held.any():
        say(f"Accuracy: not measured, as no class has {HELD_OUT_EVERY} rows to hold one out from.")
        return
    # The fit to all the rows gives the same warnings.
    with warnings.catch_warnings(action="ignore", category=RelpriorWarning):
        predicted = predict_held(held)
    right, rows = int((predicted == y[held]).sum()), int(held.sum())
    guessed = np.unique(y[held], return_counts=True)[1].max()
    say(
        f"Accuracy: {right / rows:.1%}, or {right:,} of {rows:,} held-out rows, "
        f"after training on the other {len(y) - rows:,}"
    )
    say(f"Always answering the commonest class: {guessed / rows:.1%}")
    if right <= guessed and right < rows:
        warnings.warn(
            "The model does no better than the commonest class. "
            "Check the compared columns and the target.",
            RelpriorWarning,
            stacklevel=2,
        )


def _held_out(y: NDArray, seed: int) -> NDArray[np.bool_]:
    """Mark a random fifth of each class, rounded down so that every class is trained on."""
    order = np.random.default_rng(seed).permutation(len(y))
    held = np.zeros(len(y), dtype=bool)
    classes, codes = np.unique(y[order], return_inverse=True)
    for code in range(len(classes)):
        held[order[codes == code][HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]] = True
    return held
