"""A short formula of `and` and `or` that is true in just some of a list of cases.

A set of cases is an integer, with a bit for each. What is not on the list does not matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from relprior.proof.rule.tree import Rule, all_of, any_of

LONGEST_TERM = 4
"""The most phrases in one bracket. The search grows with this power of their number."""


@dataclass(frozen=True)
class Phrase:
    """A formula's smallest part: the cases in which it holds, and the effort of reading it."""

    text: str
    rule: Rule
    cases: int
    cost: float
    is_loose: bool = False
    """Whether it needs brackets when it stands beside another."""


Term = tuple[Phrase, ...]


@dataclass(frozen=True)
class Formula:
    """An `or` of `and`s, or if `dual`, an `and` of `or`s."""

    terms: tuple[Term, ...]
    dual: bool

    @property
    def length(self) -> int:
        return sum(map(len, self.terms))

    @property
    def cost(self) -> float:
        return round(sum(map(_cost, self.terms)), 6)

    @property
    def rule(self) -> Rule:
        outer, inner = (all_of, any_of) if self.dual else (any_of, all_of)
        return outer(*(inner(*(phrase.rule for phrase in term)) for term in self.terms))

    def __str__(self) -> str:
        def spelled(term: Term) -> str:
            text = inner.join(_bracketed(p.text, p.is_loose and self.length > 1) for p in term)
            return _bracketed(text, len(term) > 1 and len(self.terms) > 1)

        outer, inner = (" and ", " or ") if self.dual else (" or ", " and ")
        return outer.join(map(spelled, self.terms))


def as_set(holds: NDArray[np.bool_]) -> int:
    """Return the cases that are marked."""
    return int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")


def short_formula(phrases: Sequence[Phrase], true: int, false: int, most: int) -> Formula | None:
    """Return a formula that tells two sets of cases apart, or None if it found none within `most`.

    Its phrases keep their order. It is often the shortest, but the search is greedy.
    """
    cheapest = {p.cases: p for p in sorted(phrases, key=lambda phrase: phrase.cost)[::-1]}
    phrases = [phrase for phrase in phrases if cheapest[phrase.cases] is phrase]
    # By De Morgan, an `and` of `or`s is a cover of the false cases with negated phrases.
    covers = (
        _cover([(phrase, phrase.cases) for phrase in phrases], true, false, most),
        _cover([(phrase, ~phrase.cases) for phrase in phrases], false, true, most),
    )
    formulas = (Formula(terms, bool(dual)) for dual, terms in enumerate(covers) if terms)
    short = (formula for formula in formulas if formula.length <= most)
    return min(short, key=lambda formula: formula.cost, default=None)


def _cover(
    phrases: Sequence[tuple[Phrase, int]], wanted: int, barred: int, most: int
) -> tuple[Term, ...]:
    """Choose terms greedily, then drop those that later ones made needless. Empty if it fails."""
    terms, left = list(_terms(phrases, wanted, barred)), wanted
    chosen: list[tuple[Term, int]] = []
    while left:
        useful = (term for term in terms if term[1] & left)
        best = max(useful, key=lambda t: (t[1] & left).bit_count() / _cost(t[0]), default=None)
        if best is None or len(chosen) > most:
            return ()
        chosen.append(best)
        left &= ~best[1]
    for term in sorted(chosen, key=lambda term: -_cost(term[0])):
        if reduce(or_, (other[1] for other in chosen if other is not term), 0) == wanted:
            chosen.remove(term)
    return tuple(term for term, _ in sorted(chosen, key=terms.index))


def _terms(
    phrases: Sequence[tuple[Phrase, int]], wanted: int, barred: int, start: Term = ()
) -> Iterator[tuple[Term, int]]:
    """Yield the conjunctions that hold in no barred case, each with the wanted ones that it has."""
    for i, (phrase, cases) in enumerate(phrases):
        term, kept, still_barred = (*start, phrase), wanted & cases, barred & cases
        if kept and not still_barred:
            yield term, kept
        elif kept and still_barred != barred and len(term) < LONGEST_TERM:
            yield from _terms(phrases[i + 1 :], kept, still_barred, term)


def _cost(term: Term) -> float:
    return sum(phrase.cost for phrase in term)


def _bracketed(text: str, needed: bool) -> str:
    return f"({text})" if needed else text
