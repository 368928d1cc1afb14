"""The linear relaxation of a circuit on a box: a point of it, or a checked proof that it has none.

HiGHS only proposes. A point is a hint on where to look, and "infeasible" counts only with a Farkas
certificate that `certificates.py` accepts.
"""

from typing import NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from relprior.proof.certificates import certifies
from relprior.proof.deadline import Deadline
from relprior.proof.rows.circuit import OWN_ROUNDING
from relprior.proof.rows.tightening import Box, Wiring


class Relaxed(NamedTuple):
    """If the box is not `empty`, a point, unless the solver failed."""

    empty: bool
    point: NDArray[np.float64] | None = None


class Relaxation:
    """Solves one circuit's relaxation on box after box."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.highs = wiring, highspy.Highs()
        self.highs.setOptionValue("output_flag", False)
        self.highs.setOptionValue("presolve", "off")

    def solve(self, box: Box, deadline: Deadline) -> Relaxed:
        """Find the point that lies deepest on the open side of its steps: the clearest mistake."""
        A, b, depth = self._inequalities(box)
        # The solver sees each wire from 0 to 1, and each row with a largest factor of 1.
        width, rows = box.high - box.low, np.arange(len(b)).repeat(np.diff(A.indptr))
        factors, scale = A.data * width[A.indices], np.zeros(len(b))
        np.maximum.at(scale, rows, np.abs(factors))
        scale[scale == 0] = np.inf
        highs, count, none = self.highs, len(width), np.zeros(len(b))
        highs.clearModel()
        highs.setOptionValue("time_limit", highs.getRunTime() + deadline.remaining())
        highs.addVars(count, np.zeros(count), np.ones(count))
        limits = (b - A @ box.low) / scale
        highs.addRows(
            len(b), none - np.inf, limits, A.nnz, A.indptr[:-1], A.indices, factors / scale[rows]
        )
        highs.addCol(-1, 0, 1, len(depth), depth, np.ones(len(depth)))
        highs.run()
        if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            return Relaxed(False, box.low + width * np.array(highs.getSolution().col_value[:count]))
        _, exists, ray = highs.getDualRay()  # type: ignore[attr-defined]
        return Relaxed(bool(exists) and certifies(np.abs(ray) / scale, A, b, *box))

    def _inequalities(self, box: Box) -> tuple[csr_array, NDArray, NDArray]:
        """Return A and b with the convex hull of each gate, and the rows to lie deep within."""
        wiring, (low, high) = self.wiring, box
        z, h = wiring.relu_in, wiring.relu_out
        z, h = z[high[z] > 0], h[high[z] > 0]
        least = np.minimum(low[z], 0)
        slope, one = high[z] / (high[z] - least), np.ones(len(z))
        parts = [(z, one, h, -one, 0 * one), (z, -slope, h, one, -slope * least)]

        z, s, on, off = wiring.step_in, wiring.step_out, wiring.on, wiring.off
        is_open, is_real = low[s] < high[s], ~wiring.whole[z]
        for kept, sign, from_0, to_1 in (
            (is_open, -1, low[z], on),
            (is_open, 1, off, high[z]),
            (is_real & (high[s] == 0), 1, off, off),
        ):
            rise, start = (to_1 - from_0)[kept], from_0[kept]
            parts.append((z[kept], np.full(len(rise), sign), s[kept], -sign * rise, sign * start))

        first, factor, second, other, limit = map(np.concatenate, zip(*parts, strict=True))
        size = np.maximum(-low, high)
        limit += OWN_ROUNDING * (abs(factor) * size[first] + abs(other) * size[second] + abs(limit))
        entries = np.column_stack([factor, other]).ravel(), np.column_stack([first, second]).ravel()
        gates = csr_array((*entries, 2 * np.arange(len(limit) + 1)), (len(limit), len(low)))
        A, b = vstack([wiring.A, gates], "csr"), np.concatenate([wiring.b, limit])
        return A, b, np.arange(len(b) - len(parts[-1][0]), len(b), dtype=np.int32)
