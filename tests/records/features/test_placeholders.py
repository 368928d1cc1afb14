from random import Random

import polars as pl
import pytest


@pytest.fixture(scope="module")
def table(two_tables):
    """600 records of 450 people."""
    return pl.concat(two_tables(300)).drop("id").sample(fraction=1, shuffle=True, seed=0)


def filled(table, rows, **cells):
    chosen = pl.int_range(pl.len()).is_in(list(rows))
    return table.with_columns(
        pl.when(chosen).then(pl.lit(cell)).otherwise(name).alias(name)
        for name, cell in cells.items()
    )


def texts(fields):
    return {name: values.text.to_list() for name, (_, values) in fields.items()}


@pytest.mark.parametrize(
    ("count", "cells"),
    [
        (200, dict.fromkeys(["born", "street", "postcode", "phone"], "unknown")),
        (20, {"city": "NULL"}),
        (1, {"first_name": "null", "last_name": "null"}),
        (2, {"phone": "999-999-9999", "born": "01/01/1900"}),
        (30, {"postcode": "00000", "born": "1970-01-01"}),
        (20, {"phone": "nie podano", "city": "Nie podano"}),
        (20, dict.fromkeys(["first_name", "street", "city"], "inconnu")),
        (60, {"street": "no fixed abode"}),
        (60, {"phone": "020 7946 0000"}),
    ],
)
def test_placeholders_read_as_empty_cells_do(read, table, count, cells):
    found = texts(read(filled(table, range(count), **cells)))
    assert found == texts(read(filled(table, range(count), **dict.fromkeys(cells, ""))))


@pytest.mark.parametrize(
    ("count", "cells"),
    [
        (1, {"last_name": "null"}),
        (1, {"born": "1970-01-01", "postcode": "12345"}),
        (60, {"city": "london"}),
        (300, {"last_name": "acme", "street": "1 mill road"}),
        (300, {"last_name": "acme", "postcode": "10115"}),
    ],
)
def test_real_values_stay_however_common(read, table, count, cells):
    found = texts(read(filled(table, range(count), **cells)))
    assert {name: found[name][0] for name in cells} == cells


def test_a_common_payee_stays_where_no_payee_shows_agreement(read):
    rng = Random(0)
    payees = ["acme"] * 300 + [f"shop {i // 3}" for i in range(300)]
    fields = read({"payee": payees, "amount": [rng.randrange(10**5) / 100 for _ in payees]})
    assert texts(fields)["payee"] == payees


def test_a_city_stays_that_is_common_in_related_fields_or_strays_into_another(read, table):
    table = filled(filled(table, range(60), city="london"), range(100, 104), postcode="london")
    table = table.with_columns(work=pl.col("city").shuffle(1), birth=pl.col("city").shuffle(2))
    assert texts(read(table))["city"].count("london") == 60


def test_zero_is_a_placeholder_among_prices_but_not_among_counts(read):
    found = texts(read({"price": [0] * 20 + [*range(100, 140)], "children": [0, 0, 0, 1, 2] * 12}))
    assert (found["price"][0], found["children"][0]) == ("", "0")


def test_na_is_a_country_among_countries(read):
    assert texts(read({"country": ["NA", "ZA", "BW"] * 9}))["country"][0] == "na"
