"""Finding three columns with a + b near c, without the label."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.measures import Linear
from relprior.models.table.search.likeness import CLEAR, Likeness

MOST_COLUMNS = 300
"""The work grows with their cube. Past this, those with the most values are taken."""
MOST_FOUND = 60
MOST_BLIND = 1500
_CELLS = 60_000_000
"""Sums of three cells that the test for exact sums may try, unless that is under 48 rows."""


def related_sums(likeness: Likeness) -> list[Linear]:
    """Return sums that are exact on many rows, or much closer to 0 than two of their terms are."""
    columns = _summable(likeness)
    if len(columns) < 3:
        return []
    V = likeness.V[columns]
    with np.errstate(all="ignore"):
        found = [
            Linear((int(columns[a]), int(columns[b])), (int(columns[c]),))
            for a, b, c in (*_exact(V), *_close(V))
        ]
    return [measure for measure in dict.fromkeys(found) if is_meaningful(likeness, measure)]


def all_sums(likeness: Likeness) -> list[Linear]:
    """Return every a + b − c that takes both signs, if the table is narrow enough."""
    columns = _summable(likeness).tolist()
    if len(columns) ** 3 > 2 * MOST_BLIND:
        return []
    measures = [Linear((a, b), (c,)) for a, b in combinations(columns, 2) for c in columns]
    return [
        measure
        for measure in measures
        if is_meaningful(likeness, measure) and crosses(likeness, measure)
    ]


def is_meaningful(likeness: Likeness, measure: Linear) -> bool:
    """Say whether the kinds add up: a date plus a number is a date, and two dates are nothing."""
    terms, (total,) = (
        sorted(likeness.families[list(side)]) for side in (measure.plus, measure.minus)
    )
    fits = terms == sorted([total, "number"]) or terms == [total, total] == ["time", "time"]
    return fits and len(set(measure.columns)) == 3


def crosses(likeness: Likeness, measure: Linear) -> bool:
    """Say whether a measure reaches 0 from both sides on more than a few rows."""
    values = measure(likeness.V)
    return bool(min(np.mean(values <= 0), np.mean(values >= 0)) > 0.05)


def _summable(likeness: Likeness) -> NDArray[np.intp]:
    columns = np.flatnonzero(likeness.ordered & (likeness.counts > 2))
    return np.sort(columns[np.argsort(-likeness.counts[columns], kind="stable")[:MOST_COLUMNS]])


def _exact(V: NDArray) -> list[tuple[int, int, int]]:
    """Return the (a, b, c) with a + b = c on more rows than if a term came from another row."""
    V = V[:, : max(48, 2 * _CELLS // len(V) ** 3)]
    slack = 1e-12 * np.abs(V)
    low, high = V - slack, V + slack
    scored: list[tuple] = []
    for a in range(len(V) - 1):
        sums = np.where(V[a] * V[a + 1 :] == 0, np.nan, V[a] + V[a + 1 :])  # 0 + b says nothing.
        hits = np.count_nonzero((low <= sums[:, None]) & (sums[:, None] <= high), axis=2)
        b, c = np.nonzero(hits >= 3)
        terms = V[a], V[a + 1 + b], -V[c]
        astray = [sum(terms) - term + np.roll(term, 1, axis=-1) for term in terms]
        chance = np.count_nonzero(np.abs(astray) <= slack[c], axis=2).max(axis=0)
        z = (hits[b, c] - chance) / np.sqrt(hits[b, c] + chance)
        scored += [(-z[k], a, a + 1 + b[k], c[k]) for k in np.flatnonzero(z > CLEAR / 2)]
    return [triple[1:] for triple in sorted(scored)[:MOST_FOUND]]


def _close(V: NDArray) -> list[tuple[int, int, int]]:
    """Return the (a, b, c) for which a + b − c has under half the variance of any two terms."""
    filled = ~np.isnan(V)
    centred = np.nan_to_num(V - np.nansum(V, axis=1, keepdims=True) / filled.sum(axis=1)[:, None])
    C = centred @ centred.T
    own = np.diagonal(C)
    differences, sums = own[:, None] + own - 2 * C, own[:, None] + own + 2 * C
    scored: list[tuple] = []
    for a in range(len(V) - 1):
        variance = sums[a][:, None] + own - 2 * (C[a] + C)  # By b and c.
        share = variance / np.minimum(np.minimum(differences, differences[a]), sums[a][:, None])
        b, c = np.nonzero(share < 0.5)
        scored += [(share[i, j], a, i, j) for i, j in zip(b, c, strict=True) if i > a != j != i]
    return [triple[1:] for triple in sorted(scored)[:MOST_FOUND]]
