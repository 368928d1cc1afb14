"""Lay out a legend, panels one above another, and the axis that they share."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from relprior.study.report.drawing import (
    Drawing,
    Lines,
    Point,
    Polygons,
    Shape,
    Text,
    text_width,
    wrapped,
)
from relprior.study.report.styles import Style

WIDTH = 240
"""3⅓ inches, the column of a paper in two columns."""
LEADING = 10
MAX_TICKS = 8

_LEFT, _RIGHT = 32, WIDTH - 4
_PANEL_HEIGHT, _PANEL_GAP = 100, 14
_KEY = 18
_MIN_LABEL_WIDTH = 36


class Series(NamedTuple):
    """What one entry of the legend stands for. Along x, the ticks are at 0, 1, 2 and so on."""

    name: str
    style: Style
    marks: Sequence[Point] = ()
    bars: Sequence[Sequence[Point]] = ()
    line: Sequence[Point] = ()
    level: float | None = None


class Panel(NamedTuple):
    """Series on one vertical axis, which runs from its lowest tick to its highest."""

    label: str
    ticks: Mapping[float, str]
    series: Sequence[Series]


def chart(
    panels: Sequence[Panel], ticks: Sequence[str], label: str, *, every: bool = False
) -> Drawing:
    """Draw the panels. Ticks that crowd are thinned out, unless `every` one must be read."""
    shapes, top = _legend(panels[0].series)
    pitch = (_RIGHT - _LEFT) / max(len(ticks), 1)
    for panel in panels:
        shapes += _panel(panel, top, pitch)
        top += _PANEL_HEIGHT + _PANEL_GAP
    labels, bottom = (_names if every else _values)(ticks, top, pitch)
    labels.append(Text((_LEFT + _RIGHT) / 2, bottom + 2, label))
    return Drawing(WIDTH, math.ceil(bottom) + 6, [*shapes, *labels])


def _legend(series: Sequence[Series]) -> tuple[list[Shape], float]:
    """Return the legend, and the y at which the first panel starts."""
    shapes: list[Shape] = []
    x, y = 2.0, 6.0
    for each in series:
        if not (each.marks or each.line or each.level is not None):
            continue
        lines = wrapped(each.name, WIDTH - _KEY - 4) or [""]
        width = _KEY + max(map(text_width, lines))
        if x > 2 and (x + width > WIDTH or len(lines) > 1):
            x, y = 2, y + LEADING + 1
        if each.line or each.level is not None:
            dashes = () if each.line else each.style.dashes
            shapes.append(Lines([[(x, y), (x + 15, y)]], each.style.color, dashes=dashes))
        if each.marks or each.level is not None:
            shapes += _markers([(x + 7.5, y)], each.style)
        shapes += _stacked(x + _KEY, y + 3, lines, start=True)
        x, y = x + (width + 7 if len(lines) == 1 else WIDTH), y + LEADING * (len(lines) - 1)
    return shapes, y + 15


def _panel(panel: Panel, top: float, pitch: float) -> Iterator[Shape]:
    low, high = min(panel.ticks), max(panel.ticks)

    def height(y: float) -> float:
        return top + _PANEL_HEIGHT * (high - y) / (high - low)

    def placed(points: Sequence[Point]) -> list[Point]:
        return [(_LEFT + pitch * (x + 0.5), height(y)) for x, y in points]

    yield Text(8, top + _PANEL_HEIGHT / 2, panel.label, turned=True)
    yield Lines([[(_LEFT, height(y)), (_RIGHT, height(y))] for y in panel.ticks], "#d9d9d9", 0.5)
    yield from (Text(_LEFT - 3, height(y) + 3, text, "end") for y, text in panel.ticks.items())
    for index, (_, style, marks, bars, line, level) in enumerate(panel.series):
        if level is not None:
            y = height(level)
            yield Lines([[(_LEFT, y), (_RIGHT, y)]], style.color, dashes=style.dashes)
            yield from _markers([(_LEFT + 3 + 5 * index, y)], style)
        if bars:
            yield Lines([placed(bar) for bar in bars], style.color, 0.5)
        if len(line) > 1:
            yield Lines([placed(line)], style.color)
        yield from _markers(placed(marks), style)


def _markers(points: Sequence[Point], style: Style) -> Iterator[Shape]:
    if points and style.marker:
        outlines = [[(x + dx, y + dy) for dx, dy in style.marker] for x, y in points]
        yield Polygons(outlines, style.color)


def _values(ticks: Sequence[str], y: float, pitch: float) -> tuple[list[Text], float]:
    """Return as many of the ticks as fit, and the y below them."""
    widest = max(map(text_width, ticks), default=0) + 4
    step = max(math.ceil(widest / pitch), math.ceil(len(ticks) / MAX_TICKS))
    places = range(0, len(ticks), step)
    return [Text(_LEFT + pitch * (i + 0.5), y, ticks[i]) for i in places], y + LEADING


def _names(ticks: Sequence[str], y: float, pitch: float) -> tuple[list[Text], float]:
    """Return every tick, wrapped or else turned, and the y below them."""
    centres = {_LEFT + pitch * (i + 0.5): tick for i, tick in enumerate(ticks)}
    if pitch < _MIN_LABEL_WIDTH:
        turned = [Text(x + 3, y - 6, tick, "end", turned=True) for x, tick in centres.items()]
        return turned, y + max(map(text_width, ticks)) + 4
    stacks = (_stacked(x, y, wrapped(tick, pitch - 3)) for x, tick in centres.items())
    texts = [text for stack in stacks for text in stack]
    return texts, max((text.y for text in texts), default=y) + LEADING


def _stacked(x: float, y: float, lines: Sequence[str], *, start: bool = False) -> list[Text]:
    return [
        Text(x, y + LEADING * i, line, "start" if start else "middle")
        for i, line in enumerate(lines)
    ]
