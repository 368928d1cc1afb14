import math
from dataclasses import replace
from datetime import date, timedelta
from random import Random

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.records.features.fields import find_fields
from relprior.records.features.spelling import plain_cells
from relprior.records.features.text import plain
from relprior.records.features.values import read_values
from relprior.records.tables import Tables, tables_of

DAYS = [date(1950, 1, 1) + timedelta(97 * i) for i in range(200)]


def distance(values, i, j):
    return np.linalg.norm(values.points[i] - values.points[j])


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("date", ["2020-03-04", "1999-12-31"], ["4 March 2020", "Dec 31st, 1999"]),
        ("date", ["2020-03-04", "1999-12-31"], ["04.03.2020", "31.12.99"]),
        ("date", ["2020-03-04", "1999-12-31"], ["3/4/2020 0:00", "12/31/1999 0:00"]),
        ("date", ["2020-03-04", "1999-01-02"], ["03/04/2020", "01/02/1999"]),
        ("date", ["2020-03-04", "1999-01-02"], ["04/03/2020", "02/01/1999"]),
        ("date", ["03/04/2020", "01/02/1999"], ["04/03/2020", "02/01/1999"]),
        ("date", ["2020-03-04T10:00:00Z", "1999-12-31"], ["43894", "36525"]),
        ("date", ["20200304", "19991231"], ["2020年3月4日", "31. Dezember 1999"]),
        ("date", ["2020-03-04", "1999-12-31"], ["4032020.0", "31121999.0"]),
        ("date", ["2020-03-04 13:05:59", "2020-03-04 09:00"], ["4/3/20 1:05 PM", "4/3/20 9:00 AM"]),
        ("number", ["1234.5", "7"], ["1.234,50 €", "7,00 €"]),
        ("number", ["1234", "2500"], ["1,234", "2,500"]),
        ("number", ["1.234", "2.5"], ["1,234", "2,500"]),
        ("number", ["12000", "35000"], ["12,000.00", "35,000.00"]),
        ("number", ["51.507351", "51.508112"], ["51.5074", "51.5081"]),
        ("code", ["020 7946 0018", "020 7946 0991"], ["(020) 7946-0018", "02079460991"]),
        ("code", ["020 7946 0018", "212-555-0100"], ["+44 20 7946 0018", "+1 (212) 555 0100"]),
        ("code", ["SW1A 1AA", "M1 1AE"], ["sw1a1aa", "m11ae"]),
        ("code", ["02134", "90210"], ["02134", "90210.0"]),
        (
            "place",
            ["51.5074, -0.1278", "-33.865,151.209"],
            ["51,5074 -0,1278", "33.865°S 151.209°E"],
        ),
        ("place", ["(51.5074; -0.1278)", "1.125 2.375"], ["POINT(-0.1278 51.5074)", "1.125/2.375"]),
        ("text", ["Grütz-Öl", "Århus Søndre"], ["GRUETZ-OEL", "Aarhus Soendre"]),
    ],
)
def test_two_spellings_of_one_value_become_one(read, kind, left, right):
    for tables in ((left, right), (right, left)):
        found, values = read(*({"x": cells} for cells in tables))["x"]
        a, b, c, d = values.text
        assert found == kind
        assert a == c != b == d


def test_a_column_is_spelled_as_each_of_its_cells_would_be():
    rng = Random(0)
    pieces = [*"aZ09 -_.,&#;/\\\t'é张", "  ", "N/A", "&amp;", "#REF!"]
    cells = ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(3000)]
    assert plain_cells(pl.Series(cells)).to_list() == list(map(plain, cells))


def test_three_spellings_of_a_letter_meet_and_other_words_keep_theirs(read):
    cells = ["Jörg Weiß", "Joerg Weiss", "Jorg Weiss", "Joel Bauer", "Jol Baur"]
    assert read({"x": cells})["x"][1].text.to_list() == [
        *["jorg weiss"] * 3,
        "joel bauer",
        "jol baur",
    ]


@pytest.mark.parametrize(
    "layout", ["%Y%m%d", "%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y", "%y-%m-%d"]
)
def test_dates_are_read_in_any_order_and_without_separators(read, layout):
    kind, values = read({"x": DAYS}, {"x": [f"{day:{layout}}" for day in DAYS]})["x"]
    assert kind == "date"
    assert values.text.to_list() == [*map(str, DAYS)] * 2
    assert values.points[:200, 0].tolist() == [(day - date(1970, 1, 1)).days for day in DAYS]


