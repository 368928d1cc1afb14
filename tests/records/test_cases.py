"""Small made-up tables, each of which stands for a kind of fault.

With two tables, L7 and R7 are one thing. In one table, so are ids that agree before the dash.
"""

from pathlib import Path

import polars as pl
import pytest

import relprior as rp

CASES = Path(__file__).parents[1] / "fixtures/records"


def tables(case):
    return [pl.read_csv(path, infer_schema=False) for path in sorted((CASES / case).iterdir())]


def matches(left, right):
    return set(rp.RecordMatcher().match(left, right).matches().select("left_id", "right_id").rows())


def true_and_false(found):
    true = sum(left[1:] == right[1:] for left, right in found)
    return true, len(found) - true


def groups(table, by):
    return {frozenset(ids) for ids in table.group_by(by).agg("id")["id"].to_list()}


def clusters(table):
    return groups(rp.RecordMatcher().match(table).clusters, "cluster")


def entities(table):
    return groups(table, pl.col("id").str.split("-").list.first().alias("entity"))


def test_thirty_people_with_five_rows_each_are_thirty_clusters():
    [table] = tables("five-each")
    assert clusters(table) == entities(table)
    assert len(entities(table)) == 30


def test_one_person_with_21_rows_among_many_is_one_cluster():
    [table] = tables("one-of-many")
    assert clusters(table) == entities(table)
    assert max(map(len, entities(table))) == 21


@pytest.mark.parametrize(("case", "count"), [("flats", 60), ("twins", 100)])
def test_a_field_that_never_differs_in_a_match_tells_neighbours_apart(case, count):
    assert true_and_false(matches(*tables(case))) == (count, 0)


@pytest.mark.parametrize(
    ("case", "least", "possible"),
    [("coordinates", 90, 100), ("umlauts", 28, 30), ("compact-dates", 98, 100)],
)
def test_a_field_is_read_as_it_comes(case, least, possible):
    true, false = true_and_false(matches(*tables(case)))
    assert true >= least
    assert false <= possible - least


def test_a_frequent_placeholder_is_as_good_as_an_empty_cell():
    given = tables("unknown-cells")
    found = matches(*given)
    assert found == matches(*(table.select(pl.all().replace("unknown", "")) for table in given))
    true, false = true_and_false(found)
    assert 200 * true / (100 + true + false) >= 86


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_shuffling_the_rows_changes_no_decision(case):
    given = tables(case)
    decided = clusters if len(given) == 1 else matches
    assert decided(*(t.sample(fraction=1, shuffle=True, seed=0) for t in given)) == decided(*given)
