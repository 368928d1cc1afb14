import numpy as np
import pytest

from relprior.records.features.cells import WIDTHS, cell_keys


def cells(points, kind):
    keys = cell_keys(points, kind)
    return [set(keys[keys >> 32 == row] % 2**32) for row in range(len(points))]


@pytest.mark.parametrize(("kind", "dimensions"), [("date", 1), ("number", 1), ("place", 3)])
def test_near_points_share_a_cell_of_each_width_and_far_ones_none(kind, dimensions):
    rng, widths = np.random.default_rng(0), WIDTHS[kind]
    points = rng.uniform(-1000, 1000, (200, dimensions)) * widths[0]
    near = points + rng.uniform(-1, 1, points.shape) * widths[0] / (dimensions + 1)
    far = points + widths[-1]
    for own, close, distant in zip(*(cells(p, kind) for p in (points, near, far)), strict=True):
        assert len(own & close) >= len(widths)
        assert not own & distant


def test_a_blank_point_lies_in_no_cell():
    assert [bool(each) for each in cells(np.array([[np.nan], [0.0]]), "date")] == [False, True]
