import re

import numpy as np
import polars as pl
import pytest

import relprior as rp

FIT = "fit", "faces.csv", "--target", "same", "--epochs", 10, "-o", "model"
SIDES = "--groups", "a_person,b_person"


@pytest.fixture
def faces(run):
    rng = np.random.default_rng(0)
    centres, shown = rng.normal(size=(20, 8)), rng.integers(20, size=(400, 2))
    shown[::2, 1] = shown[::2, 0]
    X = (centres[shown] + rng.normal(0, 0.3, (400, 2, 8))).reshape(400, 16)
    frame = pl.DataFrame(X, [f"{side}_{i}" for side in "ab" for i in range(8)]).with_columns(
        a_person=pl.Series([f"Person {each}" for each in shown[:, 0]]),
        b_person=pl.Series([f"PERSON  {each}" for each in shown[:, 1]]),
        same=np.where(shown[:, 0] == shown[:, 1], "yes", "no"),
    )
    frame.write_csv("faces.csv")
    return frame


@pytest.mark.parametrize("groups", ["a_person,b_person", "*_person"])
def test_the_groups_are_no_inputs_and_accuracy_is_on_unseen_ones(run, faces, groups):
    printed = run(*FIT, "--groups", groups, "--left", "a_*", "--right", "b_*").out
    assert "Found 20 groups in 'a_person', 'b_person'" in printed
    assert float(re.search(r"([\d.]+)%, or \d+ of \d+ rows of unseen groups", printed)[1]) > 90
    assert list(rp.load("model").feature_names_in_) == faces.columns[:16]


@pytest.mark.parametrize("options", [SIDES, ("--groups", "a_person", "--ignore", "b_person")])
def test_no_judged_row_shows_a_group_of_training(run, faces, monkeypatch, options):
    fits, judged = [], []
    fit, predict = rp.RelationalClassifier.fit, rp.RelationalClassifier.predict

    def people(X):
        cells = faces.filter(pl.col("a_0").is_in(X["a_0"].implode())).select(options[1].split(","))
        return {cell.split()[1] for cell in cells.to_numpy().flat}

    def noted_fit(self, X, y, groups):
        fits.append((people(X), len(np.unique(groups))))
        return fit(self, X, y, groups)

    def noted_predict(self, X):
        judged.append(people(X))
        return predict(self, X)

    monkeypatch.setattr(rp.RelationalClassifier, "fit", noted_fit)
    monkeypatch.setattr(rp.RelationalClassifier, "predict", noted_predict)
    run(*FIT, *options)
    *partial, (everyone, all_told) = fits
    assert len(partial) > 1
    for (taught, told), unseen in zip(partial, judged, strict=True):
        assert unseen
        assert not unseen & taught
        assert len(taught) == told < len(everyone) == all_told == 20


def test_groups_that_cannot_be_parted_leave_the_accuracy_unmeasured(run, faces):
    faces.with_columns(b_person=pl.lit("the probe")).write_csv("faces.csv")
    assert "not measured, as too few groups" in run(*FIT, *SIDES).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--groups", "a_person,b_person,a_0"), "names 3 columns"),
        (("--groups", "same"), "is the target"),
        (("--groups", "a_persons"), "Is 'a_person' the one?"),
        ((*SIDES, "--ignore", "b_7"), "leave out --epochs and --groups"),
        ((*SIDES, "--items", "a_0,b_0"), "--items for another kind"),
        ((*SIDES, "--sequence", "all"), "Leave out --epochs and --groups"),
    ],
)
def test_options_that_do_not_go_with_groups_are_refused(run, faces, options, message):
    assert message in run(*FIT, *options, status=2).err


@pytest.mark.parametrize(
    ("cell", "message"), [("", "line 2.* is empty"), ("Ann", "finds 1 group in 'a_person'")]
)
def test_a_blank_group_and_too_few_are_refused(run, faces, cell, message):
    faces.with_columns(a_person=pl.lit(cell)).write_csv("faces.csv")
    assert re.search(message, run(*FIT, "--groups", "a_person", status=2).err)
