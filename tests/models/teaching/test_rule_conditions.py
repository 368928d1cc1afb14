"""A rule's comparisons as a table model's conditions."""

import itertools

import numpy as np
import pytest

from relprior.models.teaching.pupils.rule_conditions import conditions_of
from relprior.proof.domain import Domain
from relprior.proof.rule.parser import parse_rule

V = np.array(list(itertools.product([np.nan, *range(13)], repeat=3))).T
DOMAIN = Domain.of_features("abc", V.T)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("a != b", 1),
        ("a > 3 or a <= 3", 1),
        ("3 - 2*a > -8", 1),
        ("a + b - 1 <= c", 1),
        ("5 > 2 * abs(a - b)", 1),
        ("abs(a - b) > 0.25 * b", 1),
        ("0.25 * abs(a) >= abs(a - b)", 1),
        ("a > 1.5 * b", 1),
        ("2 * a < 4 * b", 1),
        ("abs(a - 5) > 2", 2),
        ("abs(a - b) > c", 2),
        ("blank(a) or not (b in [1, 4])", 3),
    ],
)
def test_the_conditions_answers_decide_the_rule(text, count):
    rule, _ = parse_rule(text, DOMAIN.encoder)
    conditions = conditions_of(rule, DOMAIN)
    answers = np.array([each(V) for c in conditions for each in (c, c.opposite)])
    meeting, others = ({*map(tuple, answers.T[side])} for side in (rule(V), ~rule(V)))
    assert len(conditions) == count
    assert meeting
    assert others
    assert not meeting & others


def test_a_sum_with_unlike_factors_has_no_condition():
    assert conditions_of(parse_rule("2*a + 3*b > c", DOMAIN.encoder)[0], DOMAIN) == []
