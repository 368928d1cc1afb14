"""`RecordMatcher.match`, its progress and its result."""

from itertools import groupby
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main
from relprior.records import model

EXAMPLES = Path(__file__).parents[2] / "examples"
LEFT, RIGHT, LABELS, MEMBERS = (
    pd.read_csv(EXAMPLES / f"{name}.csv", dtype=str, keep_default_na=False)
    for name in ("customers", "accounts", "labels", "members")
)


def test_match_gives_what_fit_and_link_give_with_one_search(monkeypatch):
    expected = rp.RecordMatcher().fit(LEFT, RIGHT, LABELS).link(LEFT, RIGHT, labels=LABELS)
    searches, search = [], model.search
    monkeypatch.setattr(model, "search", lambda *a, **k: searches.append(1) or search(*a, **k))
    linkage = rp.RecordMatcher().match(LEFT, RIGHT, labels=LABELS)
    assert len(searches) == 1
    assert 0 < expected.match.sum() < len(expected)
    pd.testing.assert_frame_equal(linkage.pairs(), expected)
    pd.testing.assert_frame_equal(linkage.matches(), expected[expected.match])
    assert linkage.summary().startswith(f"{expected.match.sum()} matches in ")


def test_without_fit_a_matcher_learns_nothing_and_must_have_been_fitted():
    matcher = rp.RecordMatcher()
    with pytest.raises(rp.InputError, match="not fitted"):
        matcher.match(LEFT, RIGHT, fit=False)
    matcher.fit(LEFT, RIGHT).match(LEFT, RIGHT, labels=LABELS, fit=False)
    assert "No labels were given" in matcher.summary()


def test_progress_takes_each_stage_from_0_to_1_and_remarks_on_the_number_of_pairs():
    calls = []
    linkage = rp.RecordMatcher().match(LEFT, RIGHT, progress=lambda *call: calls.append(call))
    stages = groupby((call for call in calls if call[1] is not None), key=lambda call: call[0])
    shares = {stage: [done for _, done in group] for stage, group in stages}
    assert list(shares) == ["Finding candidates", "Learning", "Finding entities", "Scoring"]
    assert all(s == sorted(s) and (s[0], s[-1]) == (0, 1) for s in shares.values())
    assert (f"{len(linkage.pairs()):,} pairs to score.", None) in calls


def test_progress_that_is_no_function_is_refused():
    with pytest.raises(rp.InputError, match=r"progress must be a function.*True"):
        rp.RecordMatcher().fit(LEFT, RIGHT, progress=True)


def test_the_clusters_and_the_review_page_are_those_of_the_command(tmp_path):
    file, page = tmp_path / "clusters.csv", tmp_path / "page.html"
    options = "--clusters", file, "--report", page
    assert main(["link", *map(str, (EXAMPLES / "members.csv", *options))]) == 0
    linkage = rp.RecordMatcher().match(MEMBERS)
    assert linkage.clusters.cluster_size.max() > 1
    written = pd.read_csv(file, dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(linkage.clusters.astype(str), written.iloc[:, :-3])
    linkage.save_report(tmp_path / "own.html")
    own = (tmp_path / "own.html").read_text(encoding="utf-8")
    assert own.count("<tr") == page.read_text(encoding="utf-8").count("<tr") > 0


def test_clusters_keep_the_kind_of_frame_and_the_types_of_its_columns():
    table = pl.DataFrame({"id": [7, 8, 9], "name": ["ann lee", "ann lee", "bo"], "cluster": 0.5})
    labels = pl.DataFrame({"left_id": [7], "right_id": [8], "match": [1]})
    clusters = rp.RecordMatcher(ignore="cluster").match(table, labels=labels).clusters
    assert clusters.rows() == [
        (7, 1, 2, "ann lee", 0.5),
        (8, 1, 2, "ann lee", 0.5),
        (9, 2, 1, "bo", 0.5),
    ]


def test_two_tables_have_no_clusters():
    with pytest.raises(rp.InputError, match="given two tables"):
        _ = rp.RecordMatcher().match(LEFT, RIGHT).clusters
