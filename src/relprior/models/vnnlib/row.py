"""A row of a domain as real inputs, and how far a point is from being such a row."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor

import numpy as np
from numpy.typing import NDArray

from relprior.models.vnnlib.relus import Affine, Relus, added, combined
from relprior.proof.domain import Domain, Span
from relprior.proof.rule.tree import Sum, Values

MOST_PINNED = 8
"""A column of so few values is held to them. Each costs the verifier two ReLUs."""


class Row:
    """An input for each column, then one for each that may be blank, which is 1 where it is.

    Each of `strays` is 0 on every row of the domain, and is never negative.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain, self.graph = domain, Relus()
        spans = domain.spans
        self.values = [self.graph.input(span.low, span.high, span.step) for span in spans]
        self.flagged = [i for i, span in enumerate(spans) if span.blank and span.values != ()]
        bit = Fraction(0), Fraction(1)
        self._flags = {i: self.graph.input(*bit, Fraction(1)) for i in self.flagged}
        self.strays = [self._distance(flag, bit) for flag in self._flags.values()]
        self.loose: list[int] = []
        """The columns that a verifier may set between their values."""
        for i, span in enumerate(spans):
            if points := _few_values(span):
                self.strays.append(self._distance(self.values[i], points) * (1 / (span.step or 1)))
            elif span.step or span.values:
                self.loose.append(i)
        for group in domain.one_hot:
            self.strays.append(self.graph.abs(added(self.values[i] for i in group) - 1))

    def inputs(self, V: Values) -> NDArray[np.float64]:
        """Return the inputs that stand for some rows, with shape (rows, inputs)."""
        lows = np.array([[float(span.low)] for span in self.domain.spans])
        return np.vstack([np.where(np.isnan(V), lows, V), np.isnan(V[self.flagged])]).T

    def blanks(self, columns: Iterable[int]) -> Affine:
        """Return how many of some columns are blank."""
        spans = self.domain.spans
        return added(self._flags.get(i, Affine({}, int(spans[i].blank))) for i in set(columns))

    def summed(self, terms: Sum) -> Affine:
        """Return the value of a rule's sum."""
        parts = (
            (by, self.graph.abs(self.summed(term)) if isinstance(term, Sum) else self.values[term])
            for term, by in terms.terms
        )
        return combined(parts) + terms.constant

    def counted(self, z: Affine, *, strictly: bool) -> tuple[Affine, int] | None:
        """Return a whole number k and a limit, where k ≥ limit says z ≥ 0, or `strictly` z > 0.

        None if z lies on no grid.
        """
        if not (step := self.graph.step(z)):
            return None
        limit = -Fraction(z.constant) / step
        return Affine(z.factors) * (1 / step), floor(limit) + 1 if strictly else ceil(limit)

    def reaches(self, count: Affine, limit: int) -> Affine:
        """Return 1 where a whole number reaches a limit, else 0. A point in between strays."""
        below, middle, above = (self.graph.relu((count - limit) * 2 + k) for k in (2, 1, 0))
        self.strays.append(below - middle * 2 + above)
        return (below - above) * Fraction(1, 2)

    def _distance(self, x: Affine, points: Sequence[Fraction]) -> Affine:
        """Return the distance to the nearest of some ascending points, within their range."""
        turns = [(-2, (low + high) / 2) for low, high in pairwise(points)]
        turns += [(2, point) for point in points[1:-1]]
        return x - points[0] + combined((by, self.graph.relu(x - at)) for by, at in turns)


def _few_values(span: Span) -> Sequence[Fraction]:
    """Return a column's values, if they are few."""
    if span.values is not None:
        return (span.values or [span.low]) if len(span.values) <= MOST_PINNED else []
    if span.step and (count := int((span.high - span.low) / span.step) + 1) <= MOST_PINNED:
        return [span.low + k * span.step for k in range(count)]
    return []