def test_six_digits_are_dates_only_if_a_name_or_another_table_says_so(read):
    cells = [f"{day:%d%m%y}" for day in DAYS]
    fields = read({"born": cells, "part": cells})
    assert (fields["born"][0], fields["part"][0]) == ("date", "code")


def test_centuries_count_where_both_dates_give_them(read):
    cells = ["1871-06-24", "1971-06-24", "24/06/71", "1850-01-02", "02/01/50"]
    _, values = read({"x": cells})["x"]
    assert values.text.to_list() == [*cells[:2], "71-06-24", "1850-01-02", "1850-01-02"]
    assert distance(values, 0, 1) == (date(1971, 6, 24) - date(1871, 6, 24)).days


def test_a_mistyped_date_still_equals_its_copy(read):
    _, values = read({"x": [*map(str, DAYS), "19561340", "1956-13-40", "soon", ""]})["x"]
    assert values.text[-4:].to_list() == ["19561340", "19561340", "", ""]
    assert np.isnan(values.points[-4:]).all()


def test_amounts_lie_as_far_apart_as_the_logarithm_of_their_ratio(read):
    _, values = read({"x": ["0.5", "1", "500", "1000", "-2", "0", ""]})["x"]
    assert distance(values, 0, 1) == pytest.approx(math.log(2), abs=1e-5)
    assert distance(values, 2, 3) == pytest.approx(math.log(2), abs=1e-5)
    assert values.points[4] < values.points[5] < values.points[0]
    assert np.isnan(values.points[6])


def test_a_column_of_numbers_keeps_the_cells_that_are_not(read):
    kind, values = read({"x": [*"12345", "A8X", "null"]})["x"]
    assert (kind, values.text.to_list()) == ("number", [*"12345", "a8x", ""])


def test_a_number_that_neither_table_explains_gets_a_warning(read):
    with pytest.warns(rp.RelpriorWarning, match="'1,234' has a decimal mark"):
        read({"x": ["1,234"]}, {"x": ["7"]})


def test_places_lie_metres_apart_also_across_the_date_line(read):
    north, east = (
        [60.0, 60.001, 60.0, 0.0, 0.0, 0.0, None],
        [5, 5, 5.001, 179.9995, -179.9995, 0, 5],
    )
    _, values = read({"lat": north, "lon": pl.Series(east, strict=False, dtype=float)})["lat+lon"]
    assert distance(values, 0, 1) == pytest.approx(111.2, abs=0.1)
    assert distance(values, 0, 2) == pytest.approx(111.2 / 2, abs=0.1)
    assert distance(values, 3, 4) == pytest.approx(111.2, abs=0.1)
    assert values.text[5:].to_list() == ["", ""]
    assert np.isnan(values.points[5:]).all()


def test_lost_zeros_are_restored_with_a_warning(read):
    codes = ["02134", "00501", "01002", "90210"]
    with pytest.warns(rp.RelpriorWarning, match="right table, column 'zip' seems to have lost"):
        _, values = read({"zip": codes}, {"zip": [int(code) for code in codes]})["zip"]
    assert values.text.to_list() == codes * 2


@pytest.mark.filterwarnings("ignore:.*leading zeros")
def test_restoring_zeros_never_parts_identical_values(read):
    numbers = [*"123456789", "12a"]
    left, right = {"x": [*numbers, "01", "02", "03"]}, {"x": numbers}
    text = read(left, right, kinds={"x": "code"})["x"][1].text.to_list()
    assert text[:10] == text[13:]
    assert text[:3] == text[10:13]


def test_any_number_of_tables_is_read_together():
    frames = [pl.DataFrame({"x": [day]}) for day in ("2020-03-04", "04/03/2020", "03/04/2020")]
    sides = [replace(tables_of(each, None, "id").left, first=i) for i, each in enumerate(frames)]
    tables = Tables(tuple(sides))
    (values,) = read_values(tables, find_fields(tables, {}, [], None))
    assert values.text.to_list() == ["2020-03-04"] * 3
