"""What `relprior fit` prints of every kind of model: the classes, and the accuracy."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import TYPE_CHECKING

from relprior.cli.terminal import say
from relprior.errors import RelpriorWarning

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from relprior.models.accuracy import Accuracy
    from relprior.tables.table import Table


def show_unused(heading: str, table: Table, used: Collection[int]) -> None:
    """Name the columns that are not `used`, if there are any."""
    from relprior.tables.table import listed

    if unused := [name for i, name in enumerate(table.names) if i not in used]:
        say(f"{heading}: {listed(name or '(no name)' for name in unused)}")


def show_classes(y: NDArray) -> None:
    """Count the rows of each class."""
    import numpy as np

    from relprior.tables.table import quoted

    counts = zip(*np.unique(y, return_counts=True), strict=True)
    say("Rows by class: " + ", ".join(f"{quoted(str(label))} {n:,}" for label, n in counts))


def show_accuracy(accuracy: Accuracy | None, grouped: bool = False) -> None:
    """Print the accuracy on held-out rows, beside that of guessing."""
    from relprior.models.accuracy import HELD_OUT_EVERY

    if accuracy is None:
        few_rows = f"no class has {HELD_OUT_EVERY} rows to hold one out from"
        few_groups = "too few groups have rows of two classes among them"
        say(f"Accuracy: not measured, as {few_groups if grouped else few_rows}.")
        return
    rows, right, commonest, trained = accuracy
    held, about = ("rows of unseen groups", "about ") if grouped else ("held-out rows", "")
    say(
        f"Accuracy: {right / rows:.1%}, or {right:,} of {rows:,} {held}, "
        f"after training on {about}{trained:,} others"
    )
    say(f"Always answering the commonest class: {commonest / rows:.1%}")
    if accuracy.is_trivial:
        warnings.warn(
            "The model does no better than the commonest class. Check the columns and the target.",
            RelpriorWarning,
            stacklevel=2,
        )
