"""Wrong labels do little harm, and are listed."""

import runpy
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import in_conflict

PEOPLE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/records/people.py"))
TABLE, PERSON = PEOPLE["one_table"](120, Random(1))
TABLE = TABLE.select("id", "first_name", "last_name", "born", "city")
overruling = pytest.mark.filterwarnings("ignore:The clusters do not follow")


def labels_of(*rows):
    rows = [(str(a), str(b), bool(match)) for a, b, match in rows]
    return pl.DataFrame(rows, ["left_id", "right_id", "match"], orient="row")


def together(linkage):
    groups = linkage.clusters.group_by("cluster").agg(pl.col("id").cast(int).sort())["id"]
    return {pair for group in groups.to_list() for pair in combinations(group, 2)}


def f1(linkage):
    true = {(a, b) for a, b in combinations(range(len(PERSON)), 2) if PERSON[a] == PERSON[b]}
    found = together(linkage)
    return 200 * len(found & true) / (len(found) + len(true))


def answers(linkage, count, wrong):
    pairs = linkage.pairs().sample(count, seed=0, shuffle=True)[:, :2].cast(int).rows()
    return labels_of(
        *((a, b, (PERSON[a] == PERSON[b]) != (k < wrong)) for k, (a, b) in enumerate(pairs))
    )


@pytest.fixture(scope="module")
def unlabelled():
    return rp.RecordMatcher().match(TABLE)


@pytest.fixture(scope="module")
def groups(unlabelled):
    """The ids of two clusters, of five records or more."""
    large = unlabelled.clusters.filter(pl.col("cluster_size") >= 5)
    return large.group_by("cluster", maintain_order=True).agg("id")["id"].to_list()[:2]


@overruling
@pytest.mark.parametrize("share", [0.4, 0.5, 0.7, 0.9])
def test_one_wrong_yes_costs_under_a_point(unlabelled, share):
    pairs = unlabelled.pairs()[:, :2].cast(int).rows()
    a, b = next((a, b) for a, b in pairs[int(share * len(pairs)) :] if PERSON[a] != PERSON[b])
    assert f1(rp.RecordMatcher().match(TABLE, labels=labels_of((a, b, 1)))) > f1(unlabelled) - 1


@overruling
def test_one_wrong_label_in_twenty_costs_under_three_points(unlabelled):
    right, wrong = (
        f1(rp.RecordMatcher().match(TABLE, labels=answers(unlabelled, 100, n))) for n in (0, 5)
    )
    assert wrong > right - 3 > 90


def test_an_absurd_yes_is_listed_and_joins_two_clusters_only_with_a_second(unlabelled, groups):
    first, second, *_ = ((a, b, 1) for a, b in zip(*groups, strict=False))
    with pytest.warns(rp.RelpriorWarning, match="do not follow 1 label of yes"):
        linkage = rp.RecordMatcher().match(TABLE, labels=labels_of(first))
    assert together(linkage) == together(unlabelled)
    assert linkage.contradictions().drop("probability").rows() == [(*first, "tables")]
    assert linkage.summary().endswith("contradict 1 label.")
    joined = rp.RecordMatcher().fit(TABLE).match(TABLE, labels=labels_of(first, second), fit=False)
    assert len(together(joined) - together(unlabelled)) == len(groups[0]) * len(groups[1])


def test_the_command_lists_a_no_and_the_chain_of_yes_that_it_breaks(groups, tmp_path, capsys):
    a, b, c, *_ = groups[0]
    table, labels, clusters = (tmp_path / f"{name}.csv" for name in ("table", "labels", "clusters"))
    TABLE.write_csv(table)
    labels_of((a, b, 1), (b, c, 1), (a, c, 0), (*groups[1][:2], 1)).write_csv(labels)
    assert main(["link", str(table), "--labels", str(labels), "--clusters", str(clusters)]) == 0
    printed = capsys.readouterr().err
    assert printed.count(" is labelled ") == 3
    assert f"'{a}' with '{b}' is labelled yes, but a chain of yes" in printed
    assert f"'{a}' with '{c}' is labelled no" in printed
    cluster = pl.read_csv(clusters)["cluster"]
    assert cluster[int(a)] != cluster[int(c)]


def test_two_pandas_tables_have_their_contradictions_too(people):
    left, right = (pd.DataFrame(table.to_dict(as_series=False)) for table in people)
    a, b = sorted(set(left.id) & set(right.id))[:2]
    labels = labels_of((a, a, 1), (a, b, 1))
    listed = rp.RecordMatcher().match(left, right, labels=labels).contradictions()
    assert listed.drop(columns="probability").to_numpy().tolist() == [[a, b, True, "tables"]]


def test_only_the_shortest_chain_is_in_conflict_with_a_no():
    pairs = np.array([[0, 1], [1, 2], [0, 2], [0, 3], [3, 4], [4, 2], [4, 5]])
    match = np.array([1, 1, 0, 1, 1, 1, 0], bool)
    assert np.flatnonzero(in_conflict(Labels(pairs, match), np.arange(6))).tolist() == [0, 1, 2]


@overruling
@pytest.mark.filterwarnings("ignore:.*have little in common")
@pytest.mark.parametrize("seed", range(3))
def test_no_cluster_holds_a_pair_labelled_no_whatever_the_other_labels(unlabelled, seed):
    rng, pairs = Random(seed), sorted(together(unlabelled))
    rows = [(a, b, rng.random() < 0.7) for a, b in rng.sample(pairs, 150)]
    matcher = rp.RecordMatcher().fit(TABLE)
    for fit in (False, True):
        found = together(matcher.match(TABLE, labels=labels_of(*rows), fit=fit))
        assert found
        assert not found & {(a, b) for a, b, match in rows if not match}


@overruling
def test_shuffling_the_rows_changes_no_cluster(unlabelled):
    shuffled = TABLE.sample(fraction=1, shuffle=True, seed=0)
    assert together(rp.RecordMatcher().match(shuffled)) == together(unlabelled)
    labels = answers(unlabelled, 60, 6)
    assert together(rp.RecordMatcher().match(shuffled, labels=labels.reverse())) == together(
        rp.RecordMatcher().match(TABLE, labels=labels)
    )


def test_a_large_cluster_gets_a_warning_only_if_its_records_have_little_in_common():
    with pytest.warns(rp.RelpriorWarning, match="unlikely to be one thing"):
        rp.RecordMatcher(threshold=1e-9).match(TABLE)
    copies = pl.concat([TABLE, *[TABLE[:1]] * 60]).drop("id")
    assert rp.RecordMatcher().match(copies).clusters["cluster_size"].max() > 60
