import polars as pl
import pytest

import relprior as rp
from relprior.records.lasting import updating


@pytest.fixture(scope="module")
def tables(people):
    return {"crm": people[0], "shop": people[1]}


@pytest.fixture(scope="module")
def first(tables):
    matcher = rp.RecordMatcher()
    return matcher, matcher.resolve(tables | {"shop": tables["shop"][:-12]}).clusters


def ids(clusters):
    return {(table, id): n for table, id, n in clusters["source_table", "id", "cluster"].rows()}


def groups(clusters):
    return {
        frozenset(each)
        for each in clusters.group_by("cluster").agg(pl.col("source_table") + pl.col("id"))[:, 1]
    }


@pytest.mark.parametrize("fit", [True, False])
def test_entities_keep_their_ids_when_rows_and_tables_are_added_and_reordered(tables, first, fit):
    matcher, before = rp.RecordMatcher() if fit else first[0], first[1]
    after = matcher.resolve(tables, previous=before, fit=fit)
    turned = {name: tables[name].reverse() for name in reversed(tables)}
    assert ids(matcher.resolve(turned, previous=before.reverse(), fit=fit).clusters) == ids(
        after.clusters
    )
    assert ids(before).items() <= ids(after.clusters).items()
    new = set(after.clusters["cluster"]) - set(before["cluster"])
    assert 0 < len(new) < 12
    assert after.changes.rows() == [("new", number, None, 1) for number in sorted(new)]


def test_a_saved_matcher_searches_for_the_new_records_and_finds_what_a_whole_run_does(
    tables, first, monkeypatch
):
    matcher, before = first
    whole, asked, search = matcher.resolve(tables, fit=False), [], updating.search
    monkeypatch.setattr(
        updating, "search", lambda *a, **k: asked.append(k["queries"]) or search(*a, **k)
    )
    added = matcher.resolve(tables, previous=before, fit=False)
    assert asked[0].tolist() == list(range(228, 240))
    touched = added.clusters["cluster"].is_in(added.clusters["cluster"][228:].implode())
    assert asked[1].tolist() == touched.arg_true().to_list()
    assert groups(added.clusters) == groups(whole.clusters)
    assert 0 < len(added.matches(details=True)) < 12


def test_a_run_with_nothing_new_changes_nothing(tables, first, tmp_path):
    matcher, before = first
    again = matcher.resolve(tables | {"shop": tables["shop"][:-12]}, previous=before, fit=False)
    assert again.clusters.equals(before)
    assert again.changes.is_empty()
    again.save_report(tmp_path / "page.html")


def test_an_id_is_not_reused_two_runs_after_its_entity_went(tables, first):
    matcher, before = first
    last, old = before["cluster"].max(), tables | {"shop": tables["shop"][:-12]}
    (gone,) = before.filter(cluster=last)["id"]
    fewer = old | {"shop": old["shop"].filter(pl.col("id") != gone)}
    second = matcher.resolve(fewer, previous=before, fit=False)
    assert second.changes.rows() == [("gone", None, last, 1)]
    third = matcher.resolve(fewer, previous=second.clusters, fit=False)
    fourth = matcher.resolve(old, previous=third.clusters, fit=False)
    assert fourth.changes.rows() == [("new", last + 1, None, 1)]


def test_a_changed_record_and_a_label_each_split_an_entity(tables, first):
    matcher, before = first
    one, other = before.filter(cluster_size=2, source_table="crm")["id"][:2]
    stranger = pl.all().exclude("id").str.reverse()
    shop = tables["shop"][:-12]
    shop = pl.concat([shop.filter(pl.col("id") != one), shop.filter(id=one).with_columns(stranger)])
    no = {
        "left_table": "crm",
        "left_id": other,
        "right_table": "shop",
        "right_id": other,
        "match": 0,
    }
    after = matcher.resolve(tables | {"shop": shop}, pl.DataFrame([no]), before, fit=False)
    split = sorted(ids(before)["crm", id] for id in (one, other))
    assert after.changes["change"].to_list() == ["split"] * 2
    assert sorted(after.changes["previous_cluster"]) == split
    assert ids(after.clusters)["crm", one] == ids(before)["crm", one]


def test_a_record_that_joins_two_entities_merges_them(tables, first):
    matcher, before = first
    id = before.filter(cluster_size=2)["id"][0]
    apart = (pl.col("id") == id) & (pl.col("source_table") == "shop")
    parted = before.with_columns(cluster=pl.when(apart).then(9000).otherwise("cluster"))
    old = tables | {"shop": tables["shop"][:-12]}
    assert matcher.resolve(old, previous=parted, fit=False).changes.is_empty()
    after = matcher.resolve(old | {"web": old["crm"].filter(id=id)}, previous=parted, fit=False)
    assert after.changes.rows() == [("merged", ids(before)["crm", id], 9000, 1)]
    assert set(after.clusters["highest_cluster"]) == {9000}


def test_a_new_record_of_a_distinct_table_joins_no_entity_that_has_one(tables, first):
    matcher, before = first
    id, shop = before.filter(cluster_size=2)["id"][0], tables["shop"][:-12]
    for copied in (shop, tables["crm"]):
        crm = pl.concat([tables["crm"], copied.filter(id=id).with_columns(id=pl.lit("0 new"))])
        after = matcher.resolve(
            {"crm": crm, "shop": shop}, None, before, distinct=["crm"], fit=False
        )
        assert after.clusters.filter(source_table="crm")["cluster"].is_unique().all()
        assert len(after.changes) == 1
