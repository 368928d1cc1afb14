"""A plot as a list of shapes, laid out once and then written in any format.

Lengths are in points, from the top left corner.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import matplotlib as mpl
from PIL.Image import Image
from reportlab.pdfbase.ttfonts import TTFont

INK = "#1b1b1b"
TEXT_SIZE = 8

Point = tuple[float, float]


class Lines(NamedTuple):
    """Strokes, each through its points. `dashes` are the lengths drawn and skipped in turn."""

    strokes: Sequence[Sequence[Point]]
    color: str
    width: float = 0.8
    dashes: tuple[float, ...] = ()


class Polygons(NamedTuple):
    """Filled shapes, each within its corners."""

    outlines: Sequence[Sequence[Point]]
    color: str


class Text(NamedTuple):
    """A line of text, whose baseline has its `anchor` at x, y. If `turned`, it reads upward."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    turned: bool = False


class Picture(NamedTuple):
    """Pixels, stretched over a rectangle."""

    x: float
    y: float
    width: float
    height: float
    pixels: Image


Shape = Lines | Polygons | Text | Picture


class Drawing(NamedTuple):
    """Shapes, from the back to the front."""

    width: float
    height: float
    shapes: list[Shape]


@cache
def font() -> TTFont:
    """Return DejaVu Sans, which comes with Matplotlib and has Latin, Greek and Cyrillic."""
    return TTFont("relprior-sans", Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


def text_width(text: str) -> float:
    """Return the width of a line of text."""
    return font().stringWidth(text, TEXT_SIZE)


def wrapped(text: str, width: float) -> list[str]:
    """Break text into lines no wider than `width`: between words, where that is enough."""
    lines = [""]
    for word in text.split():
        if text_width(longer := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = longer
            continue
        lines.append("")
        for letter in word:
            if text_width(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return [line for line in lines if line]
