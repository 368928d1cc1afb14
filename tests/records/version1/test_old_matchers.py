"""Matchers that the first release saved or pickled."""

import pickle
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import relprior as rp
from relprior.cli import main
from relprior.storage.model_file import read_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
FILE = FIXTURES / "matcher-1.safetensors"
SIDES = [FIXTURES / f"matcher-1-{side}.csv" for side in ("left", "right")]


def test_a_file_still_decides_as_it_did():
    expected = pl.read_csv(FIXTURES / "matcher-1-pairs.csv")
    left, right = (pl.read_csv(side, infer_schema=False) for side in SIDES)
    result = rp.load(FILE).predict(left, right, expected)
    assert expected["probability"].is_between(0.01, 0.99).any()
    assert list(result["probability"]) == pytest.approx(list(expected["probability"]), abs=1e-4)


def test_the_command_reports_with_a_file_and_saves_it_unchanged(tmp_path):
    page, again = tmp_path / "page.html", tmp_path / "again"
    options = "--model", FILE, "--report", page, "--save", again
    assert main(["link", *map(str, (*SIDES, *options))]) == 0
    assert "What each field weighs" in page.read_text(encoding="utf-8")
    assert again.read_bytes() == FILE.read_bytes()


@pytest.mark.parametrize("route", ["as it is", "pickled again", "saved"])
def test_a_pickle_gives_the_same_probabilities_clusters_and_evidence(pickled, route, tmp_path):
    matcher, table, expected = pickled
    if route == "pickled again":
        matcher = pickle.loads(pickle.dumps(matcher))
    if route == "saved":
        matcher.save(tmp_path / "matcher")
        assert read_model(tmp_path / "matcher").version == 1
        matcher = rp.load(tmp_path / "matcher")
    assert repr(matcher) == "RecordMatcher(ignore=['town'])"
    found = matcher.link(table, details=True).select(expected.columns)
    assert_frame_equal(found, expected, check_dtypes=False, abs_tol=1.1e-3)
    assert list(found["probability"]) == pytest.approx(list(expected["probability"]), abs=1e-5)


def test_an_old_matcher_that_is_fitted_again_is_saved_in_the_new_format(pickled, tmp_path):
    matcher, table, _ = pickled
    matcher.fit(table).save(tmp_path / "matcher")
    assert read_model(tmp_path / "matcher").version == 2
    assert "town" not in matcher.fields_
