import re
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.records.features.candidates import search
from relprior.records.features.encoding import encode
from relprior.records.features.fields import find_fields
from relprior.records.features.values import read_values
from relprior.records.sources import pool_of


@pytest.fixture(scope="module")
def tables(people):
    """Records with one id are one person. Some are in all three tables, and some twice in one."""
    crm, shop = people
    post = pl.concat([crm[:20], shop[:20]]).unique("id", maintain_order=True)
    again = post[:5].with_columns(id=pl.col("id") + "-again", phone=pl.lit(""))
    return {"crm": crm, "shop": shop, "post": pl.concat([post, again])}


@pytest.fixture(scope="module")
def matcher():
    return rp.RecordMatcher()


@pytest.fixture(scope="module")
def entities(matcher, tables):
    return matcher.resolve(tables)


def groups(clusters):
    records = clusters.group_by("cluster").agg(pl.col("source_table") + "/" + pl.col("id"))
    return set(map(frozenset, records.to_series(1).to_list()))


def values(frames, **options):
    tables = pool_of({name: pl.DataFrame(each) for name, each in frames.items()}, **options)
    fields = find_fields(tables, {}, (), {})
    read = read_values(tables, fields)
    return {field.name: each.text.to_list() for field, each in zip(fields, read, strict=True)}


def test_tables_are_linked_and_deduplicated_together(entities, tables):
    clusters = entities.clusters
    assert clusters.columns[:2] == ["source_table", "id"]
    assert clusters["id"].to_list() == pl.concat(tables.values())["id"].to_list()
    truth = groups(clusters.with_columns(cluster=pl.col("id").str.strip_suffix("-again")))
    assert len(groups(clusters) & truth) >= 0.95 * len(truth)
    sides = set(entities.matches().select("left_table", "right_table").iter_rows())
    assert {("crm", "shop"), ("crm", "post"), ("shop", "post"), ("post", "post")} <= sides


def test_a_pool_has_the_entities_of_one_table_with_the_same_records(entities, tables):
    whole = rp.RecordMatcher().resolve(pl.concat(tables.values()).drop("id")).clusters
    assert whole["cluster"].equals(entities.clusters["cluster"])


@pytest.mark.parametrize("distinct", [(), ("shop", "post")])
def test_the_order_of_the_tables_changes_no_entity(tables, distinct):
    copies = tables["post"][:9].with_columns(id=pl.col("id") + "-copy")
    tables = tables | {"post": pl.concat([tables["post"], copies])}
    one, other = (
        groups(rp.RecordMatcher().resolve(dict(order), distinct=distinct).clusters)
        for order in (tables.items(), reversed(tables.items()))
    )
    assert one == other
    assert max(map(len, one)) >= 3


def test_a_saved_matcher_takes_tables_that_are_added_and_reordered(
    matcher, entities, tables, tmp_path
):
    matcher.save(tmp_path / "matcher")
    web = tables["crm"][50:53].drop("phone").rename({"city": "town"})
    more = {"web": web, **dict(reversed(tables.items()))}
    applied = rp.load(tmp_path / "matcher").resolve(
        more, names={"web": {"town": "city"}}, fit=False
    )
    clusters = applied.clusters
    assert groups(clusters.filter(pl.col("source_table") != "web")) == groups(entities.clusters)
    for id in web["id"]:
        assert any({f"web/{id}", f"crm/{id}"} <= group for group in groups(clusters))


def test_a_saved_matcher_refuses_a_pool_that_lacks_one_of_its_fields(matcher, entities, tables):
    with pytest.raises(rp.InputError, match="compares 'phone', but no table"):
        matcher.resolve({name: table.drop("phone") for name, table in tables.items()}, fit=False)


