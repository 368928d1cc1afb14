"""A plot of surprise along the sequences that hold the most surprising events."""

import io
import os
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.models.sequences.events import Events
from relprior.plurals import counted
from relprior.storage.atomic import atomic_write, check_writable

MOST_SEQUENCES = 4
MOST_NAMED = 60
"""Up to this many events, there is room for each one's item under its bar."""
MOST_BARS = 300
"""Beyond this many events a bar stands for several, and is as high as the highest of them."""
MOST_PEAKS = 3

# Without a date, the same table gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "relprior",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_PALE, _DARK, _PEAK = "#56b4e9", "#005a8c", "#d55e00"


def check_plot(path: str | os.PathLike[str]) -> None:
    """Refuse, before any work is done, a file that no plot can be written to."""
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"Cannot write a plot as {path}. Use .png, .svg or .pdf.")
    check_writable(path)


def write_plot(path: str | os.PathLike[str], events: Events, surprise: NDArray[np.float64]) -> None:
    """Draw the `surprise` of each row, in the format of the file's extension."""
    if not len(surprise):
        raise InputError(f"{events.table.origin.source} has no rows, so there is nothing to plot.")
    suffix, picture = Path(path).suffix.lower(), io.BytesIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always")
        figure = _figure(events, surprise)
        figure.savefig(picture, format=suffix[1:], dpi=120, metadata=_METADATA[suffix])
    if suffix != ".svg" and any("missing from" in str(remark.message) for remark in remarks):
        warnings.warn(
            f"The font of {path} lacks some characters of the table. A plot in .svg shows them.",
            RelpriorWarning,
            stacklevel=2,
        )
    with atomic_write(path) as file:
        file.write(picture.getbuffer())


def _figure(events: Events, surprise: NDArray[np.float64]) -> Figure:
    roles, bounds = events.layout.roles, events.bounds
    peaks = np.maximum.reduceat(surprise[events.rows], bounds[:-1])
    shown = np.argsort(-peaks, kind="stable")[:MOST_SEQUENCES]
    figure = Figure(figsize=(9, 0.8 + 2.1 * len(shown)), layout="constrained")
    stack = figure.subplots(len(shown), sharey=True, squeeze=False).ravel()
    for axes, i in zip(stack, shown, strict=True):
        rows = events.rows[bounds[i] : bounds[i + 1]]
        title = counted(len(rows), "event")
        if roles.sequence is not None:
            name = events.cells(roles.sequence)[int(rows[0])]
            title = f"{_label(roles.sequence, 30)} {_label(name, 40)}: {title}"
        if roles.order is not None:
            title += f" from {_label(events.cells(roles.order)[int(rows[0])], 32)}"
        axes.set_title(title, loc="left", fontsize=9, fontweight="bold")
        _draw(axes, surprise[rows], events.cells(roles.item).gather(rows))
        axes.set(ylabel="Surprise, bits", ylim=(0, 1.25 * max(peaks.max(), 1)))
    title = f"Surprise at each {_label(roles.item, 30)}"
    if len(shown) < len(peaks):
        title += f", in the {len(shown)} of {len(peaks):,} sequences with the highest peaks"
    figure.suptitle(title)
    return figure


def _draw(axes: Axes, bits: NDArray[np.float64], items: pl.Series) -> None:
    """Draw one sequence, whose events are counted from 1."""
    count = len(bits)
    if count <= MOST_NAMED:
        places = np.arange(1, count + 1)
        axes.bar(places, bits, color=np.where(bits == bits.max(), _PEAK, _PALE))
        labels = [_label(item, 18) for item in items]
        slant = 0 if count * (max(map(len, labels)) + 1) <= 100 else 40 if count <= 30 else 90
        axes.set_xticks(places, labels, rotation=slant, ha="right" if slant == 40 else "center")
        axes.set_xlim(0.4, max(count, 8) + 0.6)
        return
    size = -(-count // MOST_BARS)
    edges = np.r_[0:count:size, count]
    highest = np.maximum.reduceat(bits, edges[:-1])
    axes.stairs(highest, edges + 0.5, fill=True, color=_PALE, label=f"highest of {size:,} events")
    if size > 1:
        means = np.add.reduceat(bits, edges[:-1]) / np.diff(edges)
        axes.stairs(means, edges + 0.5, baseline=None, color=_DARK, label="their mean")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, frameon=False)
    for i in _peaks(bits):
        side = "left" if i < 0.1 * count else "right" if i > 0.9 * count else "center"
        axes.plot(i + 1, bits[i], "o", color=_PEAK, markersize=4, clip_on=False)
        point = i + 1, bits[i]
        axes.annotate(_label(items[i], 18), point, (0, 4), textcoords="offset points", ha=side)
    axes.set(xlim=(0.5, count + 0.5), xlabel="Event")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _peaks(bits: NDArray[np.float64]) -> list[int]:
    """Return the events that stand out most, far enough apart for their labels."""
    left, room, peaks = bits.copy(), len(bits) // 5, []
    for _ in range(MOST_PEAKS):
        peaks.append(i := int(left.argmax()))
        left[max(i - room, 0) : i + room] = -1
    return [i for i in peaks if bits[i] >= bits.max() / 2]


def _label(cell: str, most: int) -> str:
    """Return a cell on one short line, with the characters that XML cannot hold spelled out."""
    text = cell if len(cell) <= most else f"{cell[: most // 2]}…{cell[1 - most // 2 :]}"
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text) or "(blank)"
