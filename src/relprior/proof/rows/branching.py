"""Branch and bound on a circuit: points that may solve it, until no box is left that could."""

from collections.abc import Iterator
from functools import cached_property
from math import floor, inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.proof.deadline import Deadline
from relprior.proof.rows.circuit import Circuit
from relprior.proof.rows.tightening import Box, Wiring

if TYPE_CHECKING:
    from relprior.proof.rows.relaxation import Relaxation

SETTLED = 1e-7
"""A gate is taken to hold at a point if it is off by less than this share of its input's width."""
MOST_BITS = 12
"""A box of up to 2¹² rows may be split down to its rows, with no linear program on the way."""


class Suspect(NamedTuple):
    """A value for each wire. If `last`, its box could neither be ruled out nor split."""

    point: NDArray[np.float64]
    last: bool


class Branching:
    """Settles the logic first, then the other steps, the ReLUs, and last the whole numbers.

    Bounds alone rule out most boxes of a network that is near its default, so the linear program is
    solved only once the logic is settled.
    """

    def __init__(self, circuit: Circuit, deadline: Deadline) -> None:
        self.wiring, self.deadline = Wiring(circuit), deadline
        self.used_solver = False

    def suspects(self) -> Iterator[Suspect]:
        """Yield points to try. If none was `last` when they run out, there is no solution."""
        boxes = [self.wiring.box]
        while boxes:
            self.deadline.remaining()
            with np.errstate(all="ignore"):
                box = self.wiring.tightened(boxes.pop())
                if box is None:
                    continue
                if halves := self._split_what_is_undecided(box) or self._split_few_rows(box):
                    boxes += halves
                    continue
                empty, point = self._relaxation.solve(box, self.deadline)
                if empty:
                    continue
                point = (box.low + box.high) / 2 if point is None else point
                halves = self._split_where_wrong(box, point)
            yield Suspect(point, last=not halves)
            boxes += halves

    @cached_property
    def _relaxation(self) -> "Relaxation":
        from relprior.proof.rows.relaxation import Relaxation  # Many proofs do without HiGHS.

        self.used_solver = True
        return Relaxation(self.wiring)

    def _split_what_is_undecided(self, box: Box) -> list[Box]:
        """Split on a term of a sum of steps whose bounds the terms do not yet guarantee."""
        low, high = box
        for wire, terms, factors in reversed(self.wiring.tallies):
            ends = factors * low[terms], factors * high[terms]
            is_met = low[wire] <= np.minimum(*ends).sum() and np.maximum(*ends).sum() <= high[wire]
            if not is_met and len(unset := terms[low[terms] < high[terms]]):
                return _halves(box, unset[0], 0.5, whole=True)
        return []

    def _split_few_rows(self, box: Box) -> list[Box]:
        """Split on an input, if the box has fewer rows than its ReLUs have phases."""
        wiring, (low, high) = self.wiring, box
        widths = (high - low)[wiring.inputs]
        if not wiring.whole[wiring.inputs[widths > 0]].all():
            return []
        unstable = np.count_nonzero((low[wiring.relu_in] < 0) & (high[wiring.relu_in] > 0))
        if not 0 < np.log2(widths + 1).sum() <= min(unstable, MOST_BITS):
            return []
        wire = wiring.inputs[widths.argmax()]
        return _halves(box, wire, (low[wire] + high[wire]) / 2, whole=True)

    def _split_where_wrong(self, box: Box, point: NDArray) -> list[Box]:
        """Split on what the point gets most wrong, or else on anything that is still open."""
        wiring, (low, high) = self.wiring, box
        width = high - low
        z, s = wiring.step_in, wiring.step_out
        is_open = width[s] > 0
        gap = np.where(point[s] > 0.5, wiring.on - point[z], point[z] - wiring.off)
        wrong = is_open & ((gap > 0) | (np.abs(point[s] - np.rint(point[s])) > SETTLED))
        if wrong.any():
            return _halves(box, s[wrong.argmax()], 0.5, whole=True, near=point)
        z, h = wiring.relu_in, wiring.relu_out
        unstable = (low[z] < 0) & (high[z] > 0)
        excess = unstable * (point[h] - np.maximum(point[z], 0))
        if (excess > SETTLED * width[z]).any():
            return _halves(box, z[(excess * wiring.influence).argmax()], 0, whole=False, near=point)
        (whole,) = np.nonzero(wiring.whole & (width > 0))
        if len(fractional := whole[np.abs(point - np.rint(point))[whole] > 1e-6]):
            return _halves(box, fractional[0], point[fractional[0]], whole=True, near=point)
        if is_open.any():
            return _halves(box, s[is_open.argmax()], 0.5, whole=True, near=point)
        if unstable.any():
            return _halves(box, z[unstable.argmax()], 0, whole=False, near=point)
        if len(whole):
            wire = whole[0]
            return _halves(box, wire, (low[wire] + high[wire]) / 2, whole=True, near=point)
        return []


def _halves(
    box: Box, wire: int, at: float, *, whole: bool, near: NDArray | None = None
) -> list[Box]:
    """Return the parts below and above a value. The last, which is tried first, is the nearer."""
    below = min(max(floor(at), box.low[wire]), box.high[wire] - 1) if whole else at
    halves = [box.cut(wire, -inf, below), box.cut(wire, below + whole, inf)]
    return halves if near is None or near[wire] > below + whole / 2 else halves[::-1]
