"""The plots. Each has its own legend and labels, and is as wide as a column of a paper."""

import math
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from relprior.study.report.chart import Panel, Series, chart
from relprior.study.report.drawing import Drawing
from relprior.study.report.estimates import NEAR_MISS, TEST, Estimate, estimate
from relprior.study.report.styles import CHANCE, GAVE_UP, STYLES, Style, styles_of
from relprior.study.report.wording import METHOD_NAMES, methods, spell

ACCURACY_TICKS = (0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1)
MAX_STEPS = 6

Scores = Mapping[str, Mapping[int | None, Estimate | None]]
"""For each method, its accuracy at each place along the axis. At None, it is a level line."""


def accuracy_by_case(
    scores: Mapping[str, Mapping[str, Estimate | None]],
    across: str,
    up: str = "Accuracy, %",
    *,
    along: Sequence[str] = (),
) -> Drawing:
    """Plot `scores[method][case]`, with the cases along the bottom. Any name can be a method.

    `along` gives the cases in order, if they are steps on one scale. A line then joins them.
    """
    cases = list(along or dict.fromkeys(case for own in scores.values() for case in own))
    placed: Scores = {
        method: {cases.index(case): found for case, found in own.items()}
        for method, own in scores.items()
    }
    panel = _accuracy_panel(up, _methods(placed, joined=len(along)))
    return chart([panel], cases, across, every=not along)


def accuracy_curves(runs: pl.DataFrame, key: str, label: str) -> Drawing:
    """Plot test accuracy above near-miss accuracy against `key`.

    The values of `key` are evenly spaced. A method in which it is null is a level line.
    """
    values = runs[key].drop_nulls().unique().sort().to_list()
    shown = {"Test accuracy, %": TEST}
    if runs["near_miss_accuracy"].count():
        shown["Near misses, %"] = NEAR_MISS
    numbers = int(np.isfinite(values).sum()) if runs[key].dtype.is_numeric() else 0
    panels = [
        _accuracy_panel(name, _methods(_scores(runs, key, values, accuracy), joined=numbers))
        for name, accuracy in shown.items()
    ]
    return chart(panels, [spell(value) for value in values], label)


def learning_curves(runs: pl.DataFrame, chance: float) -> Drawing:
    """Plot test accuracy against the number of examples."""
    values = runs["train_rows"].unique().sort().to_list()
    series = _methods(_scores(runs, "train_rows", values, TEST), joined=len(values))
    series.append(Series("Chance", CHANCE, level=float(stretch(chance))))
    panel = _accuracy_panel("Unseen symbols, %", series)
    return chart([panel], [spell(value) for value in values], "Training examples")


def labels_until_proved(lessons: pl.DataFrame) -> Drawing:
    """Plot the labels of each lesson against n."""
    place = pl.col("n").rank("dense") - 1
    across = (pl.int_range(pl.len()) + 0.5) / pl.len() - 0.5
    points = lessons.with_columns(place=place, x=place + 0.6 * across.over("n"))
    proved = points.filter(verdict="proved")
    given_up = points.filter(pl.col("verdict") != "proved")
    medians = proved.group_by("place").agg(pl.median("labels")).sort("place")
    series = [
        Series("Median of proofs", STYLES["tied"], line=medians.rows()),
        Series("Proved", STYLES["tied"], marks=proved.select("x", "labels").rows()),
        Series("Gave up", GAVE_UP, marks=given_up.select("x", "labels").rows()),
    ]
    most = max(lessons["labels"])
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * MAX_STEPS >= most)
    ticks = {float(step * i): str(step * i) for i in range(math.ceil(most / step) + 1)}
    sizes = [spell(n) for n in lessons["n"].unique().sort()]
    return chart([Panel("Labels", ticks, series)], sizes, "Bits in each vector, n")


def stretch(accuracy: ArrayLike) -> NDArray[np.float64]:
    """Return the height of an accuracy: linear far from 1, and near it logarithmic in the error."""
    accuracy = np.asarray(accuracy, dtype=float)
    return 2 * accuracy - np.log10(1.003 - accuracy)


def _scores(runs: pl.DataFrame, key: str, values: list, accuracy: pl.Expr) -> Scores:
    scores: dict[str, dict[int | None, Estimate | None]] = {method: {} for method in methods(runs)}
    for method, value, seeds in runs.group_by("method", key).agg(accuracy).sort(key).iter_rows():
        scores[method][None if value is None else values.index(value)] = estimate(seeds)
    return scores


def _methods(scores: Scores, *, joined: int) -> list[Series]:
    """Return a series for each method, with a line through its first `joined` places."""
    # Methods stand side by side, because several of them often score exactly 100.
    shifts = 0.5 * (np.arange(len(scores)) - (len(scores) - 1) / 2) / max(len(scores), 1)
    return [
        _series(METHOD_NAMES.get(method, method), style, scores[method], shift, joined)
        for (method, style), shift in zip(styles_of(scores).items(), shifts.tolist(), strict=True)
    ]


def _series(
    name: str, style: Style, own: Mapping[int | None, Estimate | None], shift: float, joined: int
) -> Series:
    if level := own.get(None):
        return Series(name, style, level=float(stretch(level.mean)))
    marks, bars = [], []
    for place, found in own.items():
        if place is not None and found:
            marks.append((place + shift, float(stretch(found.mean))))
            if found.low is not None and found.high is not None:
                bars.append([(place + shift, y) for y in stretch([found.low, found.high]).tolist()])
    return Series(name, style, marks, bars, [(x, y) for x, y in marks if x < joined - 0.5])


def _accuracy_panel(name: str, series: Sequence[Series]) -> Panel:
    """Show from the tick below the lowest point to the tick above the highest."""
    heights = stretch(ACCURACY_TICKS).tolist()
    drawn = [y for each in series for part in (each.marks, *each.bars) for _, y in part]
    levels = [each.level for each in series if each.level is not None]
    lowest, highest = min(drawn + levels, default=0), max(drawn + levels, default=heights[-1])
    first = np.clip(np.searchsorted(heights, lowest, "right") - 1, 0, len(heights) - 3)
    last = max(np.searchsorted(heights, highest), first + 2)
    ticks = [(y, f"{100 * tick:g}") for y, tick in zip(heights, ACCURACY_TICKS, strict=True)]
    return Panel(name, dict(ticks[first : last + 1]), series)
