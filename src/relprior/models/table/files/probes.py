"""Rows that turn each unit on and off, with ties and blanks, on which to check an export."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from relprior.models.table.measures import (
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
    Values,
)
from relprior.models.table.units import Answer, Flags, Group, Ramps

REPEATS = 4
"""Rows for each value of a measure, on which its sum is rounded in different ways."""
FREE_ROWS = 32
BLANK_SHARE = 0.15


def probes(groups: Sequence[Group], columns: int) -> Values:
    """Return values of shape (columns, rows). Groups on different columns share their rows."""
    rng = np.random.default_rng(0)
    taken, blocks = np.zeros(columns, int), []
    for group in groups:
        read, targets = list(group.measure.columns), np.repeat(_targets(group), REPEATS)
        start = taken[read].max()
        taken[read] = start + len(targets)
        with np.errstate(over="ignore", invalid="ignore"):
            blocks.append((read, start, _reaching(group.measure, targets, rng)))
    V = rng.integers(-1, 3, (columns, taken.max() + FREE_ROWS)).astype(np.float64)
    for read, start, block in blocks:
        V[read, start : start + block.shape[1]] = np.where(np.isinf(block), 0, block)
    return np.hstack([V, np.where(rng.random(V.shape) < BLANK_SHARE, np.nan, V)])


def _targets(group: Group) -> Values:
    """Return the values of a group's measure at which its units change, and some around them."""
    match group:
        case Answer(condition):
            step = max(1, 1e-3 * abs(condition.threshold))
            return condition.threshold + step * np.array([-1, -1e-12, 0, 0, 1e-12, 1])
        case Flags(values=values):
            return np.array([*values, values[0] - 1, values[-1] + 1])
        case Ramps(knots=knots):
            return np.array([*knots, *(knots[:-1] + np.diff(knots) / 3), knots[-1] + 1])
    assert_never(group)


def _reaching(measure: Measure, targets: Values, rng: np.random.Generator) -> Values:
    """Return a measure's columns, on which it takes each of the `targets` that it can."""
    count, rows = len(measure.columns), len(targets)
    place = np.arange(count)[:, None]
    match measure:
        case Linear(plus, _, _, base):
            block = rng.integers(1, 100, (count, rows)) / 10  # Tenths are not exact in binary.
            signs = np.where(place < len(plus), 1.0, -1.0)
            free = int(count > 1 and measure.columns[0] == base)
            if base in measure.columns:
                targets = targets * block[measure.columns.index(base)]
            block[free] = 0
            block[free] = signs[free] * (targets - (signs * block).sum(axis=0))
            return block
        case EqualPairs():
            return np.array([_with_equal_pairs(count, target) for target in targets]).T
        case Occurrences(value=value):
            return np.where(place < targets, value, value + max(1, abs(value)))
        case Spread():
            return np.where(place == rng.integers(count, size=rows), targets, 0)
        case Calendar(part=part):
            monday = 4 + 7 * rng.integers(-3000, 3000, (1, rows))
            return monday + (targets if part == "weekday" else targets / 24)
        case Blank():
            return np.where(targets > 0.5, np.nan, 1)[None]
    assert_never(measure)


def _with_equal_pairs(count: int, pairs: float) -> Values:
    """Return `count` values in runs of equal ones, each as long as `pairs` still allows."""
    values = np.arange(count, dtype=np.float64)
    for i in range(1, count):
        if (more := np.count_nonzero(values[:i] == values[i - 1])) <= pairs:
            values[i], pairs = values[i - 1], pairs - more
    return values
