"""A comparison against the label: the rows of each class, for each of its outcomes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_VALUES = 12
"""A measure with more values than this is cut into ranges."""
RANGES = 8


class Bar(NamedTuple):
    """An outcome, and how many rows of each class have it."""

    outcome: str
    counts: list[int]


def bars(
    values: NDArray[np.float64], y: NDArray[np.intp], classes: int, *, yes_or_no: bool
) -> list[Bar]:
    """Return a bar for each outcome that some row has. `values` is NaN on a blank."""
    outcomes = [("yes", values == 1), ("no", values == 0)] if yes_or_no else _ranges(values)
    return [
        Bar(outcome, np.bincount(y[rows], minlength=classes).tolist())
        for outcome, rows in [*outcomes, ("blank", np.isnan(values))]
        if rows.any()
    ]


def _ranges(values: NDArray[np.float64]) -> list[tuple[str, NDArray[np.bool_]]]:
    """Cut at quantiles and around 0, where a difference most often changes its meaning."""
    filled = values[~np.isnan(values)]
    # Subtraction leaves noise in the last digits, so that 0.3 − 0.2 is not 0.2 − 0.1.
    distinct, codes = np.unique(filled, return_inverse=True)
    filled = np.array([float(f"{value:.9g}") for value in distinct])[codes]
    values = values.copy()
    values[~np.isnan(values)] = filled
    starts = np.unique(filled)
    if len(starts) > MOST_VALUES:
        quantiles = np.quantile(filled, np.arange(RANGES) / RANGES, method="lower")
        starts = np.unique([*quantiles, *starts[starts >= 0][:1], *starts[starts > 0][:1]])
    masks = [(values >= a) & ~(values >= b) for a, b in pairwise([*starts, np.nan])]
    return [(_span(values[rows].min(), values[rows].max()), rows) for rows in masks]


def _span(low: float, high: float) -> str:
    ends = (format(end + 0, ",.0f" if 1e5 < abs(end) < 1e15 else ",.6g") for end in (low, high))
    return " to ".join(dict.fromkeys(ends)).replace("-", "−")
