import datetime as dt
import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from relprior.errors import InputError
from relprior.tables.encoder import Encoder
from relprior.tables.reading import read_table

NAN = np.nan
KINDS = {
    "row_number": "number",
    "price": "number",
    "count": "number",
    "country": "category",
    "paid": "category",
    "day": "date",
    "moment": "date",
    "clock": "time",
    "voucher": "code",
    "remark": "text",
}


def orders(rows):
    rng = np.random.default_rng(0)
    start = dt.datetime(2020, 1, 1)
    seconds = rng.integers(0, 10**8, rows).tolist()
    columns = {
        "price": rng.normal(50, 30, rows).round(2).tolist(),
        "count": rng.integers(0, 5, rows).tolist(),
        "country": rng.choice(["Chile", "Norway", "Côte d'Ivoire"], rows).tolist(),
        "paid": (rng.random(rows) < 0.5).tolist(),
        "day": [(start + dt.timedelta(seconds=s)).date() for s in seconds],
        "moment": [start + dt.timedelta(seconds=s) for s in seconds],
        "clock": [(start + dt.timedelta(seconds=s)).time() for s in seconds],
        "voucher": [f"V-{s}" for s in seconds],
        "remark": [f"Left it at door {s}, as asked" for s in seconds],
    }
    for i, values in enumerate(columns.values()):
        values[i + 1] = None
    return pl.DataFrame({"row_number": range(rows), **columns})


def every(encoder, X, **options):
    return encoder.encode(X, range(len(encoder.columns)), **options)


