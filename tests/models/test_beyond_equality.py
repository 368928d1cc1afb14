import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors import safe_open

import relprior as rp
from relprior.prior.methods import METHODS
from relprior.storage.model_file import read_model, write_model

FIXTURE = Path(__file__).parents[1] / "fixtures/classifier-2.safetensors"


def weighings(rng, rows):
    """Three weights, taken twice. The label: did each agree to within 0.5?"""
    first, error = rng.normal(500, 100, (rows, 3)), rng.uniform(-0.5, 0.5, (rows, 3))
    good = rng.random(rows) < 0.5
    error[~good, rng.integers(3, size=rows)[~good]] = misses(rng, rows)[~good]
    return np.hstack([first, first + error]), good


def deliveries(rng, rows):
    """Two days, and a deadline for each. The label: was each before it? Many are on the day."""
    day, slack = rng.integers(19_000, 20_000, (rows, 2)), rng.integers(-2, 7, (rows, 2))
    return np.hstack([day, day + slack]), (slack > 0).all(axis=1)


def invoices(rng, rows):
    """A price up to 10,000, a fee up to 10, and a total. The label: is the total right?"""
    price, fee = rng.uniform(0, 10_000, rows).round(2), rng.uniform(0, 10, rows).round(2)
    good = rng.random(rows) < 0.5
    return np.c_[price, fee, (price + fee + ~good * misses(rng, rows)).round(2)], good


def misses(rng, rows):
    return rng.choice([-1, 1], rows) * rng.uniform(0.5, 4, rows)


TOTAL = rp.linear([1, 1, -1])
ON_TIME = rp.order([0, 1], [2, 3], 4)
TASKS = [
    (weighings, rp.compare([0, 1, 2], [3, 4, 5], 6, tolerance=0.5)),
    (deliveries, ON_TIME),
    (invoices, TOTAL),
]


def split(task):
    rng = np.random.default_rng(0)
    return *task(rng, 60), *task(rng, 1000)


def fitted(relation, X, y, **options):
    return rp.RelationalClassifier(relation, random_state=0, **options).fit(X, y)


def version(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["relprior"])["format_version"]


@pytest.mark.parametrize(("task", "relation"), TASKS)
def test_from_sixty_rows_the_prior_beats_a_standard_network(task, relation):
    X, y, X_test, y_test = split(task)
    classifier = fitted(relation, X, y)
    assert classifier.score(X_test, y_test) > 0.95
    assert fitted(relation, X, y, method="standard").score(X_test, y_test) < 0.8
    assert (classifier.positive_, classifier.relation_) == (True, relation)
    assert classifier.summary().splitlines()[1].startswith("0 of the comparison units'")


def test_float32_rounding_is_not_taken_for_a_near_miss():
    X, y, X_test, y_test = split(invoices)
    classifier = fitted(TOTAL, X.astype(np.float32), y)
    assert classifier.score(X_test.astype(np.float32), y_test) > 0.99


def test_a_change_of_units_and_origin_changes_no_prediction():
    X, y, X_test, _ = split(invoices)
    scale, shift = np.array([1e-3, 100, 1]), np.array([5, -1e4, 1e6])
    moved = rp.linear([1e3, 0.01, -1], offset=-5e3 + 100 + 1e6)
    expected = fitted(TOTAL, X, y, strength=30).predict(X_test)
    found = fitted(moved, X * scale + shift, y, strength=30).predict(X_test * scale + shift)
    assert found.tolist() == expected.tolist()


def test_an_order_beside_items_gets_a_match_unit_of_its_own():
    rng = np.random.default_rng(0)
    X = 1000 * rng.integers(3, size=(600, 3))
    y = (X[:, 0] == X[:, 1]) ^ (X[:, 1] < X[:, 2])
    classifier = fitted(rp.slots(3, 1) + rp.order([1], [2], 3), X[:100], y[:100], strength=30)
    assert classifier.score(X[100:] + 7000, y[100:]) == 1


