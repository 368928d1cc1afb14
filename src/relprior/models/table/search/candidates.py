"""Every measure that is plausible in a table, with what it costs to believe in it.

A cost is minus the logarithm of a prior probability. Each tier has the same share of that,
so a pair of columns that are plainly related needs less evidence than one among thousands.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import comb, log
from typing import NamedTuple

import numpy as np

from relprior.models.table.measures import (
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
)
from relprior.models.table.search import sums
from relprior.models.table.search.likeness import FEW_VALUES, Likeness, Pairs

MOST_PAIRS = 5000
"""In one tier: all the pairs among 100 columns of one kind."""
LARGEST_DOMAIN, LONGEST_TOTAL = 40, 12
TIERS = 6


class Candidate(NamedTuple):
    """A measure, its cost, and what may be asked of it.

    That is a threshold if it is `ordered`, and a single value if it is `discrete`. A difference
    may always be set against 0; if it is `absolute`, that asks whether its sides are equal.
    """

    measure: Measure
    cost: float
    ordered: bool = True
    discrete: bool = False


def candidates(likeness: Likeness, *, compare: bool) -> list[Candidate]:
    """Return the measures on single columns, and if `compare`, those on several."""
    tiers = [list(single_columns(likeness))]
    if compare:
        related, found = likeness.related, sums.related_sums(likeness)
        tiers += [
            list(_counts(likeness)),
            list(_pairs(likeness, related)),
            _with_magnitudes(found),
            list(_pairs(likeness, ~related)),
            _at_zero([measure for measure in sums.all_sums(likeness) if measure not in found]),
        ]
    return [
        each._replace(cost=each.cost + log(TIERS * len(tier))) for tier in tiers for each in tier
    ]


def single_columns(likeness: Likeness, among: Iterable[int] | None = None) -> Iterator[Candidate]:
    """Yield each column's own value, whether it is blank, and a date's weekday and hour."""
    for i in range(len(likeness.columns)) if among is None else among:
        column, ordered, values = likeness.columns[i], bool(likeness.ordered[i]), likeness.values[i]
        few = len(values) <= FEW_VALUES and column.kind == "number"
        if not (ordered or few or column.kind == "category"):
            continue
        if len(values) > 1:
            yield Candidate(Linear((i,)), 0, ordered, discrete=few or not ordered)
        if len(values) and np.isnan(likeness.more[i]).any():
            yield Candidate(Blank((i,)), 0, ordered=False, discrete=True)
        if column.kind == "date" and ordered and len(values) > 7:
            yield Candidate(Calendar((i,), "weekday"), 0, discrete=True)
            if (values % 1).any():
                yield Candidate(Calendar((i,), "hour"), 0)


def neighbours(likeness: Likeness, measure: Measure) -> list[Candidate]:
    """Return the measures with one column more or less, of which there are too many to list."""
    if isinstance(measure, EqualPairs | Occurrences):
        return _other_sets(likeness, measure)
    if not (isinstance(measure, Linear) and len(measure.plus) == len(measure.minus) == 1):
        return []
    a, b = measure.columns
    thirds = np.flatnonzero(likeness.ordered & (likeness.counts > 2)).tolist()
    measures = [Linear((*sorted((i, k)),), (j,)) for i, j in ((a, b), (b, a)) for k in thirds]
    measures = [
        f for f in measures if sums.is_meaningful(likeness, f) and sums.crosses(likeness, f)
    ]
    summed = [
        each._replace(cost=each.cost + log(TIERS * len(thirds) ** 3)) for each in _at_zero(measures)
    ]
    return (summed if likeness.comparable[a, b] else []) + _other_sets(likeness, EqualPairs((a, b)))


def parts(likeness: Likeness, measure: Measure) -> list[Candidate]:
    """Return the simpler measures that could be doing a comparison's work."""
    found = list(single_columns(likeness, measure.columns))
    if isinstance(measure, Linear) and len(measure.columns) > 2:
        for i in measure.columns:
            plus, minus = (
                tuple(j for j in side if j != i) for side in (measure.plus, measure.minus)
            )
            found += _with_magnitudes([Linear(plus, minus)])[: 1 + bool(minus)]
    return found