def saved(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return read_table(str(tmp_path / "t.csv"))


@pytest.fixture(params=[30, 300], ids=["few rows", "many rows"])
def forms(request, tmp_path):
    frame = orders(request.param)
    csv, parquet, xlsx = (str(tmp_path / f"t.{end}") for end in ("csv", "parquet", "xlsx"))
    frame.write_csv(csv)
    frame.write_parquet(parquet)
    frame.write_excel(xlsx)
    categorical = {"country": "category"}
    return {
        "typed": frame,
        "categorical": frame.cast({"country": pl.Categorical, "price": pl.Float32}),
        "csv": read_table(csv),
        "parquet": read_table(parquet),
        "xlsx": read_table(xlsx),
        "polars": pl.read_csv(csv),
        "pandas": pd.read_csv(csv),
        "pandas typed": pd.read_csv(csv, parse_dates=["day", "moment"], dtype=categorical),
        "pandas nullable": pd.read_csv(csv).convert_dtypes(),
        "pandas text": pd.read_csv(csv, dtype=str),
        "pandas objects": pd.read_csv(csv).convert_dtypes().astype(object),
        "rows": frame.rows(),
    }


def test_every_form_of_a_table_gives_the_same_values(forms):
    encoder, V = Encoder.fit(forms["typed"])
    assert {column.name: column.kind for column in encoder.columns} == KINDS
    assert np.argwhere(np.isnan(V)).tolist() == [[i, i] for i in range(1, 10)]
    assert V.flags.c_contiguous
    for name, X in forms.items():
        other, same = Encoder.fit(X)
        assert_array_equal(same, V, name)
        assert_array_equal(every(encoder, X), V, name)
        assert_array_equal(every(other, forms["typed"]), V, name)


def test_values_come_back_in_the_tables_terms():
    frame = orders(40)
    encoder, V = Encoder.fit(frame)
    for row in range(40):
        assert tuple(encoder.value(i, V[i, row]) for i in range(8)) == frame.row(row)[:8]
    assert encoder.value(4, V[4, 0]) is frame["paid"][0]


def test_each_row_alone_reads_as_it_does_among_the_others(forms):
    encoder, V = Encoder.fit(forms["csv"])
    for name in ("typed", "categorical", "pandas", "pandas typed", "pandas nullable", "rows"):
        for row in range(10):
            alone = encoder.encode(forms[name][row : row + 1], range(8))
            assert_array_equal(alone[:8, 0], V[:8, row], name)
    for name in ("typed", "categorical", "pandas", "pandas typed", "pandas nullable"):
        assert every(encoder, forms[name][:0]).shape == (10, 0)


def test_the_order_of_rows_changes_neither_the_encoder_nor_the_codes():
    frame = orders(300).drop("row_number")
    encoder, V = Encoder.fit(frame)
    other, reverse = Encoder.fit(frame.reverse())
    assert other == encoder
    assert_array_equal(reverse[:, ::-1], V)


def test_only_categories_are_stored():
    encoder, _ = Encoder.fit(orders(300))
    stored = json.dumps(encoder.describe())
    assert encoder.vocabulary == ("chile", "côte d'ivoire", "false", "norway", "true")
    assert not re.search("V-|door", stored, re.IGNORECASE)
    assert Encoder.from_description(json.loads(stored)) == encoder


@pytest.mark.parametrize(
    "damage",
    [{"kind": "colour"}, {"name": 3}, {"width": 10**9}, {"values": "ab"}, {"convention": "ymd"}],
)
def test_a_damaged_description_is_refused(damage):
    description = Encoder.fit(orders(30))[0].describe()
    description["columns"][0] |= damage
    with pytest.raises((ValueError, TypeError)):
        Encoder.from_description(description)


@pytest.mark.parametrize("extra", [0, 500])
def test_unseen_values_are_equal_across_columns_just_where_they_are_the_same(extra):
    encoder, _ = Encoder.fit(pl.DataFrame({"a": ["x", "y"] * 5, "b": ["y", "z"] * 5}))
    padding = [f"p{i}" for i in range(extra)]
    a = ["New  York", "STRASSE", "Oslo", "1.0", " X", None, *padding]
    b = ["new york", "Straße", "Bern", "1", "x", "y", *padding]
    V = every(encoder, pl.DataFrame({"a": a, "b": b}))
    assert (V[0] == V[1]).tolist() == [True, True, False, True, True, False] + [True] * extra
    assert V[:, :4].min() >= 3
    assert_array_equal(V[:, 4:6], [[0, NAN], [0, 1]])
    assert len(np.unique(V[0])) == len(a)


@pytest.mark.parametrize("cells", [[True, False], ["true", "FALSE"], ["yes", "No"], [1, 0]])
def test_truth_is_read_in_any_spelling(cells):
    encoder, V = Encoder.fit(pl.DataFrame({"a": ["WAHR", "FALSCH"]}))
    assert_array_equal(every(encoder, pl.DataFrame({"a": cells})), V)
    encoder, V = Encoder.fit(pl.DataFrame({"a": [1, 0]}))
    assert_array_equal(every(encoder, pl.DataFrame({"a": cells})), [[1, 0]])


@pytest.mark.parametrize("cells", [[1, 2], [1.0, 2.0], ["1", "2.0"]])
def test_a_number_as_a_category_is_read_in_any_type(cells):
    encoder, V = Encoder.fit(pd.DataFrame({"a": pd.Categorical([1, 2], categories=[0, 1, 2])}))
    assert encoder.vocabulary == ("1", "2")
    assert_array_equal(every(encoder, pd.DataFrame({"a": cells})), V)


def test_codes_are_recognised_after_their_leading_zeros_were_stripped():
    encoder, V = Encoder.fit(pl.DataFrame({"zip": ["01234", "98765"] * 4}))
    assert_array_equal(every(encoder, pl.DataFrame({"zip": [1234, 98765] * 4})), V)


def test_columns_are_found_by_name_and_only_if_needed():
    encoder, _ = Encoder.fit(pl.DataFrame({"Unit Price": [1], "b": [2], "c": [3]}))
    X = pd.DataFrame({"c": [None], "extra": ["x"], "unit_price": [7]})
    assert_array_equal(encoder.encode(X, [0, 2]), [[7], [NAN], [NAN]])
    with pytest.raises(InputError, match="lacks the column 'b'"):
        encoder.encode(X, [0, 1])


def test_one_column_does_not_stand_in_for_another_of_nearly_its_name():
    encoder, _ = Encoder.fit(pl.DataFrame({"a": [1], "A": [2]}))
    with pytest.raises(InputError, match="lacks the column 'A'"):
        every(encoder, pl.DataFrame({"a": [1]}))


@pytest.mark.parametrize("cell", ["soon", "no", dt.date(2020, 1, 1), np.inf])
def test_anything_else_in_a_column_of_numbers_is_named(cell):
    encoder, _ = Encoder.fit(pd.DataFrame({"age": [1, 2]}))
    with pytest.raises(InputError, match=f"row 1, column 'age' holds '{cell}'"):
        every(encoder, pd.DataFrame({"age": [3, cell]}))


def test_a_stray_word_is_named_by_its_line(tmp_path):
    table = saved(tmp_path, "a,b\n1,2\n3,4\n5,six\n7,8\n9,10\n")
    with pytest.raises(InputError, match="line 4, column 'b' holds 'six', which is not a finite"):
        Encoder.fit(table)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros((2, 1001)), "1,001 columns, and the limit is 1,000"),
        (np.zeros((0, 2)), "0 sample"),
        ([1, 2], r"shape \(2,\)"),
        ([[1, 2], [3]], "rows of one length"),
        (np.array([[1j]]), "Complex"),
        (np.array([[1.0], [-np.inf]]), "row 1, column 'x0' holds '-inf'"),
        ([["1"], ["inf"]], "row 1, column 'x0' holds 'inf'"),
        ([["$1"], ["€2"]], "mixes the currencies"),
        ([["1.5"], ["2,5"]], "other decimal mark"),
        ([["13/01/2020"], ["01/14/2020"]], "other order of day and month"),
        ([["03/04/2020"]], "2020-04-03 with the day first and 2020-03-04 with the month first"),
        ([["1,234"]], "decimal='point' or decimal='comma'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 different columns called 'a'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(X, message):
    with pytest.raises(InputError, match=message):
        Encoder.fit(X)


def test_a_tables_own_dates_settle_their_order_before_the_stored_one_does():
    encoder, V = Encoder.fit([["03/04/2020", "13/04/2020"]])
    assert encoder.value(0, V[0, 0]) == dt.date(2020, 4, 3)
    for other, meant in ("01/01/2020", dt.date(2020, 6, 5)), ("01/13/2020", dt.date(2020, 5, 6)):
        assert encoder.value(0, every(encoder, [["05/06/2020", other]])[0, 0]) == meant


def test_a_decimal_mark_is_settled_by_the_table_the_option_or_training(tmp_path):
    encoder, V = Encoder.fit(saved(tmp_path, "a;b\n1.234;0,5\n"))
    assert V.tolist() == [[1234], [0.5]]
    doubtful = saved(tmp_path, "a;b\n2.500;1\n")
    assert every(encoder, doubtful)[0, 0] == 2500
    assert every(encoder, doubtful, decimal="point")[0, 0] == 2.5
    assert every(encoder, saved(tmp_path, "a,b\n2.500,1\n"))[0, 0] == 2.5
    with pytest.raises(InputError, match="--decimal point or --decimal comma"):
        Encoder.fit(doubtful)


def test_float32_gives_the_decimals_that_are_printed():
    rng = np.random.default_rng(0)
    decimals = rng.integers(-(10**6), 10**6, 5000) / 10.0 ** rng.integers(0, 12, 5000)
    assert_array_equal(Encoder.fit(decimals.astype(np.float32)[:, None])[1][0], decimals)
