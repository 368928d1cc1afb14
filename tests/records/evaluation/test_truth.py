"""Measures against a truth, checked by listing every pair."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp


def frame(header, *rows):
    cells = [row.split(",") for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(header.split(","), pl.String), orient="row")


def by_listing(called, true):
    right = len(called & true)
    return pytest.approx(
        (right / len(called), right / len(true), 2 * right / (len(called) + len(true)))
    )


def together(groups, among):
    return {(a, b) for a, b in combinations(among, 2) if groups[a] == groups[b]}


@pytest.fixture
def groups():
    rng = np.random.default_rng(0)
    entities = rng.integers(12, size=60)
    return np.where(rng.random(60) < 0.7, entities, rng.integers(15, size=60)), entities


@pytest.mark.parametrize("covered", [60, 35])
def test_the_measures_are_those_of_the_records_that_the_truth_covers(groups, covered):
    clusters, entities = groups
    found = rp.evaluate(
        pl.DataFrame({"id": range(60), "cluster": clusters}),
        pl.DataFrame({"id": range(covered), "entity": entities[:covered]}).reverse(),
    )
    assert found.pairwise == by_listing(*(together(each, range(covered)) for each in groups))
    same = [np.equal.outer(each[:covered], each[:covered]) for each in groups]
    both = (same[0] & same[1]).sum(axis=1)
    assert found.b_cubed[:2] == pytest.approx([np.mean(both / each.sum(axis=1)) for each in same])
    assert ("covers 35 of the 60" in found.summary()) == (covered == 35)


def test_labelled_pairs_are_left_out_of_the_count(groups):
    clusters, entities = groups
    given = set(combinations(range(20), 2))
    labels = pl.DataFrame(
        [(b, a, 1) for a, b in given], ["left_id", "right_id", "match"], orient="row"
    )
    found = rp.evaluate(
        pl.DataFrame({"id": range(60), "cluster": clusters}),
        pl.DataFrame({"id": range(60), "entity": entities}),
        labels,
    )
    assert found.pairwise == by_listing(*(together(each, range(60)) - given for each in groups))


def test_between_two_tables_only_listed_pairs_match_and_only_pairs_across_are_true(groups):
    clusters, entities = (each.reshape(2, 30) for each in groups)
    called, true = (
        {(a, b) for a, b in product(range(30), repeat=2) if left[a] == right[b]}
        for left, right in (clusters, entities)
    )
    called = set(sorted(called)[::2])
    truth = pl.DataFrame(
        {
            "source_table": np.repeat(["left", "right"], 30),
            "id": [*range(30)] * 2,
            "entity": groups[1],
        }
    )
    matches = pl.DataFrame(sorted(called), ["left_id", "right_id"], orient="row")
    assert rp.evaluate(matches, truth).pairwise == by_listing(called, true)


def test_an_entity_of_five_billion_pairs_is_counted_and_not_listed():
    ids = np.arange(100_000)
    found = rp.evaluate(
        pl.DataFrame({"id": ids, "cluster": ids % 2}), pl.DataFrame({"id": ids, "entity": 1})
    )
    assert found.pairwise[:2] == pytest.approx((1, 49_999 / 99_999))
    assert found.mistakes["pairs"].to_list() == [50_000**2] * 2


def test_the_costliest_mistakes_come_first_with_a_record_of_each_part():
    clusters = frame(
        "id,cluster,name", "a,1,A", "b,1,B", "c,2,C", "d,2,D", "e,2,E", "f,2,F", "g,3,G"
    )
    truth = frame("id,entity", "a,p", "b,q", "c,r", "d,r", "e,r", "f,s", "g,r")
    columns = "mistake", "rank", "pairs", "id", "records", "cells"
    assert rp.evaluate(clusters, truth).mistakes.select(columns).rows() == [
        ("merge", 1, 3, "c", 3, "C"),
        ("merge", 1, 3, "f", 1, "F"),
        ("merge", 2, 1, "a", 1, "A"),
        ("merge", 2, 1, "b", 1, "B"),
        ("split", 1, 3, "c", 3, "C"),
        ("split", 1, 3, "g", 1, "G"),
    ]


TRUTH = frame("source_table,id,entity", "crm,1,x", "shop,1,y", "shop,2,x", "post,1,x", "post,2,")


@pytest.mark.parametrize(
    "result",
    [
        frame("source_table,id,cluster", "crm,1,7", "shop,1,7", "shop,2,7", "post,1,8", "post,2,8"),
        frame(
            "left_table,left_id,right_table,right_id,probability,match,cluster",
            "crm,1,shop,1,0.9,1,7",
            "shop,1,shop,2,0.9,1,7",
            "crm,1,post,1,0.1,0,0",
        ),
    ],
)
def test_ids_may_repeat_between_named_tables_and_a_cluster_matches_all_its_pairs(result):
    assert rp.evaluate(result, TRUTH).pairwise == pytest.approx([1 / 3] * 3)
    with pytest.raises(rp.InputError, match=r"the id '1'.*source_table"):
        rp.evaluate(result, TRUTH.drop("source_table"))


def test_the_ids_show_which_named_table_is_the_left_one_or_else_it_is_asked():
    truth = frame("source_table,id,entity", "shop,s1,x", "shop,s2,x", "crm,c1,x")
    assert rp.evaluate(frame("left_id,right_id", "c1,s1"), truth).pairwise[:2] == (1, 0.5)
    with pytest.raises(rp.InputError, match="Call the two `left` and `right`"):
        rp.evaluate(frame("left_id,right_id", "1,1"), TRUTH.head(3))


def test_a_compared_column_called_table_does_not_name_the_tables():
    matches = frame("left_id,right_id,probability,match,left_table,right_table", "a,b,1,1,oak,ash")
    truth = frame("source_table,id,entity", "left,a,x", "right,b,x")
    assert rp.evaluate(matches, truth).pairwise == (1, 1, 1)


@pytest.mark.parametrize(("ours", "theirs"), [("007", "7"), ("7", "007"), ("007", "7.0")])
def test_an_id_that_lost_its_zeros_is_found(ours, theirs):
    with pytest.warns(rp.RelpriorWarning, match="spreadsheet"):
        found = rp.evaluate(
            frame("id,cluster", f"{ours},1", "x,1"), frame("id,entity", f"{theirs},a", "x,a")
        )
    assert found.pairwise == (1, 1, 1)


@pytest.mark.filterwarnings("ignore::relprior.RelpriorWarning")
def test_an_id_is_not_taken_for_another_that_the_truth_also_has():
    truth = frame("id,entity", "007,a", "7,b", "x,a", "y,b")
    assert rp.evaluate(frame("left_id,right_id", "007,x"), truth).pairwise[:2] == (1, 0.5)


def test_a_truth_of_labels_counts_its_answered_pairs_and_a_bare_list_every_pair():
    clusters = frame("id,cluster", "a,1", "b,1", "c,1", "d,2", "e,3")
    labels = frame("left_id,right_id,match", "b,a,yes", "a,c,no", "c,d,yes", "d,e,no", "b,c,")
    found = rp.evaluate(clusters, labels)
    assert (found.pairwise, found.b_cubed) == ((0.5, 0.5, 0.5), None)
    assert found.mistakes["id"].to_list() == ["a", "c", "c", "d"]
    assert "do not speak for the whole result" in found.summary()
    listed = labels.filter(match="yes").drop("match")
    assert rp.evaluate(clusters, listed).pairwise[:2] == (1 / 3, 0.5)


def test_no_matches_have_no_precision_and_a_recall_of_0():
    found = rp.evaluate(frame("left_id,right_id,match"), frame("id,entity", "a,1", "b,1"))
    assert found.pairwise == pytest.approx((np.nan, 0, 0), nan_ok=True)


def test_pandas_frames_give_pandas_frames():
    clusters = pd.DataFrame({"no": [1, 2], "cluster": [1, 1], "cluster_size": 2, "id": ["p", "q"]})
    found = rp.evaluate(clusters, pd.DataFrame({"id": [1, 2], "entity": [1, 2]}))
    assert found.mistakes.loc[:, "cells"].tolist() == ["p", "q"]


@pytest.mark.parametrize(
    ("result", "truth", "message"),
    [
        (("id,name", "a,x"), ("id,entity", "a,1"), "neither clusters"),
        (("id,cluster", "a,1"), ("id,group", "a,1"), "needs id and entity"),
        (("id,cluster", "a,1"), ("id,entity", "z,1"), "nothing of any record.*'a'"),
        (("id,cluster", "a,1"), ("left_id,right_id,match", "y,z,1"), "nothing of any record"),
        (("id,cluster", "a,1"), ("id,entity", "a,1", "a,2"), "row 2.*a second entity"),
        (("id,cluster", "a,1", "a,2"), ("id,entity", "a,1"), "row 2.*repeats the id 'a'"),
        (("id,cluster,cluster_format", "a,1,3"), ("id,entity", "a,1"), "cluster format 3"),
        (("id,cluster", "a,1", "b,"), ("id,entity", "a,1"), "row 2, column 'cluster' is empty"),
    ],
)
def test_bad_input_is_named(result, truth, message):
    with pytest.raises(rp.InputError, match=message):
        rp.evaluate(frame(*result), frame(*truth))


def test_a_master_list_is_not_taken_for_clusters():
    people = frame("id,name,town", "a,Ann Lee,Hull", "b,Ann Lee,Hull", "c,Bo Kay,York")
    master = rp.RecordMatcher().resolve({"people": people}).master()
    with pytest.raises(rp.InputError, match=r"is a master list.*--clusters"):
        rp.evaluate(master)


def test_clusters_may_have_a_column_that_ends_in_from():
    clusters = frame("cluster,cluster_size,id,valid_from", "1,2,a,May", "1,2,b,June")
    assert rp.evaluate(clusters, frame("id,entity", "a,1", "b,1")).pairwise.f1 == 1
