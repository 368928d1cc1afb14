"""Rules about the models that users fit, in their own terms."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from torch import nn

import relprior as rp

INVOICES = pl.read_csv(Path(__file__).parents[2] / "examples/invoices.csv")
RULE = "paid != quoted or delivered > promised or billing_country != shipping_country"


@pytest.fixture(scope="module")
def invoices():
    return rp.TableClassifier(random_state=0).fit(INVOICES.drop("status"), INVOICES["status"])


def module(*layers):
    linear = [nn.Linear(len(weight[0]), len(weight)) for weight, _ in layers]
    for layer, (weight, bias) in zip(linear, layers, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return nn.Sequential(*[part for layer in linear for part in (layer, nn.ReLU())][:-1])


def test_the_example_table_s_rule_is_proved_also_from_its_file(invoices, tmp_path):
    invoices.save(tmp_path / "model.safetensors")
    for model in (invoices, tmp_path / "model.safetensors"):
        verdict = rp.verify(model, when=RULE, then="flagged", exactly=True)
        assert (verdict.status, verdict.row) == ("proved", None)
        assert RULE in str(verdict)
        assert "paid: from 22.3 to 897.44 in steps of 0.01" in str(verdict)
        assert "billing_country" in verdict.domain


def test_a_counterexample_is_a_row_that_predict_gets_wrong(invoices):
    row = rp.verify(invoices, when="paid - quoted == 17.31 and quantity == 3", then="ok").row
    assert (round(row["paid"] - row["quoted"], 2), row["quantity"]) == (17.31, 3)
    assert isinstance(row["delivered"], datetime.date)
    assert invoices.predict(pl.DataFrame([row])) == ["flagged"]


def test_a_proof_covers_two_countries_that_training_never_showed(invoices):
    same = "billing_country == 'Atlantis' and shipping_country == 'Atlantis'"
    other = "billing_country == 'Atlantis' and shipping_country == 'Lemuria'"
    assert rp.verify(invoices, when=other, then="flagged").status == "proved"
    assert (
        rp.verify(invoices, when=same, then="flagged").row["billing_country"].lower() == "atlantis"
    )


@pytest.mark.parametrize(
    "rule", ["paid > quoted and paid < quoted", "paid > 1000", "blank(paid)", "paid == 30.001"]
)
def test_a_rule_that_no_row_can_meet_is_bad_input(invoices, rule):
    with pytest.raises(rp.InputError, match="No row can meet"):
        rp.verify(invoices, when=rule, then="flagged")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a rule"),
        ({"when": RULE}, "both when and then"),
        ({"domain": {"paid": (0, 1)}}, "both when and then"),
        ({"when": RULE, "then": "Flag"}, "'flagged', 'ok'"),
        ({"when": len, "then": "ok"}, "when must be a rule"),
        ({"when": RULE, "then": "ok", "exactly": "no"}, "True or False"),
    ],
)
def test_bad_arguments_are_named(invoices, arguments, message):
    with pytest.raises(rp.InputError, match=message):
        rp.verify(invoices, **arguments)


def test_on_the_reals_only_a_rule_with_a_gap_is_true():
    differ = module(([[1.0, -1.0], [-1.0, 1.0]], [0.0, 0.0]), ([[200.0, 200.0]], [-1.0]))
    reals = {"then": 1, "domain": {"x0": (0.0, 10.0), "x1": (0.0, 10.0)}}
    assert rp.verify(differ, when="abs(x0 - x1) >= 0.01", **reals).status == "proved"
    row = rp.verify(differ, when="x0 != x1", **reals).row
    assert 0 < abs(row["x0"] - row["x1"]) <= 0.005


def test_a_table_model_s_order_is_proved_on_the_reals():
    X = np.random.default_rng(0).normal(size=(300, 3))
    X[::10, 0] = X[::10, 1]
    model = rp.TableClassifier(random_state=0).fit(X, X[:, 0] > X[:, 1])
    assert rp.verify(model, when="x0 > x1", then=True, exactly=True).status == "proved"
    row = rp.verify(model, when="x0 >= x1", then=True).row
    assert row["x0"] == row["x1"]


def test_one_hot_inputs_are_not_refuted_by_a_row_that_cannot_exist():
    first, second = np.random.default_rng(0).integers(4, size=(2, 300))
    X = np.hstack([np.eye(4)[first], np.eye(4)[second]])
    model = rp.RelationalClassifier(random_state=0).fit(X, first == second)
    same = " and ".join(f"x{i} == x{i + 4}" for i in range(4))
    verdict = rp.verify(model, when=same, then=True, exactly=True)
    assert verdict.status == "proved"
    assert "exactly one 1" in verdict.domain


def test_a_weekday_is_proved_for_every_date():
    days = np.datetime64("2023-01-01") + np.random.default_rng(0).integers(0, 700, 400)
    model = rp.TableClassifier(random_state=0).fit(pl.DataFrame({"day": days}), np.is_busday(days))
    weekend = "day in ['2024-03-02', '2024-03-03', '2023-07-08']"
    assert rp.verify(model, when=weekend, then=False).status == "proved"
    row = rp.verify(model, when="day >= '2024-03-02' and day <= '2024-03-04'", then=False).row
    assert row == {"day": datetime.date(2024, 3, 4)}


def test_a_model_that_may_overflow_is_not_proved():
    huge = module(([[1e30]], [0.0]), ([[1e30]], [1.0]))
    assert rp.verify(huge, when="x0 >= 0", then=1).status == "unknown"
