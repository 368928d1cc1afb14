"""Which units a table's network is offered: on single columns, and on what may be compared."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear, Measure, Values, compares
from relprior.models.table.search.candidates import Candidate, single_columns
from relprior.models.table.search.likeness import FEW_VALUES, Likeness
from relprior.models.table.units import Answer, Flags, Group, Ramps

RAMPS = 16
"""Between a measure's quantiles. They let a network find a threshold as readily as a tree does."""
ROWS_A_RAMP, MOST_RAMPS = 20, 2500
"""A short table gets fewer for each column, and so does a wide one."""
MOST_FLAGS = 64
MOST_UNASKED, FEWEST_FOR_UNASKED = 24, 2000
"""Pairs that are offered because their columns are alike, whatever the search found, and the
rows that this takes. On fewer, they only stand in for single columns."""


def menu(
    likeness: Likeness, V: Values, found: Sequence[Condition], *, compare: bool
) -> list[Group]:
    """Return the groups of units, with knots and values from the rows V."""
    measures = list(single_columns(likeness))
    groups: list[Group] = [Answer(condition) for condition in found]
    for measure in dict.fromkeys(each.measure for each in found if compares(each.measure)):
        if not isinstance(measure, Linear) or likeness.ordered[list(measure.columns)].all():
            measures.append(Candidate(measure, 0, discrete=not isinstance(measure, Linear)))
    with np.errstate(all="ignore"):
        if compare and V.shape[1] >= FEWEST_FOR_UNASKED:
            groups += _unasked(likeness, V)
        groups += [group for each in measures for group in _coded(likeness, each, V)]
    return list(dict.fromkeys(group for group in groups if group.width))


def _coded(likeness: Likeness, candidate: Candidate, V: Values) -> Iterator[Group]:
    """Yield a measure's own value, its ramps, and a flag for each value if it has few."""
    values = candidate.measure(V)
    values = values[np.isfinite(values)]
    distinct, often = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return
    if candidate.ordered:
        ramps = min(RAMPS, max(V.shape[1] // ROWS_A_RAMP, 4), MOST_RAMPS // len(V))
        knots = distinct if len(distinct) <= ramps else _quantiles(values, ramps)
        yield _ramps(candidate.measure, knots[[0, -1]], values)
        yield _ramps(candidate.measure, knots, values)
    if not candidate.ordered or (candidate.discrete and 2 < len(distinct) <= FEW_VALUES):
        commonest = np.argsort(-often, kind="stable")[:MOST_FLAGS]
        column, kept = candidate.measure.columns[0], sorted(distinct[commonest].tolist())
        is_own = candidate.measure == Linear((column,))
        named = (value for value in kept if not is_own or likeness.can_name(column, value))
        yield Flags(candidate.measure, tuple(named))


def _unasked(likeness: Likeness, V: Values) -> Iterator[Group]:
    """Yield the paper's units, and "equal", for like columns in a table that has few of them."""
    pairs = sorted({pair for domain in likeness.domains for pair in combinations(domain, 2)})
    for a, b in pairs if len(pairs) <= MOST_UNASKED else ():
        measure = Linear((a,), (b,))
        if likeness.equatable[a, b]:
            yield Answer(Condition(measure, "==", 0.0))
        if likeness.comparable[a, b]:
            yield from _coded(likeness, Candidate(measure, 0), V)


def _quantiles(values: Values, count: int) -> Values:
    """Return distinct knots. The outer ones stop short of the extremes, which may be absurd."""
    levels = np.linspace(0, 1, count + 1).clip(0.002, 0.998)
    knots = np.unique(np.quantile(values, levels, method="nearest"))
    return knots if len(knots) > 1 else np.array([values.min(), values.max()])


def _ramps(measure: Measure, knots: Values, values: Values) -> Ramps:
    knots = np.unique(np.array([f"{knot:.15g}" for knot in knots.clip(-1e300, 1e300)], float))
    return Ramps(measure, tuple(knots.tolist()), float(np.quantile(values, 0.5, method="nearest")))