@pytest.mark.parametrize("method", METHODS)
def test_each_method_is_the_same_on_both_trainers_in_a_file_in_torch_and_in_onnx(method, tmp_path):
    X, y, X_test, _ = split(deliveries)
    relation = ON_TIME + rp.linear([1, -1, -1, 1], 1, tolerance=3) + rp.compare([0], [2], 4)
    options = {"method": method, "strength": 0.1, "epochs": 3, "optimizer": "sgd"}
    with pytest.warns(rp.RelpriorWarning, match="holds on no training row"):
        ours, other = (fitted(relation, X, y, backend=b, **options) for b in ("engine", "torch"))
    expected = ours.predict_proba(X_test)
    assert expected[:, 0].std() > 0.001
    np.testing.assert_allclose(other.predict_proba(X_test), expected, atol=2e-3)

    ours.save(tmp_path / "model")
    loaded = rp.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X_test), expected)
    assert (loaded.relation_, loaded.get_params()) == (relation, ours.get_params())

    in_torch = ours.to_torch()(torch.tensor(X_test)).softmax(1).detach()
    np.testing.assert_allclose(in_torch, expected, atol=1e-3)

    ours.save_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    dtype = np.float64 if "double" in session.get_inputs()[0].type else np.float32
    (in_onnx,) = session.run(["probabilities"], {"features": X_test.astype(dtype)})
    np.testing.assert_allclose(in_onnx, expected, atol=1e-3)


def test_onnx_keeps_the_small_misses_of_large_totals(tmp_path):
    X, y, X_test, y_test = split(invoices)
    large = np.array([1e9, 0, 1e9])
    fitted(TOTAL, X + large, y, strength=30).save_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (logits,) = session.run(["logits"], {"features": X_test + large})
    assert np.mean(logits.argmax(axis=1) == y_test) > 0.99


def test_only_a_file_that_needs_format_2_has_it(tmp_path):
    for relation, expected in [(rp.equality(1), 1), (rp.order([0], [1], 2), 2)]:
        fitted(relation, [[0, 0], [0, 1]], [0, 1], epochs=1).save(tmp_path / "model")
        assert version(tmp_path / "model") == expected


def test_a_classifier_of_format_2_opens_whole():
    loaded = rp.load(FIXTURE)
    assert version(FIXTURE) == 2
    assert loaded.relation_ == TOTAL + rp.order([1], [0], 3)
    rows = [[900, 5, 905], [900, 5, 907], [2, 5, 7]]
    assert loaded.predict(rows).tolist() == ["right", "wrong", "wrong"]


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "more"},
        {"kind": "equal"},
        {"positions": [0, 1, 3]},
        {"weights": [1]},
        {"margin": -1},
    ],
)
def test_a_file_with_a_senseless_comparison_is_refused(change, tmp_path):
    model = read_model(FIXTURE)
    model.description["scaled_relation"]["forms"][0] |= change
    write_model(tmp_path / "model", model)
    with pytest.raises(rp.InputError, match="is damaged"):
        rp.load(tmp_path / "model")


def test_proofs_and_lessons_refuse_rather_than_read_it_as_equality():
    before, X = rp.order([0], [1], 2), [[0, 0], [0, 1]]
    plain, ordered, fused = (
        fitted(relation, X, [0, 1], method=method, epochs=1)
        for relation, method in [(None, "tied"), (before, "tied"), (before, "mid-fusion")]
    )
    for call in [
        lambda: rp.verify(ordered),
        lambda: rp.verify(ordered.to_torch()),
        lambda: rp.verify(FIXTURE),
        lambda: rp.verify(plain, before),
        lambda: rp.verify(fused, rp.equality(1)),
        lambda: rp.verify(fused.to_torch(), rp.equality(1)),
        lambda: rp.teach(ordered),
        lambda: rp.teach(plain, before),
    ]:
        with pytest.raises(rp.InputError, match="covers only exact equality"):
            call()
