"""The plots, each about as wide as a phone, so that a page shows them at their own size."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from relprior.prior.methods import METHODS
from relprior.study.report.estimates import NEAR_MISS, TEST, Estimate, over_seeds
from relprior.study.report.wording import by_method, spell

MAX_TICKS = 8
WEIGHT_RANGE = 1.5
ACCURACY_TICKS = (0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1)


class Style(NamedTuple):
    """How a method is drawn. `glyph` is its marker as a character, for the page's legend."""

    color: str
    marker: str
    glyph: str
    size: float = 3.5


# The palette of Okabe and Ito, which stays distinct under colour blindness.
STYLES = dict.fromkeys(METHODS, Style("#e69f00", "P", "✚")) | {
    "standard": Style("#333333", "o", "●"),
    "early-fusion": Style("#56b4e9", "^", "▲"),
    "mid-fusion": Style("#009e73", "v", "▼"),
    "erbp-l1": Style("#d55e00", "s", "■"),
    "erbp-l2": Style("#cc79a7", "D", "◆"),
    "tied": Style("#0072b2", "*", "★", size=6.5),
}


def accuracy_curves(runs: pl.DataFrame, key: str, label: str) -> str:
    """Plot test accuracy above near-miss accuracy against `key`, and return a data URL.

    The values of `key` are evenly spaced. A method in which it is null is a level line.
    """
    values = runs[key].drop_nulls().unique().sort().to_list()
    figure = Figure(figsize=(3.6, 4))
    shown = {"Test, %": TEST}
    if runs["near_miss_accuracy"].count():
        shown["Near misses, %"] = NEAR_MISS
    layout = {"left": 0.15, "right": 0.98, "top": 0.98, "bottom": 0.12, "hspace": 0.14}
    stack = figure.subplots(len(shown), squeeze=False, gridspec_kw=layout).ravel()
    for axes, (name, accuracy) in zip(stack, shown.items(), strict=True):
        _draw_methods(axes, runs, key, values, accuracy)
        _frame(axes, name, len(values))
        _zoom(axes)
    _label_values(stack[-1], values, label)
    return _data_url(figure)


def learning_curves(runs: pl.DataFrame, chance: float) -> str:
    """Plot test accuracy against the number of examples, and return a data URL."""
    values = runs["train_rows"].unique().sort().to_list()
    figure = Figure(figsize=(3.6, 2.6))
    axes = figure.add_axes((0.15, 0.19, 0.83, 0.78))
    axes.axhline(float(stretch(chance)), color="#666666", linestyle=":", linewidth=1)
    _draw_methods(axes, runs, "train_rows", values, TEST)
    _frame(axes, "Unseen symbols, %", len(values))
    _zoom(axes)
    _label_values(axes, values, "Examples")
    return _data_url(figure)


def labels_until_proved(lessons: pl.DataFrame) -> str:
    """Plot the labels of each lesson against n, and return a data URL."""
    values, style = lessons["n"].unique().sort().to_list(), STYLES["tied"]
    place = pl.col("n").rank("dense") - 1
    across = (pl.int_range(pl.len()) + 0.5) / pl.len() - 0.5
    points = lessons.with_columns(place=place, x=place + 0.6 * across.over("n"))
    proved = points.filter(verdict="proved")
    given_up = points.filter(pl.col("verdict") != "proved")
    medians = proved.group_by("place").agg(pl.median("labels")).sort("place")

    figure = Figure(figsize=(3.6, 2.4))
    axes = figure.add_axes((0.15, 0.2, 0.83, 0.77))
    axes.plot(medians["place"], medians["labels"], color=style.color, linewidth=1, alpha=0.6)
    axes.plot(proved["x"], proved["labels"], style.marker, color=style.color, ms=4)
    axes.plot(given_up["x"], given_up["labels"], "x", color="#333333", ms=4)
    _frame(axes, "Labels", len(values))
    axes.set_ylim(0, 1.15 * max(lessons["labels"]))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    _label_values(axes, values, "Bits in each vector, n")
    return _data_url(figure)


