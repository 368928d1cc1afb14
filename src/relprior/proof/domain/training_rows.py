"""What training rows show of their domain: each column's range and grid, and one-hot groups."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from relprior.proof.domain.span import ALWAYS_BLANK, WHOLE, Span, Values, decimal, lie_on

GRIDS = {
    "number": tuple(Fraction(1, 10**digits) for digits in range(7)),
    "date": (Fraction(1), Fraction(1, 1440), Fraction(1, 86400)),
    "time": (Fraction(1), Fraction(1, 60)),
}
"""From coarse to fine. A date is in days, and a time in minutes."""

ACCIDENT = 0.01
"""A column takes a like column's finer grid if its own rows would miss that this often."""
CHANCE = 1e-6
"""A one-hot group narrows what is proved, so chance must give one far more rarely."""

_GLANCE, _CELLS_AT_ONCE = 500, 2**20


def spans_of(V: Values, columns: Sequence[int], kind: str) -> list[Span]:
    """Return the spans of some columns of V, which all hold quantities of one kind."""
    grids, size = GRIDS[kind], max(1, _CELLS_AT_ONCE // V.shape[1])
    batches = (V[columns[start : start + size]] for start in range(0, len(columns), size))
    facts = zip(*(_facts(batch, grids) for batch in batches), strict=True)
    low, high, filled, shares = map(np.concatenate, facts)
    steps = [(*grids, None)[level] for level in _levels(low, high, filled, shares)]
    return [
        _span(float(low[i]), float(high[i]), steps[i], bool(filled[i] < V.shape[1]))
        if filled[i]
        else ALWAYS_BLANK
        for i in range(len(columns))
    ]


def one_hot_groups(V: Values, bits: NDArray[np.bool_]) -> tuple[tuple[int, ...], ...]:
    """Return the runs of adjacent `bits` that hold exactly one 1 in every row."""
    rows, groups, end = V.shape[1], [], 0
    # The ones of a group add up to the number of rows. Any other column is too heavy to join one.
    ones = np.array([np.count_nonzero(V[i]) if bit else rows + 1 for i, bit in enumerate(bits)])
    before = np.concatenate([[0], np.cumsum(ones)])
    stops = np.minimum(np.searchsorted(before, before[:-1] + rows), len(ones))
    for start in np.flatnonzero((before[stops] - before[:-1] == rows) & (ones > 0) & (ones < rows)):
        stop = stops[start]
        if start >= end and (V[start:stop].sum(axis=0) == 1).all():
            p = ones[start:stop] / rows
            if (np.prod(1 - p) * np.sum(p / (1 - p))) ** rows < CHANCE:
                groups.append(tuple(range(start, stop)))
                end = stop
    return tuple(groups)


def _facts(V: Values, grids: Sequence[Fraction]) -> tuple[Values, Values, NDArray, Values]:
    """Return each column's ends, its count of values, and the share of them on each grid."""
    low, high, blank = np.fmin.reduce(V, axis=1), np.fmax.reduce(V, axis=1), np.isnan(V)
    largest, filled = np.maximum(-low, high)[:, None], V.shape[1] - blank.sum(axis=1)
    shares, left = np.ones((len(V), len(grids))), np.flatnonzero(filled)
    for level, step in enumerate(grids):
        unsure = left
        for rows in (slice(_GLANCE), slice(None))[: 1 + (V.shape[1] > _GLANCE)]:
            seen = ~blank[unsure, rows]
            off = seen & ~lie_on(V[unsure, rows], step, largest[unsure])
            shares[unsure, level] = 1 - off.sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
            unsure = unsure[shares[unsure, level] == 1]
        shares[left[largest[left, 0] > WHOLE * float(step)], level] = 0
        if not len(left := left[shares[left, level] < 1]):
            break
    return low, high, filled, shares


def _levels(low: Values, high: Values, filled: NDArray, shares: Values) -> NDArray[np.intp]:
    """Return the place of each column's grid among those of its kind. Past the last is real."""
    own = (shares < 1).sum(axis=1)
    levels, flags = own.copy(), (own == 0) & (low >= 0) & (high <= 1)
    for i in np.flatnonzero((own < own.max()) & ~flags):
        overlaps = (low <= high[i]) & (high >= low[i])
        alike = overlaps & (shares[:, own[i]] ** filled[i] > ACCIDENT)
        levels[i] = own[alike].max(initial=own[i])
    return levels


@lru_cache(maxsize=256)
def _span(low: float, high: float, step: Fraction | None, blank: bool) -> Span:
    if step is None or max(-low, high) > WHOLE * step:
        return Span(decimal(low), decimal(high), None, None, blank)
    first, last = (round(Fraction(end) / step) * step for end in (low, high))
    return Span(first, last, step, None, blank)
