import datetime as dt
from fractions import Fraction as F

import numpy as np
import pytest

from relprior import InputError
from relprior.proof.domain import Domain, Span, numeric_encoder

NUMBERS = numeric_encoder(["x0", "x1", "x2"])
DAY = 19723


@pytest.mark.parametrize(
    ("name", "entry", "span"),
    [
        ("items", (0, 1000), Span(0, 1000, 1)),
        ("items", (0.5, 3.5), Span(1, 3, 1)),
        ("items", (0, 1, 0.25), Span(0, 1, F(1, 4))),
        ("items", (0, 1, None), Span(0, 1, None)),
        ("items", (1, 6, 2), Span(1, 5, 1, (1, 3, 5))),
        ("items", range(2, 4), Span(2, 3, 1, (2, 3))),
        ("items", [3, 0.5, None, 3], Span(F(1, 2), 3, F(1, 2), (F(1, 2), 3), blank=True)),
        ("items", np.array([np.nan]), Span(0, 0, 1, (), blank=True)),
        ("price", ("0.1", np.float32(0.3)), Span(F(1, 10), F(3, 10), F(1, 100))),
        ("weight", (0, 0.1), Span(0, F(1, 10), None)),
        ("sent", ("2024-01-02", dt.date(2024, 1, 5)), Span(DAY + 1, DAY + 4, 1)),
        (
            "sent",
            (dt.datetime(2024, 1, 1, 12), np.datetime64("2024-01-03")),
            Span(DAY + 1, DAY + 2, 1),
        ),
        ("seen", ("2024-01-01", "2024-01-02", dt.timedelta(hours=1)), Span(DAY, DAY + 1, F(1, 24))),
        ("opens", ("09:00", dt.time(17)), Span(540, 1020, 1)),
        ("opens", ("09:00", "17:00", "0:15"), Span(540, 1020, 15)),
    ],
)
def test_a_given_column_replaces_its_span_and_no_other(domain, orders, name, entry, span):
    expected = list(domain.spans)
    expected[orders.columns.get_loc(name)] = span
    assert list(domain.narrowed({name: entry}).spans) == expected


def test_listed_categories_are_compared_as_the_table_compares_them(domain):
    narrow = domain.narrowed({"from": [" SEA", "Rail", None], "zip": [123], "gift": [True]})
    old, new = domain.encoder.vocabulary, narrow.encoder.vocabulary
    assert new == (*old, "rail")
    listed = [[new[int(code)] for code in narrow.spans[i].values] for i in (8, 11, 14)]
    assert listed == [["sea", "rail"], ["00123"], ["true"]]
    assert narrow.spans[8].blank
    assert narrow.spans[9].high == len(new) + 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([("items", (0, 1))], "must map columns"),
        ({"prise": (0, 1)}, "Did you mean 'price'"),
        ({99: (0, 1)}, "Its columns are 'items'"),
        ({0: (0, 1), "items": (0, 2)}, "'items' twice"),
        ({"items": []}, "lists 0 values"),
        ({"items": range(10**9)}, "lists 1,000,000,000 values"),
        ({"items": 3}, r"such as \[3\]"),
        ({"from": "air"}, r"such as \['air'\]"),
        ({"from": ("air", "sea")}, "categories have no order"),
        ({"items": (1, 2, 3, 4)}, "Give values as a list"),
        ({"items": (5, 1)}, "ends before it starts"),
        ({"items": (0.2, 0.8)}, "no value on the grid"),
        ({"items": (0, np.inf)}, "inf, which is not a finite number"),
        ({"items": (0, 10**400)}, "not a finite number"),
        ({"items": (None, 3)}, "None, which is not a finite number"),
        ({"items": ["many"]}, "'many', which is not a finite number"),
        ({"price": (0, 1e15)}, "cannot tell steps of 0.01 apart"),
        ({"items": (0, 5, 0)}, "step must be above 0"),
        ({"items": (1, 10**9, 2)}, "start at a multiple of its step"),
        ({"sent": ("01/02/2024", "2024-05-01")}, "year first"),
        ({"sent": (0, 5)}, "not a date"),
        ({"opens": (9, 17)}, "not a time"),
    ],
)
def test_a_faulty_domain_gets_a_message_that_names_the_fault(domain, given, message):
    with pytest.raises(InputError, match=message):
        domain.narrowed(given)


def test_without_training_rows_ints_are_whole_floats_are_real_and_the_rest_are_bits():
    spans = Domain.untrained(NUMBERS, {0: (0, 5), "x1": (0, 5.0)}).spans
    assert spans == (Span(0, 5, 1), Span(0, 5, None), Span(0, 1, 1))


def test_a_model_whose_ranges_are_unknown_needs_every_column():
    with pytest.raises(InputError, match="domain of 'x1', 'x2', or fit the model again"):
        Domain.untrained(NUMBERS, {0: (0, 5)}, bits=False)
    given = dict.fromkeys(range(3), (0, 5, 0.5))
    assert Domain.untrained(NUMBERS, given, bits=False).spans == (Span(0, 5, F(1, 2)),) * 3


@pytest.mark.parametrize("bits", [True, False])
def test_a_model_of_numbers_is_given_no_blank(bits):
    with pytest.raises(InputError, match="'x0' holds a blank"):
        Domain.untrained(NUMBERS, {i: [1, None] for i in range(3)}, bits=bits)


def test_a_one_hot_group_stays_until_a_column_leaves_zero_and_one():
    domain = Domain.of_features("abc", np.tile(np.eye(3), (20, 1)))
    assert domain.narrowed({"a": [0]}).one_hot == ((0, 1, 2),)
    assert domain.narrowed({"a": (0, 2)}).one_hot == ()
    for given in ({"a": [1], "b": [1]}, dict.fromkeys("abc", (0, 0))):
        with pytest.raises(InputError, match="Exactly one of 'a', 'b', 'c'"):
            domain.narrowed(given)
