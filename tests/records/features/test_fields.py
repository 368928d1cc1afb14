from random import Random

import pytest

import relprior as rp

WORDS = [f"thing {letter}" for letter in "abcdefghijkl"]
NORTH, EAST = [51.301, 48.85, -33.9], [-1.27, 2.351, 151.2]


def kinds_of(fields):
    return {name: kind for name, (kind, _) in fields.items()}


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Postcode", ["1010", "8020"], "code"),
        ("posted", ["2020-03-04", "04/03/2020"], "date"),
        ("year", ["1997", "2003"], "number"),
        ("x", ["12345678901234567890", "12345678901234567891"], "code"),
        ("x", ["1.2.10", "2.3.11"], "code"),
        ("x", ["12, 5", "3, 4"], "code"),
        ("x", ["Bob Stone", "Mary O'Neil", "Xiu Li"], "name"),
        ("Vorname", ["Uwe", "Xiu"], "name"),
        ("surname", ["James", "Allen"], "text"),
        ("name", ["Corner Bakery", "Harbour Garage", "Henry Booth House"], "text"),
        ("born", ["tbc"] * 20 + [f"19{i}0-04-03" for i in range(1, 9)], "date"),
    ],
)
def test_a_kind_is_inferred_from_the_cells_and_the_name(read, name, cells, kind):
    assert kinds_of(read({name: cells})) == {name: kind}


@pytest.mark.parametrize(
    ("north", "east"),
    [("Lat", "Lng"), ("latitude", "longitude"), ("geoLat", "geoLong"), ("Breite", "Länge")],
)
def test_a_latitude_and_a_longitude_are_one_place(read, north, east):
    assert kinds_of(read({east: EAST, north: NORTH})) == {f"{north}+{east}": "place"}


def test_each_latitude_finds_its_own_longitude(read):
    table = {"to_lat": NORTH, "from_lon": EAST, "from_lat": NORTH, "to_lon": EAST}
    assert set(read(table)) == {"from_lat+from_lon", "to_lat+to_lon"}


def test_numbers_beyond_the_range_of_degrees_are_no_place(read):
    assert set(kinds_of(read({"Breite": [120, 95], "Länge": [400, 80]})).values()) == {"number"}


def test_two_columns_meet_a_place_in_one_cell(read):
    cells = [f"{north}, {east}" for north, east in zip(NORTH, EAST, strict=True)]
    fields = read({"lon": EAST, "lat": NORTH}, {"at": cells}, renamings={"lon": "at", "lat": "at"})
    kind, values = fields["at"]
    assert kind == "place"
    assert values.text.to_list() == [cell.replace(",", "") for cell in cells] * 2


def test_a_given_kind_overrules_the_inferred_one(read):
    table = {"Size": [1, 2, 3], "x": EAST, "y": NORTH, "lat": NORTH, "lon": EAST}
    fields = read(table, kinds={"size": "code", "x": "place", "y": "place", "lat": "text"})
    assert kinds_of(fields) == {"Size": "code", "y+x": "place", "lat": "text", "lon": "number"}


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        (["a"], "kinds must map columns to kinds"),
        ({"a": "money"}, "'a' is given the kind 'money'. Choose one of text, name, code, number"),
        ({"c": "text"}, "no such column is compared. Name one of 'a'"),
        ({"a": "text", "b": "code"}, "two kinds, text and code"),
        ({"a": "date"}, "column 'a' is given the kind date, but it holds cells such as 'thing a'"),
        ({"b": "number"}, "is given the kind number"),
        ({"a": "place"}, "in two columns that both have this kind"),
    ],
)
def test_a_kind_that_cannot_hold_is_refused(read, kinds, message):
    with pytest.raises(rp.InputError, match=message):
        read({"a": WORDS}, {"b": WORDS}, renamings={"a": "b"}, kinds=kinds)


@pytest.mark.parametrize(
    ("name", "left", "right", "compared"),
    [
        ("unique_id", range(100, 112), range(100, 112), False),
        ("Unnamed: 0", range(12), range(12), False),
        ("line", Random(0).sample(range(1, 13), 12), range(12), False),
        ("customer_id", range(500, 512), range(700, 712), False),
        ("customer_id", range(500, 512), None, False),
        ("customer_id", [500, *range(500, 511)], None, True),
        ("soc_sec_id", range(500, 512), range(506, 518), True),
        ("product_code", range(1, 13), range(1, 13), True),
    ],
)
def test_a_column_that_only_names_rows_is_not_compared(read, name, left, right, compared):
    tables = [{"what": WORDS, name: list(cells)} for cells in (left, right) if cells]
    assert (name in read(*tables)) == compared


def test_a_kind_brings_back_a_column_that_seems_to_name_rows(read):
    assert "unique_id" in read({"what": WORDS, "unique_id": range(12)}, kinds={"unique_id": "code"})


def test_no_order_of_rows_columns_or_tables_changes_a_value(read, people):
    left, right = people
    plain = read(left, right)
    turned = read(*(table.reverse().select(table.columns[::-1]) for table in (right, left)))
    assert list(kinds_of(plain).items()) == list(kinds_of(turned).items())
    for name, (_, values) in plain.items():
        assert values.text.to_list() == turned[name][1].text.to_list()[::-1]