def test_no_entity_has_two_records_of_a_distinct_table(tables):
    crm = tables["crm"]
    copies = crm[:10].with_columns(id=pl.col("id") + "-copy")
    near = crm[:10].with_columns(id=pl.col("id") + "-near", phone=pl.lit(""))
    tables = tables | {"crm": pl.concat([crm, copies, near])}
    rows = [("crm", crm["id"][0], "crm", copies["id"][0], 1)]
    names = ["left_table", "left_id", "right_table", "right_id", "match"]
    with pytest.warns(rp.RelpriorWarning, match="two records of 'crm', which is distinct"):
        found = rp.RecordMatcher().resolve(
            tables, pl.DataFrame(rows, names, orient="row"), distinct=["crm"]
        )
    own = found.clusters.filter(source_table="crm")
    assert own["cluster"].is_unique().all()
    assert (own["cluster_size"] > 1).sum() > 50


def test_the_records_of_a_distinct_table_are_not_searched_against_each_other(tables):
    pool = pool_of(tables, distinct=["shop"])
    fields = find_fields(pool, {}, (), {})
    pairs = search(encode(pool, fields, read_values(pool, fields))).pairs
    met = set(map(tuple, pool.turns[pairs].tolist()))
    assert met == {(0, 0), (0, 1), (0, 2), (1, 2), (2, 2)}


def test_a_large_entity_takes_in_only_one_of_two_records_of_a_distinct_table(tables):
    crm, rng = tables["crm"], Random(0)
    person = crm.row(0, named=True)
    moved = [person | {"id": f"m{k}", "phone": f"0{rng.randrange(10**9):09}"} for k in range(30)]
    vague = [person | {"id": name, name: "", "phone": ""} for name in ("street", "postcode")]
    pool = {"crm": pl.concat([crm, pl.DataFrame(moved)]), "list": pl.DataFrame(vague)}
    sizes = rp.RecordMatcher().resolve(pool, distinct=["list"]).clusters["cluster_size"]
    assert sorted(sizes[-2:]) == [1, 32]


def test_each_table_is_read_in_its_own_way():
    found = values(
        {
            "uk": {"born": ["25/03/1990", "04/05/1991"], "price": ["1,234.50", "2.25"]},
            "us": {"born": ["03/25/1990", "05/04/1991"]},
            "de": {"born": ["25.03.1990", "04.05.1991"], "price": ["1.234,50", "2,25"]},
        }
    )
    assert found["born"] == ["1990-03-25", "1991-05-04"] * 3
    assert found["price"] == ["1234.5", "2.25", "", "", "1234.5", "2.25"]


def test_a_small_table_of_odd_cells_changes_no_kind(tables):
    odd = tables["crm"][:3].with_columns(born=pl.lit("spring"), phone=pl.lit("unknown"))
    pool = pool_of(tables | {"odd": odd})
    kinds = {field.name: field.kind for field in find_fields(pool, {}, (), {})}
    assert (kinds["born"], kinds["phone"]) == ("date", "code")


def test_the_table_that_lost_its_zeros_is_named():
    codes = ["00419", "06211", "06218"]
    frames = {"a": {"zip": codes, "x": codes}, "b": {"x": codes}, "c": {"zip": [419, 6211, 6218]}}
    with pytest.warns(rp.RelpriorWarning, match="In the table 'c', column 'zip' seems to have"):
        assert values(frames)["zip"] == [*codes, "", "", "", *codes]


@pytest.mark.parametrize(
    "options",
    [
        {"names": {"shop": {"first": "name", "last": "name"}}},
        {"columns": {"name": ["first", "last"]}},
        {"columns": {"first": "name", "last": "name"}},
    ],
)
def test_columns_that_get_one_name_are_joined(options):
    frames = {"crm": {"Name": ["Ann Lee"]}, "shop": {"last": ["Lee"], "first": ["Ann"]}}
    assert list(values(frames, **options).values()) == [["ann lee"] * 2]


