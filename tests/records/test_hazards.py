"""Tables in which nearly nothing matches, drawn afresh from those that the constants have met."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.errors import RelpriorWarning
from relprior.records import model
from relprior.records.labels import Labels


@pytest.fixture(scope="module")
def cases():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "records")
        from hazards import hazards

        return {case.name: case for case in hazards(seed=1)}


def clusters_of(table):
    return rp.RecordMatcher().match(table).clusters["cluster"].to_numpy()


@pytest.mark.parametrize("name", ["birthdays-copied", "streets-copied", "lettered-flats", "shirts"])
def test_different_things_stay_apart_and_copies_do_not(cases, name):
    found, true = clusters_of(cases[name].tables[0]), cases[name].entities
    assert len(set(found)) == len(set(true)) == len(set(zip(found, true, strict=True)))


def test_a_list_of_names_does_not_collapse_by_given_name(cases):
    table = cases["names"].tables[0]
    assert len(set(clusters_of(table))) >= len(table) - 1  # One surname has Christine and Kristine.


def test_records_of_a_given_name_alone_are_not_one_person(cases):
    table = cases["thin-records"].tables[0]
    assert len(set(clusters_of(table))) >= len(table) - 2  # Two may share a name that is rare.


def test_a_namesake_born_on_the_same_day_a_century_before_is_another_person(people):
    table = people[0].select("first_name", "last_name", "born")
    elders = table[:20].with_columns(pl.col("born").str.replace("^19|^20", "18"))
    found = clusters_of(pl.concat([table, table[50:80], elders]))
    assert (found[50:80] == found[len(table) : -20]).all()
    assert not set(found[-20:]) & set(found[:-20])


def test_places_alone_match_through_metres_of_noise():
    rng = np.random.default_rng(0)
    spots = np.array([48, 11]) + rng.random((100, 2)) / 10
    left, right = (
        pl.DataFrame((spots + rng.normal(0, 2e-5, spots.shape)).round(6), ["lat", "lon"])
        for _ in range(2)
    )
    found = rp.RecordMatcher().match(left, right).matches()
    assert len(found) >= 95
    assert (found["left_id"] == found["right_id"]).all()


def test_labels_that_overturn_nearly_every_duplicate_get_a_warning():
    labels = Labels(np.arange(60).reshape(30, 2), np.zeros(30, bool))
    model._warn_of_upset(100, 70, labels)
    with pytest.warns(RelpriorWarning, match="show 100 duplicates, and the labels leave 0"):
        model._warn_of_upset(100, 0, labels)
