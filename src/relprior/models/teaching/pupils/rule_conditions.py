"""A rule's comparisons as the conditions that a table model reads, where they have such a form."""

from collections.abc import Iterator
from fractions import Fraction

from relprior.models.table.conditions import MIRRORED, Condition
from relprior.models.table.measures import Blank, Linear
from relprior.proof.domain import Domain
from relprior.proof.rule.tree import AtLeast, Compare, IsBlank, Not, Operator, Rule, Sum

MOST_CASES = 8
"""Each `abs` doubles them, and a model can read only so many."""

Factors = dict[int, Fraction]


def conditions_of(rule: Rule, domain: Domain) -> list[Condition]:
    """Return conditions whose answers decide a rule. One like 2·a + 3·b > c has none."""
    found: list[Condition] = []
    for condition in _conditions(rule, domain):
        if condition not in found and condition.opposite not in found:
            found.append(condition)
    return found


def _conditions(rule: Rule, domain: Domain) -> Iterator[Condition]:
    match rule:
        case Not(part):
            yield from _conditions(part, domain)
        case AtLeast(_, parts):
            yield from (condition for part in parts for condition in _conditions(part, domain))
        case IsBlank(column):
            yield Condition(Blank((column,)), "==", 1.0)
        case Compare(terms, operator):
            if whole := _of_distance(terms, operator, domain):
                yield whole
                return
            for factors, constant in _cases(terms):
                if condition := _of_line(factors, constant, operator, domain):
                    yield condition


def _of_distance(terms: Sum, operator: Operator, domain: Domain) -> Condition | None:
    """Return |a − b| set against a constant, or against a share of |a| or |b|."""
    for place, (inner, by) in enumerate(terms.terms):
        if not isinstance(inner, Sum) or inner.constant or len(_cases(inner)) > 1:
            continue
        if not (signed := _signed(_cases(inner)[0][0])) or len(signed[0].columns) < 2:
            continue
        line, by = signed[0], by * abs(signed[1])
        operator = operator if by > 0 else MIRRORED[operator]
        match terms.terms[:place] + terms.terms[place + 1 :]:
            case ():
                measure = Linear(line.plus, line.minus, absolute=True)
                return Condition(measure, operator, float(-terms.constant / by))
            case ((Sum(((int(base), scale),), 0), share),) if not terms.constant:
                share *= abs(scale)
            case ((int(base), share),) if not terms.constant and domain.spans[base].low >= 0:
                pass
            case _:
                return None
        if base not in line.columns:
            return None
        return Condition(Linear(line.plus, line.minus, True, base), operator, float(-share / by))
    return None


def _of_line(
    factors: Factors, constant: Fraction, operator: Operator, domain: Domain
) -> Condition | None:
    """Return Σ factor·column + constant against 0, as a sum or as a ratio of two columns."""
    if signed := _signed(factors):
        line, by = signed
        return Condition(line, operator if by > 0 else MIRRORED[operator], float(-constant / by))
    if len(factors) == 2 and not constant:
        # a·x + b·y is a·((x − y) + (1 + b/a)·y). The rounder factor is taken for a.
        (x, a), (y, b) = sorted(factors.items(), key=lambda item: abs(item[1]) != 1)
        if domain.spans[y].low >= 0:
            measure = Linear((x,), (y,), base=y)
            return Condition(measure, operator if a > 0 else MIRRORED[operator], float(-1 - b / a))
    return None


def _signed(factors: Factors) -> tuple[Linear, Fraction] | None:
    """Return a measure and its multiple, if all the factors have one size."""
    if len({abs(by) for by in factors.values()}) != 1:
        return None
    by = max(factors.values())
    plus, minus = (tuple(i for i in factors if factors[i] == sign * by) for sign in (1, -1))
    return Linear(plus, minus), by


def _cases(terms: Sum) -> list[tuple[Factors, Fraction]]:
    """Return the plain sums that a sum can be, with each sign for what is inside an `abs`."""
    cases: list[tuple[Factors, Fraction]] = [({}, terms.constant)]
    for term, by in terms.terms:
        if isinstance(term, int):
            options = [({term: Fraction(1)}, Fraction(0), by)]
        else:
            options = [(*case, sign * by) for case in _cases(term) for sign in (1, -1)]
        cases = [
            (_added(factors, more, times), constant + times * offset)
            for factors, constant in cases[:MOST_CASES]
            for more, offset, times in options[:MOST_CASES]
        ]
    return cases


def _added(factors: Factors, more: Factors, times: Fraction) -> Factors:
    total = {i: factors.get(i, 0) + times * more.get(i, 0) for i in factors | more}
    return {i: by for i, by in total.items() if by}
