from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

from relprior.proof.domain import Domain, Span
from relprior.tables.encoder import Encoder

CENTS = np.random.default_rng(0).integers(1, 10**5, 1000) / 100


def of(*columns):
    return Domain.of_features(map(str, range(len(columns))), np.array(columns, float).T)


def test_each_kind_of_quantity_gets_its_range_its_grid_and_its_blanks(domain):
    new_year = 19723
    assert domain.spans[:5] == (
        Span(F(1), F(9), F(1)),
        Span(F("1.05"), F("99.99"), F(1, 100)),
        Span(F("-3.5"), F("3.5"), None, blank=True),
        Span(F(new_year), F(new_year + 90), F(1)),
        Span(new_year + F(1, 86400), new_year + F(10**6, 86400), F(1, 86400)),
    )
    assert domain.spans[5].step is None
    assert domain.spans[6:8] == (
        Span(F(480), F(1020), F(1)),
        Span(F(-100, 60), F(200_000, 60), F(1, 60)),
    )


@pytest.mark.parametrize(
    ("column", "step"),
    [
        (np.arange(0, 1000, 10), 1),
        (np.arange(99) / 2, F(1, 10)),
        (CENTS.astype(np.float32), F(1, 100)),
        (CENTS * 3 - CENTS[::-1] + 0.1, F(1, 100)),
        (np.r_[np.arange(999), 0.001], F(1, 1000)),
        (np.arange(99) / 10**6, F(1, 10**6)),
        (np.arange(99) / 10**7, None),
        (np.arange(99) * 1e-20, None),
        (np.arange(99) / 3, None),
        ((CENTS / 7).astype(np.float32), None),
        (np.arange(99) + 10**15, 1),
        (np.arange(99) * 1e300, None),
    ],
)
def test_the_grid_is_the_coarsest_that_holds_every_value(column, step):
    domain = of(column)
    assert domain.spans[0].step == step
    assert domain.contains(np.array([column], float)).all()


def test_a_column_takes_a_like_columns_grid_only_if_its_own_may_be_an_accident():
    whole = np.arange(100.0)
    rarely, often = np.r_[whole[:-1], 7.25], whole + 0.25
    assert [span.step for span in of(whole, rarely).spans] == [F(1, 100)] * 2
    assert of(whole, often).spans[0].step == 1
    assert of(whole + 1000, rarely).spans[0].step == 1
    assert of(whole % 2, rarely).spans[0].step == 1


def test_open_columns_can_all_hold_different_unseen_values(domain):
    opened = [domain.encoder.columns[i].name for i in domain.open_columns]
    assert opened == ["from", "to", "extras", "zip", "floor", "code"]
    last = len(domain.encoder.vocabulary) + 5
    assert domain.spans[8:10] == (Span(0, last, 1), Span(0, last, 1, blank=True))


def test_a_boolean_has_both_its_values_even_if_training_had_one():
    domain = Domain.of(*Encoder.fit(pd.DataFrame({"paid": [True] * 9})))
    assert {domain.row([code])["paid"] for code in domain.spans[0].values} == {False, True}


def test_a_column_that_is_left_out_or_empty_is_always_blank(orders):
    domain = Domain.of(*Encoder.fit(orders), left_out=[0, 15])
    assert domain.spans[0] == domain.spans[15] == Span(0, 0, 1, (), blank=True)
    assert of([1, 2], [np.nan] * 2).spans[1] == domain.spans[0]


def test_one_hot_groups_are_found_between_other_columns():
    rng = np.random.default_rng(0)
    first, second = np.eye(3)[rng.integers(3, size=99)], np.eye(4)[rng.choice([0, 1, 3], 99)]
    bits = rng.integers(2, size=(2, 99))
    domain = of(bits[0], *first.T, *second.T, CENTS[:99], bits[1], 1 - bits[1])
    assert domain.one_hot == ((1, 2, 3), (4, 5, 6, 7), (9, 10))
    first[0] = first[0] == 0
    assert of(*first.T).one_hot == ()


@pytest.mark.parametrize("rows", [2, 4, 8, 12])
def test_a_few_random_bits_make_no_one_hot_group(rows):
    assert of(*np.random.default_rng(rows).integers(2, size=(999, rows))).one_hot == ()
