"""A rule, or its negation, as cases: in each, some sums of the row lie within bounds."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain, combinations, product, starmap
from math import comb, inf

from relprior.errors import InputError
from relprior.models.vnnlib.relus import Affine, Number
from relprior.models.vnnlib.row import Row
from relprior.proof.rule.tree import AtLeast, Compare, IsBlank, Not, Rule

MOST_CASES = 2_000

Case = dict[int, tuple[Number, Number]]
"""The least and the most of some sums, by their places in `Cases.sums`."""

_SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


class Cases:
    """Splits rules on one row into cases, and collects the sums that those bound."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.sums: list[Affine] = []
        self._places: dict[object, int] = {}

    def where(self, rule: Rule, truth: bool) -> list[Case]:
        """Return cases that together hold every row on which the rule is `truth`.

        They hold no other row, but for the edge of a strict comparison that lies on no grid.
        """
        match rule:
            case Not(part):
                return self.where(part, not truth)
            case IsBlank(column):
                return self._blank([column], truth)
            case Compare(terms, operator):
                signs = _SIGNS[operator] if truth else {-1, 0, 1} - _SIGNS[operator]
                cases = self._signed(self.row.summed(terms), signs)
                blank = self._blank(rule.columns, not truth)
                return _all([blank, cases]) if truth else _any([blank, cases])
            case AtLeast(count, parts):
                needed = count if truth else len(parts) - count + 1
                each = [self.where(part, truth) for part in parts]
                require_few_cases(comb(len(each), max(needed, 0)))
                return _any(map(_all, combinations(each, max(needed, 0))))
        raise TypeError(f"{rule} is not of the rules' language.")

    def _blank(self, columns: Iterable[int], truth: bool) -> list[Case]:
        return self._signed(self.row.blanks(columns), {1} if truth else {-1, 0})

    def _signed(self, z: Affine, signs: set[int]) -> list[Case]:
        if signs == {0}:
            return _all(self._above(side, strictly=False) for side in (z, -z))
        return _any(self._above(z * sign, strictly=0 not in signs) for sign in signs - {0})

    def _above(self, z: Affine, *, strictly: bool) -> list[Case]:
        if not z.factors:
            return [{}] if z.constant > 0 or (z.constant == 0 and not strictly) else []
        total, least = self.row.counted(z, strictly=strictly) or (
            Affine(z.factors),
            -Fraction(z.constant),
        )
        is_rising = next(iter(total.factors.values())) > 0
        total = total if is_rising else -total
        place = self._places.setdefault(tuple(total.factors.items()), len(self.sums))
        if place == len(self.sums):
            self.sums.append(total)
        return [{place: (least, inf) if is_rising else (-inf, -least)}]


def require_few_cases(count: int) -> None:
    """Refuse a claim past the limit."""
    if count > MOST_CASES:
        raise InputError(
            f"The claim falls into more than {MOST_CASES:,} cases, which is the most that can be "
            "written as VNN-LIB. Export it in parts, with fewer of `!=` and `or` under an `and`."
        )


def _any(choices: Iterable[list[Case]]) -> list[Case]:
    distinct: dict[object, Case] = {}
    for case in chain.from_iterable(choices):
        distinct[frozenset(case.items())] = case
        require_few_cases(len(distinct))
    return list(distinct.values())


def _all(demands: Iterable[list[Case]]) -> list[Case]:
    cases: list[Case] = [{}]
    for demand in demands:
        cases = _any(starmap(_both, product(cases, demand)))
    return cases


def _both(first: Case, second: Case) -> list[Case]:
    """Return the case in which both hold, unless they contradict each other."""
    case = dict(first)
    for place, (low, high) in second.items():
        least, most = case.get(place, (low, high))
        case[place] = max(low, least), min(high, most)
    return [case] if all(case[place][0] <= case[place][1] for place in second) else []
