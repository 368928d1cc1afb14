"""A plot as PDF, with its TrueType font embedded and the same bytes at any date."""

from collections.abc import Sequence

from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas
from reportlab.pdfgen.pathobject import PDFPathObject

from relprior.study.report.drawing import (
    INK,
    TEXT_SIZE,
    Lines,
    Point,
    Polygons,
    Shape,
    Text,
    font,
    text_width,
)
from relprior.study.report.exhibits import Plot

_SHARE_BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}


def as_pdf(plot: Plot) -> bytes:
    """Return the plot as a PDF file of one page, which is the size of the plot."""
    width, height, shapes = plot.drawing
    registerFont(font())
    canvas = Canvas(
        None,
        (width, height),
        invariant=True,
        initialFontName=font().fontName,
        initialFontSize=TEXT_SIZE,
    )
    canvas.setTitle(plot.title.encode(errors="replace").decode())
    canvas.setSubject(plot.note.encode(errors="replace").decode())
    canvas.translate(0, height)  # A PDF's y runs upward, so each is negated from here on.
    for shape in shapes:
        _paint(canvas, shape)
    return canvas.getpdfdata()


def _paint(canvas: Canvas, shape: Shape) -> None:
    if isinstance(shape, Lines):
        canvas.setStrokeColor(shape.color)
        canvas.setLineWidth(shape.width)
        canvas.setDash(list(shape.dashes))
        canvas.drawPath(_path(shape.strokes))
    elif isinstance(shape, Polygons):
        canvas.setFillColor(shape.color)
        canvas.drawPath(_path(shape.outlines), stroke=0, fill=1, fillMode=FILL_NON_ZERO)
    elif isinstance(shape, Text):
        back = _SHARE_BEFORE_ANCHOR[shape.anchor] * text_width(shape.text)
        text = canvas.beginText()
        if shape.turned:
            text.setTextTransform(0, 1, -1, 0, shape.x, -shape.y - back)
        else:
            text.setTextOrigin(shape.x - back, -shape.y)
        text.setFillColor(INK)
        text.textOut(shape.text)
        canvas.drawText(text)
    else:
        x, y, width, height, pixels = shape
        canvas.drawImage(ImageReader(pixels), x, -y - height, width, height)


def _path(strokes: Sequence[Sequence[Point]]) -> PDFPathObject:
    path = PDFPathObject()
    for (x, y), *rest in strokes:
        path.moveTo(x, -y)
        for x, y in rest:
            path.lineTo(x, -y)
    return path
