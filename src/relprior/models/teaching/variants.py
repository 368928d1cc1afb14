"""Rows to try a model on: the user's own and the domain's, with the rule's columns changed."""

from typing import NamedTuple

import numpy as np

from relprior.proof.claim import Claim
from relprior.proof.domain import Domain
from relprior.proof.domain.span import nearest
from relprior.proof.rule.tree import Values
from relprior.tables.kinds import QUANTITIES

STARTS = 1000
"""So many of the user's rows are varied at once, and half as many of the domain's."""
HALVINGS = 24
"""Enough to come within a cent in a range of 100,000."""


class Variants(NamedTuple):
    """Rows of the domain, each with a near neighbour across the rule, or else with itself."""

    rows: Values
    neighbours: Values


def variants_of(claim: Claim, V: Values, rng: np.random.Generator) -> Variants:
    """Return variants of the user's rows V, and of some far corners of the domain."""
    domain = claim.domain
    own = _inside(domain, _drawn(V, STARTS, rng), rng)
    starts = np.hstack([own, _outlying(domain, STARTS // 2, rng)])
    return _varied(claim, starts, starts, rng)


def variants_near(claim: Claim, mistake: Values, V: Values, rng: np.random.Generator) -> Variants:
    """Return a mistake of shape (columns, 1), and rows between it and others."""
    domain, copies = claim.domain, np.repeat(mistake, STARTS, axis=1)
    own = _inside(domain, _drawn(V, STARTS // 2, rng), rng)
    others = np.hstack([own, _outlying(domain, STARTS // 2, rng)])
    # Half keep the mistake's values in the rule's columns, which may be all that makes it one.
    others[_changed(claim), ::2] = mistake[_changed(claim)]
    starts = _between(domain, copies, others, rng.random(STARTS) ** 3, rng)
    starts[:, :1] = mistake
    return _varied(claim, starts, others, rng)


def _varied(claim: Claim, starts: Values, donors: Values, rng: np.random.Generator) -> Variants:
    """Give rows some of the donors' values in the rule's columns, and close in on the rule."""
    columns, count = _changed(claim), starts.shape[1]
    taken = rng.random((len(columns), count)) < rng.choice([0.5, 1], count)
    changed = starts.copy()
    changed[columns] = np.where(taken, _drawn(donors, count, rng)[columns], starts[columns])
    crossed = claim.rule(starts) != claim.rule(changed)
    near, far = _closing_in(claim, starts[:, crossed], changed[:, crossed], rng)
    rows, neighbours = (np.hstack([starts, changed, *ends]) for ends in [(near, far), (far, near)])
    inside = claim.domain.contains(rows) & claim.domain.contains(neighbours)
    return Variants(rows[:, inside], neighbours[:, inside])


def _closing_in(
    claim: Claim, near: Values, far: Values, rng: np.random.Generator
) -> tuple[Values, Values]:
    """Bring pairs of rows that the rule parts closer, each by a random number of halvings."""
    side, halvings = claim.rule(near), rng.integers(HALVINGS + 1, size=near.shape[1])
    for done in range(HALVINGS):
        middle = _between(claim.domain, near, far, rng.uniform(0.3, 0.7, len(side)), rng)
        is_near, goes_on = claim.rule(middle) == side, done < halvings
        near = np.where(goes_on & is_near, middle, near)
        far = np.where(goes_on & ~is_near, middle, far)
    return near, far


def _between(
    domain: Domain, first: Values, second: Values, share: Values, rng: np.random.Generator
) -> Values:
    """Return rows a share of the way. A category or a blank goes all the way, with that chance."""
    V = np.where(rng.random(first.shape) < share, second, first)
    for i in _ranges(domain):
        step, line = domain.spans[i].step, (1 - share) * first[i] + share * second[i]
        moves = np.isfinite(line) & (first[i] != second[i])
        V[i] = np.where(moves, line if step is None else nearest(line, step), V[i])
    return V


def _outlying(domain: Domain, count: int, rng: np.random.Generator) -> Values:
    """Return random rows, with some values at the ends of their ranges, where a network strays."""
    V, share = domain.sample(count, rng), rng.random(count)
    for i in _ranges(domain):
        ends = rng.choice([float(domain.spans[i].low), float(domain.spans[i].high)], count)
        V[i] = np.where((rng.random(count) < share) & ~np.isnan(V[i]), ends, V[i])
    return V


def _inside(domain: Domain, V: Values, rng: np.random.Generator) -> Values:
    """Return rows with a random value in place of each that lies outside the domain."""
    fits = np.array([span.contains(column) for span, column in zip(domain.spans, V, strict=True)])
    return np.where(fits | domain.contains(V), V, domain.sample(V.shape[1], rng))


def _ranges(domain: Domain) -> list[int]:
    """Return the columns that hold any value between two of theirs, but for the grid."""
    pairs = enumerate(zip(domain.encoder.columns, domain.spans, strict=True))
    return [i for i, (c, s) in pairs if c.kind in QUANTITIES and s.values is None and not s.is_bit]


def _changed(claim: Claim) -> list[int]:
    """Return the rule's columns, with the rest of any one-hot group that they are in."""
    columns = claim.rule.columns
    return sorted(columns.union(*(group for group in claim.domain.one_hot if columns & {*group})))


def _drawn(V: Values, count: int, rng: np.random.Generator) -> Values:
    return V[:, rng.integers(V.shape[1], size=count)]
