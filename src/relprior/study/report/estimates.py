"""Means over seeds, and their intervals."""

import math
from collections.abc import Iterable
from statistics import fmean, stdev
from typing import NamedTuple

import polars as pl
from scipy.special import stdtrit

from relprior.study.results import CELL

TEST = pl.col("test_accuracy")
NEAR_MISS = pl.col("near_miss_accuracy")
BALANCED = (pl.col("equal_accuracy") + NEAR_MISS) / 2
"""Accuracy on equal pairs and near misses, weighed alike: any constant answer scores a half."""
HARM = 0.01
"""The loss of accuracy, against a standard network, from which a prior counts as harmful."""


class Estimate(NamedTuple):
    """A mean over seeds, and its 95% interval. One seed gives none, and the ends are then None."""

    mean: float
    low: float | None
    high: float | None
    seeds: int = 1


def estimate(values: Iterable[float | None], *, floor: float = 0.0) -> Estimate | None:
    """Return mean ± t·s/√k over the k values that are not None, cut to [floor, 1]."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    mean, k = fmean(known), len(known)
    if k == 1:
        return Estimate(mean, None, None)
    half = float(stdtrit(k - 1, 0.975)) * stdev(known) / math.sqrt(k)
    return Estimate(mean, max(mean - half, floor), min(mean + half, 1.0), k)


def over_seeds(cell: pl.DataFrame, accuracy: pl.Expr) -> Estimate | None:
    """Estimate an accuracy from the rows of one cell. Runs that diverged are left out."""
    return estimate(cell.select(accuracy).to_series())


def gain(cell: pl.DataFrame, runs: pl.DataFrame) -> Estimate | None:
    """Estimate a cell's test accuracy less that of the standard network in `runs`.

    They are compared seed for seed, so at the same setting and on the same data.
    """
    same = [key for key in (*CELL, "seed") if key not in ("method", "strength", "reduction")]
    pairs = cell.join(runs.filter(method="standard"), on=same)
    return estimate(pairs["test_accuracy"] - pairs["test_accuracy_right"], floor=-1)


def side(found: Estimate, bar: float) -> int:
    """Return 1 if the whole interval is above `bar`, −1 if it is below, and otherwise 0."""
    if found.low is None or found.high is None:
        return 0
    return (found.low > bar) - (found.high < bar)