def _other_sets(likeness: Likeness, measure: EqualPairs | Occurrences) -> list[Candidate]:
    mine = set(measure.columns)
    like = set(np.flatnonzero(likeness.equatable[list(mine)].mean(axis=0) > 0.5).tolist()) | mine
    sets = [sorted(mine ^ {i}) for i in sorted(like) if 2 < len(mine ^ {i}) <= LARGEST_DOMAIN]
    return [
        Candidate(
            replace(measure, columns=tuple(columns)),
            log(TIERS * FEW_VALUES * len(like) * comb(len(like), len(columns))),
            discrete=True,
        )
        for columns in sets
    ]


def _pairs(likeness: Likeness, among: Pairs) -> Iterator[Candidate]:
    """Yield equality, order, and nearness both absolute and in proportion."""
    wanted = np.argwhere(np.triu(among & (likeness.equatable | likeness.comparable)))
    # Of too many, columns that stand close together are the likeliest to belong together.
    wanted = wanted[np.argsort(wanted[:, 1] - wanted[:, 0], kind="stable")[:MOST_PAIRS]]
    amounts = [
        family == "number" and len(values) > FEW_VALUES and values[0] >= 0
        for family, values in zip(likeness.families, likeness.values, strict=True)
    ]
    for a, b in wanted.tolist():
        difference = Linear((a,), (b,))
        if not likeness.comparable[a, b]:
            yield Candidate(replace(difference, absolute=True), 0, ordered=False)
            continue
        yield from _with_magnitudes([difference])
        if amounts[a] and amounts[b]:
            # The plain difference says the same at 0, and is the simpler if the two tie.
            yield Candidate(replace(difference, base=b), 1)
            yield Candidate(replace(difference, absolute=True, base=b), 1)
            yield Candidate(Linear((b,), (a,), absolute=True, base=a), 1)


def _with_magnitudes(measures: list[Linear]) -> list[Candidate]:
    return [
        # Where a difference has one sign, the two tie, and the plain one reads better.
        Candidate(replace(measure, absolute=how), 0.01 * how)
        for measure in measures
        for how in (False, True)
    ]


def _at_zero(measures: list[Linear]) -> list[Candidate]:
    """With a threshold of its own, a sum of unrelated columns is just a slanted cut."""
    return [each._replace(ordered=False) for each in _with_magnitudes(measures)]


def _counts(likeness: Likeness) -> Iterator[Candidate]:
    """Yield the tied sums of each domain, and how many of all columns hold each common value."""
    holders = defaultdict(list)
    for i in np.flatnonzero((likeness.counts > 1) & (likeness.counts <= FEW_VALUES)).tolist():
        for value in likeness.values[i].tolist():
            holders[likeness.families[i], value].append(i)
    counted = []
    for domain in (domain for domain in likeness.domains if len(domain) <= LARGEST_DOMAIN):
        first = domain[0]
        if likeness.equatable[np.ix_(domain, domain)].any():
            # Of two values, counting one says the same, and more plainly.
            yield Candidate(EqualPairs(domain), int(likeness.counts[first] == 2), discrete=True)
        if likeness.ordered[list(domain)].all() and likeness.counts[first] > 2:
            yield Candidate(Spread(domain), 0)
            if likeness.families[first] == "number" and len(domain) <= LONGEST_TOTAL:
                yield Candidate(Linear(domain), 0)
        if likeness.counts[first] <= FEW_VALUES:
            counted += [Occurrences(domain, value) for value in likeness.values[first].tolist()]
    counted += [
        Occurrences(tuple(columns), value)
        for (_, value), columns in holders.items()
        if 2 < len(columns) <= LARGEST_DOMAIN
    ]
    for measure in dict.fromkeys(counted):
        if likeness.can_name(measure.columns[0], measure.value):
            yield Candidate(measure, 0, discrete=True)
