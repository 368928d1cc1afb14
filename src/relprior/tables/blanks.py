"""What counts as a blank cell."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.tables.cells import FEW

MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
    | {"-", "--", "–", "—", "?", "."}
)
"""What stands for no value among numbers and dates, in lower case."""


def are_blank(cells: pl.Series) -> NDArray[np.bool_]:
    """Say which cells would be blank in a column of numbers or dates."""
    if len(cells) <= FEW:
        return np.array([cell.lower() in MARKERS for cell in cells.to_list()], dtype=bool)
    return cells.str.to_lowercase().is_in(list(MARKERS)).to_numpy()


def answers(others: pl.Series) -> tuple[str, ...]:
    """Return the markers that are real values in a category whose other cells are `others`."""
    real = ["none"]
    if len(others) and others.str.contains(r"^\p{L}{2}$").mean() >= 0.9:  # type: ignore[operator]
        real.append("na")  # Namibia, North America or sodium.
    if others.str.contains(r"^\++$").any():
        real += ["-", "--"]
    return tuple(real)