def test_each_table_has_its_own_ids_which_are_never_compared():
    frames = {"crm": {"town": ["Ely"], "name": ["Ann"]}, "shop": {"name": ["Al"], "town": ["Rye"]}}
    pool = pool_of({name: pl.DataFrame(each) for name, each in frames.items()}, ids={"crm": "town"})
    assert pool.ids.to_list() == ["Ely", "1"]
    assert values(frames, ids={"crm": "town"})["town"] == ["", "rye"]


def test_results_are_frames_of_the_first_tables_kind(matcher, entities, tables):
    mixed = tables | {"crm": pd.DataFrame(tables["crm"].to_dict(as_series=False))}
    found = matcher.resolve(mixed, fit=False)
    assert isinstance(found.matches(details=True), pd.DataFrame)
    assert np.array_equal(found.clusters["cluster"], entities.clusters["cluster"])


def test_the_review_page_names_every_table(entities, tmp_path):
    entities.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(f"{name}: " in page for name in ("crm", "shop", "post"))
    assert "Duplicates in crm, shop and post" in re.sub("<[^>]+>", "", page)


def test_the_summary_says_when_the_matches_are_only_some_of_the_pairs(matcher, entities, tables):
    crm = tables["crm"]
    assert (
        "only some"
        not in matcher.resolve(pl.concat([crm, crm[:1]]).drop("id"), fit=False).summary()
    )
    many = pl.concat([crm, *[crm[:1]] * 99]).drop("id")
    assert "only some of the 4,950 pairs" in matcher.resolve(many, fit=False).summary()


A, B = pl.DataFrame({"id": [1], "name": ["Ann"]}), pl.DataFrame({"name": ["Al"], "city": ["Ely"]})


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        ({}, {}, "one or more names"),
        ({1: A}, {}, r"its names are \[1\]"),
        ({"a": A, "b": "b.csv"}, {}, "The table 'b' must be a pandas or Polars"),
        ({"a": A, "b": B}, {"distinct": ["c"]}, "names the table 'c', but the tables are 'a', 'b'"),
        ({"a": A}, {"distinct": "a"}, "nothing to find"),
        ({"a": A, "b": B}, {"ids": {"b": "no"}}, "The table 'b' has no column 'no'"),
        ({"a": A, "b": B}, {"names": {"b": "name"}}, "names must map tables"),
        ({"a": A, "b": B}, {"names": {"b": {"city": "name"}}}, "there twice"),
        ({"a": A, "b": B}, {"names": {"a": {"id": "no"}}}, "holds its ids"),
        ({"a": A, "b": B, "c": B.select(town="city")}, {}, "'c' has no column to compare"),
    ],
)
def test_bad_arguments_are_refused_by_name(frames, options, message):
    with pytest.raises(rp.InputError, match=message):
        rp.RecordMatcher().resolve(frames, **options)


@pytest.mark.parametrize("right", [None, A, B])
def test_empty_columns_are_named_as_the_cause_of_nothing_to_compare(right):
    with pytest.raises(rp.InputError, match="'name' is empty in every row") as refusal:
        rp.RecordMatcher().fit(A.with_columns(name=pl.lit("")), right)
    assert "--column" not in str(refusal.value)


@pytest.mark.parametrize("one_table", [False, True])
def test_must_agree_wins_against_a_yes_and_the_warning_names_the_column(people, one_table):
    left, right = people[0], people[1].with_columns(id="r" + pl.col("id"))
    other = right.filter(pl.col("born") != left["born"][0], pl.col("born") != "")["id"][0]
    labels = pl.DataFrame({"left_id": [left["id"][0]], "right_id": [other], "match": [1]})
    frames = [pl.concat([left, right])] if one_table else [left, right]
    with pytest.warns(rp.RelpriorWarning) as warned:
        found = rp.RecordMatcher(must_agree=["born"]).match(*frames, labels=labels)
    assert ["two values of 'born'" in str(each.message) for each in warned] == [True]
    assert found.pairs().join(labels, ["left_id", "right_id"])["match"].to_list() == [False]
