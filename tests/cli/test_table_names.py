from pathlib import Path

import pytest

import relprior as rp
from relprior.cli.table_names import for_each_table, table_names


@pytest.mark.parametrize(
    ("paths", "sheets", "names"),
    [
        ("in/crm.csv shop.csv.gz", [None, None], "crm shop"),
        ("a/x/list.csv b/x/list.csv c/list.csv", [None] * 3, "a/x/list b/x/list c/list"),
        ("list.csv list.xlsx", [None, "May"], "list.csv list.xlsx"),
        ("book.xlsx book.xlsx crm.xlsx", ["May", "June", "All"], "book:May book:June crm"),
    ],
)
def test_a_table_is_named_by_as_little_as_tells_it_from_the_others(paths, sheets, names):
    assert table_names([*map(Path, paths.split())], sheets) == names.split()


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (["no"], ["no", "no", "no"]),
        (["shop=key", "no"], ["no", "key", "no"]),
        (["x==z"], ["x", None, "z"]),
    ],
)
def test_an_option_is_for_all_tables_for_one_or_for_each(given, values):
    assert for_each_table("--id", given, ["crm", "shop", "post"]) == values


def test_an_unknown_table_is_refused_with_the_known_ones():
    with pytest.raises(rp.InputError, match="names the table 'shoq', but the tables are 'crm'"):
        for_each_table("--id", ["shoq=key"], ["crm", "shop", "post"])
