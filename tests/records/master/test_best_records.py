from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.records.features.fields import find_fields
from relprior.records.master.best_records import master_columns
from relprior.records.master.rules import checked_rules
from relprior.records.sources import pool_of

EXAMPLES = Path(__file__).parents[3] / "examples"


def master(tables, clusters, rules=None, kinds=None):
    pool = pool_of({name: pl.DataFrame(columns) for name, columns in tables.items()})
    fields, rank = find_fields(pool, {}, [], kinds), np.arange(len(pool))
    columns = master_columns(pool, fields, np.array(clusters), rank, checked_rules(rules))
    return pl.DataFrame(columns)


@pytest.mark.parametrize(
    ("kind", "cells", "best"),
    [
        ("text", ["Leeds", "York", "York"], "York"),
        ("text", ["Leeds", "Leeds", "YORK", "york.", "York"], "York"),
        (
            "text",
            ["9 Oak Way", "9 Oak Way", "4 Walrus Road", "4 Walrus Rd", "4 Walrus Roads"],
            "4 Walrus Road",
        ),
        ("name", ["J. Smith", "J. Smith", "SMITH, J", "John Smith"], "John Smith"),
        ("text", ["J", "J", "John"], "John"),
        ("name", ["J. Smith", "J. Smith", "Mary Smith"], "J. Smith"),
        ("name", ["Ann Smith", "Ann Smith", "Ann Smithh"], "Ann Smith"),
        ("name", ["SMITH, ANN", "Ann Smith", "Ann Jones"], "Ann Smith"),
        ("name", ["Jose Garcia", "José García", "JOSE GARCIA"], "José García"),
        ("text", ["", "", "n/a", "unknown", "unknown", "NULL", "-", "TBD", "TBD", "York"], "York"),
        ("code", ["0000000000", "0000000000", "01632 960033"], "01632 960033"),
        ("date", ["1900-01-01", "1900-01-01", "1988-08-27"], "1988-08-27"),
        ("date", ["27/08/1988", "27 August 1988", "28/08/1988"], "27 August 1988"),
        ("number", ["1.50", "1.5", "2"], "1.50"),
        ("text", ["", "n/a"], "n/a"),
    ],
)
def test_the_best_supported_real_cell_wins_in_any_order(kind, cells, best):
    for order in (cells, cells[::-1]):
        row = master({"t": {"x": order}}, [1] * len(cells), kinds={"x": kind}).row(0, named=True)
        assert row["x"] == best
        assert order[int(row["x_from"].removeprefix("t:")) - 1] == best


def test_a_tie_goes_to_the_spelling_that_the_rest_of_the_column_knows():
    names = ["Ann Smiht", "Ann Smith", "Bob Smith", "Cy Smitt"]
    assert master({"t": {"name": names}}, [1, 1, 2, 3])["name"][0] == "Ann Smith"


def test_ties_between_unrelated_values_all_go_to_the_fullest_record():
    homes = {"street": ["1 Elm Way", "22 Long Marmalade Road"], "town": ["Much Pretending", "Ayr"]}
    for record, phones in enumerate((["0163", ""], ["", "0163"]), 1):
        row = master({"t": homes | {"phone": phones}}, [1, 1]).row(0, named=True)
        assert row["street_from"] == row["town_from"] == f"t:{record}"


TABLES = {
    "crm": {"id": ["007", "008"], "name": ["Ann Lee", "Bo Ek"], "town": ["Hull", "n/a"]},
    "shop": {
        "id": ["1", "2", "3", "4"],
        "name": ["Ann Lee", "Ann Mary Lee", "Ann Lee", "Bo Ek"],
        "town": ["York", "York", "Leeds", "Bath"],
        "seen": ["30/01/2024", "", "02/03/2024", ""],
    },
}
CLUSTERS = [40, 7, 40, 40, 40, 7]


def test_each_entity_has_a_row_with_every_column_and_where_it_came_from():
    found = master(TABLES, CLUSTERS)
    assert found.row(0, named=True) == {
        **{"cluster": 7, "cluster_size": 2, "name": "Bo Ek", "town": "Bath", "seen": ""},
        **{"name_from": "shop:4", "town_from": "shop:4", "seen_from": ""},
    }
    assert found.row(1)[:4] == (40, 4, "Ann Lee", "York")


@pytest.mark.parametrize(
    ("column", "rule", "values"),
    [
        ("town", "source:crm", ["Bath", "Hull"]),
        ("Town", "source: shop, crm", ["Bath", "York"]),
        ("town", "latest:seen", ["Bath", "Leeds"]),
        ("name", "longest", ["Bo Ek", "Ann Mary Lee"]),
    ],
)
def test_a_rule_decides_among_the_real_values(column, rule, values):
    assert master(TABLES, CLUSTERS, {column: rule})[column.lower()].to_list() == values


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["town"], "rules must map columns"),
        ({"town": "newest"}, "Write source:TABLE, latest:DATE_COLUMN or longest"),
        ({"town": "latest"}, "Write source:TABLE"),
        ({"city": "longest"}, "'city' is given a rule, but the master list has no such column"),
        ({"town": "source:web"}, "names the table 'web', but the tables are 'crm', 'shop'"),
        ({"town": "latest:when"}, "'when' should say which 'town' is the latest"),
        ({"town": "latest:name"}, "needs dates, .* but that column holds 'Ann Lee'"),
        ({"town": "longest", "TOWN": "source:crm"}, "two rules"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(rules, message):
    with pytest.raises(rp.InputError, match=message):
        master(TABLES, CLUSTERS, rules)


def test_a_latitude_and_its_longitude_come_from_one_record():
    places = {
        "lat": ["51.501", "51.501", "52.602", "53.703"],
        "lon": ["-0.11", "-0.22", "-0.33", "-0.33"],
    }
    row = master({"t": places}, [1] * 4).row(0, named=True)
    assert row["lat_from"] == row["lon_from"] != ""


def test_one_pandas_table_gives_its_own_cells_with_the_columns_that_are_not_compared():
    table = pd.read_csv(EXAMPLES / "members.csv", dtype=str, keep_default_na=False)
    table["cluster"] = "kept"
    entities = rp.RecordMatcher(ignore=["cluster", "town"]).resolve(table)
    found, cluster = entities.master(), entities.clusters.set_index("id")["cluster"]
    assert found["cluster"].tolist() == sorted(set(cluster))
    assert len(found) < len(table)
    assert set(found["cluster_2"]) == {"kept"}
    for column in ("name", "town"):
        sources = found[f"{column}_from"]
        assert table.set_index("id").loc[sources, column].tolist() == found[column].tolist()
        assert cluster[sources].tolist() == found["cluster"].tolist()
    with pytest.raises(rp.InputError, match="there is one table"):
        entities.master({"town": "source:crm"})
