"""Verdicts where a row lies on a threshold, or within the rounding of floats of one."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
import torch
from torch import nn

import relprior as rp
from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear, Spread
from relprior.models.table.units import Answer, Flags
from relprior.models.table.wires import _units
from relprior.proof.claim import class_index
from relprior.proof.domain import Domain, numeric_encoder
from relprior.proof.rows import prover
from relprior.proof.rows.branching import Branching
from relprior.proof.rows.row_wires import RowWires


def module(*weights):
    width, features = np.shape(weights[0])
    model = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, 1)).double()
    model.load_state_dict(dict(zip(model.state_dict(), map(torch.tensor, weights), strict=True)))
    return model


def test_two_thresholds_a_hair_either_side_of_a_value_keep_that_value(monkeypatch):
    monkeypatch.setattr(prover, "RANDOM_ROWS", 1)
    wrong_at_37 = module([[1.0], [-1.0]], [-37.0, 37.0], [[1.0, 1.0]], [-0.5])
    rule = "36.999999999999 < x0 < 37.000000000001 or x0 > 40"
    assert rp.verify(wrong_at_37, when=rule, then=1, domain={"x0": (0, 1000)}).row == {"x0": 37}


@pytest.mark.parametrize("step", [1, None])
def test_equal_values_do_not_differ_by_a_tiny_tolerance(step):
    differs = module([[1.0, -1.0], [-1.0, 1.0]], [0.0, 0.0], [[1.0, 1.0]], [-1e-12])
    domain = dict.fromkeys(["x0", "x1"], (10**6, 10**6 + 5, step))
    verdict = rp.verify(differs, when="abs(x0 - x1) >= 1e-9", then=1, domain=domain, timeout=2)
    assert verdict.status == "proved" or (step is None and verdict.status == "unknown")


@pytest.mark.parametrize(
    ("group", "row"),
    [
        (Flags(Spread((0, 1, 2)), (0.3,)), [0.1, 0.2, 0.4]),
        (Answer(Condition(Spread((0, 1, 2)), "<=", 0.3)), [0.1, 0.2, 0.4]),
        (Answer(Condition(Linear((0,), (1,)), "==", 1 / 3)), ["1/3", 0, 0]),
        (Answer(Condition(Linear((0,), (1,)), ">", 1)), [9 * 10**14 + 4, 9 * 10**14, 0]),
    ],
)
def test_a_unit_s_wire_can_say_what_the_model_says(group, row):
    row = [Fraction(str(value)) for value in row]
    given = {
        i: (value - 1, value + 1, Fraction(1, value.denominator)) for i, value in enumerate(row)
    }
    wires = RowWires(Domain.untrained(numeric_encoder("abc"), given))
    for i, value in enumerate(row):
        wires.circuit.require(wires.compared(wires.value(i) - value, "=="))
    truth = _units(wires, group)[0].value
    wires.circuit.require(truth if group(np.array(row, float)[:, None])[0, 0] else 1 - truth)
    assert any(Branching(wires.circuit, prover.Deadline(10)).suspects())


def test_a_class_is_found_however_its_number_is_spelled():
    assert class_index([0.0, 1.0], "1") == class_index([0, 1], "1.0") == 1
    assert class_index(["0.0", "1.0"], "1") == class_index(["1.0", "1"], "1") == 1
    with pytest.raises(rp.InputError, match="one of the model's classes"):
        class_index(["1.0", "01"], "1")


def test_a_rule_on_a_column_that_the_model_left_out_needs_its_domain():
    rng = np.random.default_rng(0)
    a, b = rng.integers(5, size=(2, 200))
    X = pl.DataFrame({"a": a, "b": b, "shop": pl.Series([None] * 200, dtype=pl.String)})
    model, rule = rp.TableClassifier(random_state=0).fit(X, a != b), "a != b or shop == 'north'"
    with pytest.raises(rp.InputError, match="left out 'shop'"):
        rp.verify(model, when=rule, then=True)
    assert rp.verify(model, when=rule, then=True, domain={"shop": ["north"]}).status == "refuted"
