"""Cells of overlapping grids: features that two points share if they are near."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.hashing import Spans, distinct
from relprior.records.features.kinds import Kind

WIDTHS: dict[Kind, tuple[float, ...]] = {
    "date": (6, 12, 24),
    "number": (0.02, 0.05, 0.12),
    "place": (50, 200, 800),
}
"""In days, shares of the amount, and metres: how far apart two reports of one thing tend to be.

The data's density needs no setting, since a cell that holds many records is not rare.
"""


def cell_keys(points: NDArray[np.float64], kind: Kind) -> NDArray[np.int64]:
    """Return `Spans.keys` of the cells that each point lies in.

    In d dimensions, d + 1 grids of each width are shifted against each other along the diagonal.
    Points that differ by less than width / (d + 1) in each coordinate share a cell of one of them.
    """
    owners = np.flatnonzero(np.isfinite(points).all(axis=1))
    shifts = (np.arange(points.shape[1] + 1) + 0.5) / (points.shape[1] + 1)
    keys = []
    for grid, (width, shift) in enumerate(product(WIDTHS[kind], shifts)):
        corners = np.floor(points[owners] / width + shift).astype(np.int64)
        names = np.column_stack([np.tile([ord(kind[0]), grid], (len(owners), 1)), corners])
        starts, length = np.arange(len(owners)) * names.shape[1], names.shape[1]
        keys.append(Spans(names.astype(np.uint32).ravel(), starts, starts + length, owners).keys())
    return distinct(np.concatenate(keys))
