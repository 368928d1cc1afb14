"""From candidates to conditions: where each measure is best cut, given the leaves found so far."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, floor, log, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear, Values, compares
from relprior.models.table.search.candidates import Candidate
from relprior.models.table.search.scan import CUT, SAME, ZERO_CUT, Leaves, Sorted, scan

DISTINCT_CUTS = 30
"""Neighbouring thresholds say nearly the same, so no more than this many are paid for."""
_AT_ONCE = 500_000


class Cut(NamedTuple):
    """A condition, what it costs to name, and the evidence that it gains beyond that."""

    condition: Condition
    cost: float
    gain: float


class Pool:
    """Candidates, sorted once on some rows, to be scanned many times."""

    def __init__(self, candidates: Sequence[Candidate], V: Values) -> None:
        self.candidates, self.V = candidates, V
        shape = len(candidates), V.shape[1]
        self._sorted = Sorted(
            np.empty(shape, np.uint16),
            np.empty(shape, np.uint8),
            np.empty(shape[0], np.intp),
            *np.empty((2, shape[0])),
        )
        size = max(1, _AT_ONCE // shape[1])
        for start in range(0, len(candidates), size):
            parts = self._sort(candidates[start : start + size])
            for whole, part in zip(self._sorted, parts, strict=True):
                whole[start : start + size] = part
        self._single = np.array([not compares(each.measure) for each in candidates])
        self._costs = np.array([each.cost for each in candidates])

    def best(self, leaves: Leaves, count: int) -> list[tuple[Candidate, Cut]]:
        """Return the `count` candidates that gain the most, each with its cut.

        If there are several, the best on a single column is added to them.
        """
        found = np.full((len(self.candidates), 5), -np.inf)
        scan(self._sorted, leaves, found)
        gains = found[:, 0] - self._costs
        order = np.argsort(-gains, kind="stable")
        single = order[self._single[order]][: int(count > 1)]
        order = np.array(list(dict.fromkeys([*order[:count], *single])), np.intp)
        return [
            (self.candidates[f], Cut(self._condition(f, *found[f, 2:]), cost, gains[f]))
            for f in order[np.isfinite(gains[order])]
            for cost in [self._costs[f] + found[f, 1]]
        ]

    def blind_cuts(self, count: int) -> list[Cut]:
        """Return cuts that need no label, for the cheapest candidates: at 0, and at the median."""
        cuts: dict[Condition, Cut] = {}
        for f in np.argsort(self._costs, kind="stable").tolist():
            edges, filled = self._sorted.edges[f], self._sorted.filled[f]
            for edge, cost in ((ZERO_CUT, 0), (CUT, self._sorted.cut_cost[f])):
                shares = (np.flatnonzero(edges == edge) + 1) / max(filled, 1)
                even = shares[np.argsort(np.abs(shares - 0.5))[:1]]
                if len(even) and 0.1 < even[0] < 0.9 and np.isfinite(cost):
                    condition = self._condition(f, round(even[0] * filled) - 1, False, False)
                    cuts.setdefault(condition, Cut(condition, self._costs[f] + cost, 0))
            if len(cuts) >= count:
                break
        return list(cuts.values())

    def _sort(self, candidates: Sequence[Candidate]) -> Sorted:
        values = np.array([_values(each, self.V) for each in candidates])
        order = values.argsort(axis=1)
        values = np.take_along_axis(values, order, axis=1)
        low, high = values[:, :-1], values[:, 1:]
        # Sums that differ by rounding alone are one value. A column's own values are exact.
        summed = np.array([[compares(each.measure)] for each in candidates])
        signed = np.array([[_has_a_zero(each)] for each in candidates])
        steps = high - low > 1e-7 * summed * np.abs(high)
        edges = np.full(values.shape, SAME, np.uint8)
        edges[:, :-1] = steps * np.where(signed & (low <= 0) & (high >= 0), ZERO_CUT, CUT)
        cuts = np.count_nonzero(steps, axis=1) + 1
        return Sorted(
            order,
            edges,
            np.count_nonzero(~np.isnan(values), axis=1),
            np.where([c.ordered for c in candidates], np.log(cuts.clip(2, DISTINCT_CUTS)), np.inf),
            # On a tie, "is 1" reads better than "is at most 1.5".
            np.where([c.discrete for c in candidates], np.log(cuts) - 1e-6, np.inf),
        )

    def _condition(self, f: int, position: float, value: float, blanks: float) -> Condition:
        candidate, rows = self.candidates[f], self._sorted.order[f, int(position) :][:2]
        low, *above = _values(candidate, self.V[:, rows]).tolist()
        if value:
            condition = Condition(candidate.measure, "==", low)
        elif self._sorted.edges[f, int(position)] == ZERO_CUT:
            condition = _at_zero(candidate, low)
        else:
            condition = _between(candidate, low, above[0])
        return condition.opposite if blanks else condition


def leaves_of(leaf: NDArray[np.intp], y: NDArray[np.intp], classes: int) -> Leaves:
    """Lay out each row's leaf for the scan."""
    counts = np.bincount(leaf * classes + y, minlength=(leaf.max() + 1) * classes)
    counts = counts.reshape(-1, classes)
    mixed = np.count_nonzero(counts, axis=1) > 1
    totals = np.column_stack([counts, counts.sum(axis=1)])
    return Leaves(
        np.where(mixed[leaf], leaf, -1),
        np.array(y, np.intp),
        totals,
        np.log(np.arange(len(y)) + np.array([[1 / classes], [1]])),
        log(1 + mixed.sum()),
        np.zeros_like(totals),
        np.zeros(len(totals)),
    )


def _values(candidate: Candidate, V: Values) -> Values:
    """Return a measure's values, without what rounding leaves of a 0."""
    measure = candidate.measure
    if isinstance(measure, Linear) and len(measure.columns) > 2:
        return Condition(measure, "==", 0).excess(V)
    return measure(V)


def _has_a_zero(candidate: Candidate) -> bool:
    return isinstance(candidate.measure, Linear) and bool(candidate.measure.minus)


def _at_zero(candidate: Candidate, low: float) -> Condition:
    """Return the plain comparison: equal, before, or not after."""
    measure = candidate.measure
    assert isinstance(measure, Linear)
    plain = replace(measure, absolute=False, base=None)
    if measure.absolute:
        return Condition(plain, "==", 0.0)
    return Condition(plain, "<=" if low == 0 else "<", 0.0)


def _between(candidate: Candidate, low: float, high: float) -> Condition:
    """Return a cut from `low` to `high`, at the number with the fewest digits."""
    if not 1e-290 < max(abs(low), abs(high)) < 1e307:  # A power of ten nearby may not be a float.
        return Condition(candidate.measure, "<=", float(np.nan_to_num(low)))
    low, high = float(f"{low:.15g}"), float(f"{high:.15g}")
    slack = 1e-9 * compares(candidate.measure) * min(abs(low), abs(high))
    for digits in range(-ceil(log10(max(abs(low), abs(high)))), 330):
        unit = 10.0**-digits
        first, last = ceil((low - slack) / unit - 1e-9), floor((high + slack) / unit + 1e-9)
        if first <= last:
            count = min(max(ceil((low + high) / 2 / unit - 0.5 - 1e-6), first), last)
            threshold = round(count * unit, digits) + 0.0
            return Condition(
                candidate.measure, "<" if threshold >= high - slack else "<=", threshold
            )
    return Condition(candidate.measure, "<=", low)
