"""A plot as SVG, whose text can still be edited."""

import base64
import io
from collections.abc import Sequence
from html import escape

from relprior.study.report.drawing import INK, TEXT_SIZE, Lines, Point, Polygons, Shape, Text
from relprior.study.report.exhibits import Plot


def as_svg(plot: Plot) -> bytes:
    """Return the plot as an SVG file."""
    width, height, shapes = plot.drawing
    # Verdana is about as wide as the font that the text was measured in.
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width:g}pt" height="{height:g}pt" viewBox="0 0 {width:g} {height:g}" '
            f'font-family="DejaVu Sans, Verdana, sans-serif" font-size="{TEXT_SIZE}" fill="{INK}">',
            f"<title>{_escaped(plot.title)}</title><desc>{_escaped(plot.note)}</desc>",
            *map(_element, shapes),
            "</svg>\n",
        ]
    ).encode()


def _element(shape: Shape) -> str:
    if isinstance(shape, Lines):
        dashes = " ".join(map(str, shape.dashes)) or "none"
        return (
            f'<path d="{_path(shape.strokes)}" fill="none" stroke="{shape.color}" '
            f'stroke-width="{shape.width}" stroke-dasharray="{dashes}"/>'
        )
    if isinstance(shape, Polygons):
        return f'<path d="{_path(shape.outlines)}" fill="{shape.color}"/>'
    if isinstance(shape, Text):
        turn = " rotate(-90)" if shape.turned else ""
        return (
            f'<text transform="translate({shape.x:.1f} {shape.y:.1f}){turn}" '
            f'text-anchor="{shape.anchor}">{_escaped(shape.text)}</text>'
        )
    shape.pixels.save(png := io.BytesIO(), "png")
    return (
        f'<image x="{shape.x:g}" y="{shape.y:g}" width="{shape.width:g}" height="{shape.height:g}" '
        'preserveAspectRatio="none" style="image-rendering: pixelated" '
        f'xlink:href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/>'
    )


def _path(strokes: Sequence[Sequence[Point]]) -> str:
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in stroke) for stroke in strokes)


def _escaped(text: str) -> str:
    """XML has no way to write a control character."""
    return escape("".join(letter if letter.isprintable() else " " for letter in text))