def stretch(accuracy: ArrayLike) -> NDArray[np.float64]:
    """Return the height of an accuracy: linear far from 1, and near it logarithmic in the error."""
    accuracy = np.asarray(accuracy, dtype=float)
    return 2 * accuracy - np.log10(1.003 - accuracy)


def weight_matrix(weight: NDArray[np.floating]) -> str:
    """Draw a matrix, from blue at −WEIGHT_RANGE through white to red, and return a data URL."""
    picture = io.BytesIO()
    imsave(picture, weight, -WEIGHT_RANGE, WEIGHT_RANGE, "bwr", "png")
    return _encode("png", picture)


def _draw_methods(
    axes: Axes, runs: pl.DataFrame, key: str, values: list, accuracy: pl.Expr
) -> None:
    numbers = np.isfinite(values).sum() if runs[key].dtype.is_numeric() else 0
    methods = list(by_method(runs))
    for index, (method, part) in enumerate(methods):
        # Methods stand side by side, because several of them often score exactly 100.
        shift = 0.5 * (index - (len(methods) - 1) / 2) / len(methods)
        points = {
            None if value is None else values.index(value) + shift: over_seeds(cell, accuracy)
            for (value,), cell in part.sort(key).partition_by(key, as_dict=True).items()
        }
        _draw(axes, points, STYLES[method], joined=numbers - 0.5)


def _draw(
    axes: Axes, points: Mapping[float | None, Estimate | None], style: Style, *, joined: float
) -> None:
    """Draw one method, with a line through its points to the left of `joined`."""
    if None in points:
        if level := points[None]:
            axes.axhline(
                float(stretch(level.mean)), color=style.color, linestyle="--", linewidth=1.1
            )
        return
    x = np.array(list(points), dtype=float)
    ends = [point or (None, None, None) for point in points.values()]
    mean, low, high = stretch(np.array(ends, dtype=float)).T
    # NaN lifts the pen, so one line draws all the intervals.
    bars = np.column_stack([low, high, np.full_like(x, np.nan)]).ravel()
    axes.plot(np.repeat(x, 3), bars, color=style.color, linewidth=1, alpha=0.6)
    axes.plot(x, mean, color=style.color, marker=style.marker, ms=style.size, mew=0.3, lw=0)
    axes.plot(x[x < joined], mean[x < joined], color=style.color, linewidth=1.2)


def _zoom(axes: Axes) -> None:
    """Show from the tick below the lowest point up to 100%."""
    heights = stretch(ACCURACY_TICKS)
    lowest = axes.dataLim.ymin if np.isfinite(axes.dataLim.ymin) else 0
    first = np.clip(np.searchsorted(heights, lowest, "right") - 1, 0, len(heights) - 3)
    axes.set_yticks(heights[first:], [f"{100 * tick:g}" for tick in ACCURACY_TICKS[first:]])
    margin = 0.04 * (heights[-1] - heights[first])
    axes.set_ylim(heights[first] - margin, heights[-1] + margin)


def _frame(axes: Axes, name: str, positions: int) -> None:
    axes.set(xlim=(-0.45, positions - 0.55), xticks=[])
    axes.set_ylabel(name)
    axes.yaxis.set_label_coords(-0.125, 0.5)
    axes.grid(axis="y", color="#e4e4e4")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9)


def _label_values(axes: Axes, values: Sequence[object], label: str) -> None:
    texts = [spell(value) for value in values]
    room = min(MAX_TICKS, max(2, 40 // (max(map(len, texts)) + 1)))
    step = -(-len(values) // room)
    axes.set_xticks(range(0, len(values), step), texts[::step])
    axes.set_xlabel(label)
    axes.xaxis.set_label_coords(0.5, -0.24 * axes.figure.dpi / axes.bbox.height)


def _data_url(figure: Figure) -> str:
    picture = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "relprior", "savefig.bbox": "standard"}):
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return _encode("svg+xml", picture)


def _encode(kind: str, picture: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture.getvalue()).decode()}"
