import numpy as np
import pandas as pd
import polars as pl
import pytest

from relprior.tables.encoder import Encoder
from relprior.tables.kinds import MAX_CATEGORIES


def fitted(**columns):
    encoder, V = Encoder.fit(pl.DataFrame(columns))
    return encoder.columns, V


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2", "NA", "?"], "number"),
        (["$1,200.50", "(3.00)"], "number"),
        (["01", "07", "12"], "number"),
        (["00123", "45678", "99999"], "code"),
        ([10**17 + 1, 10**17 + 2], "code"),
        (["+4915112345678", "+4915112345679"], "code"),
        ([*map(str, range(100)), "A1", "B2"], "code"),
        (["1.2.10", "1.3.11", "2.1.12"], "code"),
        (["Ann Lee", "Bo Chan", "Cy Young"], "code"),
        ([*"23456789JQKA"] * 5, "category"),
        (["1", "2", "3"] * 30 + ["4+"] * 3, "category"),
        (["yes", "no"], "category"),
        ([None, None], "category"),
        (["3 March 2020", "-", "4 avril 2021"], "date"),
        (["9:30", "1:05 PM"], "time"),
        (["It came a day late", "The box was wet and torn"], "text"),
    ],
)
def test_a_column_gets_its_kind(cells, kind):
    assert fitted(a=cells)[0][0].kind == kind


@pytest.mark.parametrize(
    ("others", "marker", "blank"),
    [
        (["1.5", "2"], "None", True),
        (["red", "green"], "NA", True),
        (["red", "green"], "?", True),
        (["DE", "ZA"], "NA", False),
        (["DE", "ZA"], "N/A", True),
        (["Mild", "Severe"], "None", False),
        (["+", "0"], "-", False),
        (["yes", "no"], "NA", True),
    ],
)
def test_a_marker_is_blank_unless_it_fits_among_the_values(others, marker, blank):
    assert np.isnan(fitted(a=[marker, *others * 4])[1][0, 0]) == blank


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("rows", [2, 100])
def test_whole_numbers_too_long_for_a_float_stay_apart(frame, rows):
    _, V = Encoder.fit(frame({"a": [10**17 + i for i in range(rows)]}))
    assert len(np.unique(V)) == rows


def test_a_sparse_column_is_read_like_a_dense_one():
    _, V = Encoder.fit(pd.DataFrame({"a": pd.arrays.SparseArray([0, 3, 0])}))
    assert V.tolist() == [[0, 3, 0]]


def test_ids_are_told_by_name_or_by_counting_the_rows():
    rows = np.arange(12)
    columns, _ = fitted(userId=rows % 3, n=rows + 1, year=rows + 2000, **{"Unnamed: 0": rows * 2})
    assert [column.is_id for column in columns] == [True, True, False, True]


def test_only_the_commonest_categories_are_remembered():
    columns, V = fitted(a=[f"c{i}" for i in range(400)] * 4 + ["z"] * 1000)
    assert len(columns[0].values) == MAX_CATEGORIES
    assert "z" in columns[0].values
    assert len(np.unique(V)) == 401


@pytest.mark.parametrize("odd", ["01234", "K1A 0B1"])
def test_numbers_that_another_column_holds_as_codes_can_be_compared_with_it(odd):
    rng = np.random.default_rng(0)
    billing, other = rng.integers(10_000, 99_999, (2, 200))
    shipping = [odd] * 30 + np.where(rng.random(200) < 0.5, billing, other).astype(str)[
        30:
    ].tolist()
    columns, V = fitted(billing=billing, shipping=shipping, income=rng.permutation(other) + 1)
    assert [column.kind for column in columns] == ["code", "code", "number"]
    assert (V[0] == V[1]).tolist() == (billing.astype(str) == shipping).tolist()


def test_small_numbers_that_only_happen_to_be_categories_stay_numbers():
    rng = np.random.default_rng(0)
    columns, _ = fitted(rank=rng.choice([*"23456789JQKA"], 500), bet=rng.integers(2, 9, 500))
    assert [column.kind for column in columns] == ["category", "number"]
