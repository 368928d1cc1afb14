"""The ways in which a few conditions can turn out together on the rows of a domain."""

from collections.abc import Sequence
from enum import IntEnum
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Values
from relprior.models.table.wires import condition_wire
from relprior.proof.deadline import Deadline, OutOfTime
from relprior.proof.domain import Domain
from relprior.proof.rows.branching import Branching
from relprior.proof.rows.row_wires import RowWires
from relprior.proof.rule.tree import Leaf, Not, Rule, all_of, any_of


class Outcome(IntEnum):
    """What a row does with a condition. On a blank, neither it nor its opposite holds."""

    YES = 0
    NO = 1
    BLANK = 2


def rule_of(condition: Condition, outcome: Outcome) -> Rule:
    """Return the rule that a condition has an outcome."""
    yes, no = (
        Leaf(frozenset(each.measure.columns), each, partial(condition_wire, condition=each))
        for each in (condition, condition.opposite)
    )
    return (yes, no, Not(any_of(yes, no)))[outcome]


def possible_cases(
    conditions: Sequence[Condition], domain: Domain, V: Values, deadline: Deadline
) -> NDArray[np.intp]:
    """Return outcomes of shape (cases, conditions): all but those that no row can have.

    The domain's rows V show most of them. The others are put to the prover, and once the deadline
    has passed they are all kept.
    """
    parts = _independent_parts(conditions, domain)
    each = [_cases([conditions[i] for i in part], domain, V, deadline) for part in parts]
    cases = np.array([sum(pieces, ()) for pieces in product(*each)], np.intp)
    return cases[:, np.argsort(np.concatenate(parts))]


def _independent_parts(conditions: Sequence[Condition], domain: Domain) -> list[list[int]]:
    """Return the conditions' places, in groups whose columns have no bearing on one another's."""
    parts: list[tuple[set[int], list[int]]] = []
    for i, condition in enumerate(conditions):
        columns, members = set(condition.measure.columns), [i]
        columns.update(*(group for group in domain.one_hot if columns.intersection(group)))
        for part in [part for part in parts if part[0] & columns]:
            parts.remove(part)
            columns, members = part[0] | columns, part[1] + members
        parts.append((columns, members))
    return [members for _, members in parts]


def _cases(
    conditions: Sequence[Condition], domain: Domain, V: Values, deadline: Deadline
) -> list[tuple[Outcome, ...]]:
    """Add one condition at a time, so that what is impossible is found so only once."""
    cases: list[tuple[Outcome, ...]] = [()]
    for condition in conditions:
        has_blanks = any(domain.spans[i].blank for i in condition.measure.columns)
        outcomes = [each for each in Outcome if has_blanks or each != Outcome.BLANK]
        longer = [(*case, outcome) for case in cases for outcome in outcomes]
        cases = [
            case
            for case in longer
            if _can_hold(all_of(*map(rule_of, conditions, case)), domain, V, deadline)
        ]
    return cases


def _can_hold(rule: Rule, domain: Domain, V: Values, deadline: Deadline) -> bool:
    """Return False only if it is proved that no row meets a rule."""
    if rule(V).any():
        return True
    try:
        deadline.remaining()
        row = RowWires(domain)
        row.circuit.require(row.holds(rule))
        suspects = Branching(row.circuit, deadline).suspects()
        return any(last or rule(row.rows_at(point, V[:, :1]))[0] for point, last in suspects)
    except OutOfTime:
        return True
