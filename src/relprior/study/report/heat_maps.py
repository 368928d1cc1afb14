"""Matrices of weights side by side, with the scale of their colours."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from relprior.study.report.chart import WIDTH
from relprior.study.report.drawing import Drawing, Picture, Shape, Text

WEIGHT_RANGE = 1.5
# From dark to light, so that a weight's sign survives printing in grey.
_RAMP = np.array([(0, 25, 90), (150, 150, 150), (255, 245, 130)])
_ACROSS, _SIDE, _LEFT = 3, 68, 14
_PITCH = (WIDTH - _LEFT) / _ACROSS
_ROW_HEIGHT = _SIDE + 28
_MIN_PIXELS = 256


def weight_matrices(matrices: Mapping[str, NDArray[np.floating]]) -> Drawing:
    """Draw each matrix under its name, with a row for each hidden unit."""
    shapes: list[Shape] = []
    for index, (name, matrix) in enumerate(matrices.items()):
        row, column = divmod(index, _ACROSS)
        x, y = _LEFT + _PITCH * column, 13 + _ROW_HEIGHT * row
        shapes += [
            Text(x + _SIDE / 2, y - 4, name),
            Picture(x, y, _SIDE, _SIDE, _pixels(matrix)),
            Text(x + _SIDE / 2, y + _SIDE + 9, "Input"),
        ]
        if column == 0:
            shapes.append(Text(9, y + _SIDE / 2, "Hidden unit", turned=True))
    y = _ROW_HEIGHT * -(-len(matrices) // _ACROSS) + 2
    shapes += [
        Text(96, y + 6, f"Weight: ≤ −{WEIGHT_RANGE}", "end"),
        Picture(100, y, 80, 7, _pixels(WEIGHT_RANGE * np.linspace(-1, 1, 65)[None])),
        Text(184, y + 6, f"≥ {WEIGHT_RANGE}", "start"),
    ]
    return Drawing(WIDTH, y + 11, shapes)


def _pixels(matrix: NDArray[np.floating]) -> Image.Image:
    channels = [np.interp(matrix / WEIGHT_RANGE, (-1, 0, 1), channel) for channel in _RAMP.T]
    image = Image.fromarray(np.dstack(channels).round().astype(np.uint8))
    # Some viewers of PDF blur a small picture as they enlarge it.
    times = -(-_MIN_PIXELS // max(matrix.shape))
    return image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST)
