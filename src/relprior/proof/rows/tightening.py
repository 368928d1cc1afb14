"""Narrowing the bounds of a circuit's wires by what its inequalities and gates imply."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from relprior.proof.rows.circuit import OWN_ROUNDING, Circuit

MOST_SWEEPS = 40
WORTHWHILE = 0.02
"""Sweeps go on while one narrows some wire by this share of its width."""


class Box(NamedTuple):
    """Bounds on every wire."""

    low: NDArray[np.float64]
    high: NDArray[np.float64]

    def cut(self, wire: int, low: float, high: float) -> "Box":
        """Return the part in which a wire lies from `low` to `high`."""
        box = Box(self.low.copy(), self.high.copy())
        box.low[wire], box.high[wire] = max(low, self.low[wire]), min(high, self.high[wire])
        return box


class Wiring:
    """A finished circuit as arrays: A·wires ≤ b, and the wires into and out of each gate."""

    def __init__(self, circuit: Circuit) -> None:
        self.box = Box(np.array(circuit.low, np.float64), np.array(circuit.high, np.float64))
        self.whole = np.array(circuit.whole, bool)
        wires, factors, limits = zip(*circuit.inequalities, strict=True)
        starts = np.cumsum([0, *map(len, wires)])
        entries = np.concatenate(factors), np.concatenate(wires), starts
        self.A, self.b = csr_array(entries, (len(limits), len(self.whole))), np.array(limits)
        self.A.eliminate_zeros()
        self.relu_in, self.relu_out = np.array(circuit.relus, np.intp).reshape(-1, 2).T
        steps = np.array(circuit.steps, np.float64).reshape(-1, 4).T
        (self.step_in, self.step_out), (self.on, self.off) = steps[:2].astype(np.intp), steps[2:]
        self.tallies, self.inputs = circuit.tallies, np.array(circuit.inputs, np.intp)
        self.influence = abs(self.A).sum(axis=0)[self.relu_out]
        """How much each ReLU weighs in what reads it."""
        lengths = np.diff(self.A.indptr)
        self._rows, self._rounding = (
            np.arange(len(limits)).repeat(lengths),
            OWN_ROUNDING * (lengths + 4),
        )
        # With the lower bounds negated and the upper ones after them, every bound only falls.
        rising, count = self.A.data > 0, len(self.whole)
        self._least = self.A.indices + count * ~rising
        self._other = self.A.indices + count * rising
        self._sizes = np.abs(self.A.data)

    def tightened(self, box: Box) -> Box | None:
        """Return a box that holds all of this one's solutions, or None if it has none."""
        count, whole = len(self.whole), np.tile(self.whole, 2)
        caps = np.concatenate([-box.low, box.high])
        for _ in range(MOST_SWEEPS):
            before = caps[:count] + caps[count:]
            if not self._by_inequalities(caps):
                return None
            np.floor(caps, out=caps, where=whole)
            self._by_gates(caps[:count], caps[count:])
            width = caps[:count] + caps[count:]
            if (width < 0).any():
                return None
            if not (width < (1 - WORTHWHILE) * before).any():
                break
        return Box(-caps[:count], caps[count:])

    def _by_inequalities(self, caps: NDArray) -> bool:
        """Give each term no more than the others leave at their least. False if that is none."""
        owed, rows = self._sizes * caps[self._least], self._rows
        room = self.b + np.bincount(rows, owed, len(self.b))
        room += self._rounding * (np.bincount(rows, np.abs(owed), len(self.b)) + np.abs(self.b))
        np.fmin.at(caps, self._other, (room[rows] - owed) / self._sizes)
        return not (room < 0).any()

    def _by_gates(self, minus_low: NDArray, high: NDArray) -> None:
        z, h = self.relu_in, self.relu_out
        minus_low[h] = np.minimum(minus_low[h], minus_low[z])
        high[h] = np.minimum(high[h], np.maximum(high[z], 0))
        high[z] = np.minimum(high[z], high[h])
        minus_low[z] = np.where(minus_low[h] < 0, minus_low[h], minus_low[z])

        z, s = self.step_in, self.step_out
        minus_low[s[-minus_low[z] > self.off]] = -1
        high[s[high[z] < self.on]] = 0
        is_on, is_off = minus_low[s] < 0, high[s] < 1
        np.minimum.at(minus_low, z[is_on], -self.on[is_on])
        np.minimum.at(high, z[is_off], self.off[is_off])
