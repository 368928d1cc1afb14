"""Teaching a rule on the user's rows."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from torch import nn

import relprior as rp

EXAMPLES = Path(__file__).parents[3] / "examples"
DIFFERS = {"when": "paid != quoted", "then": "flagged"}


def table():
    return rp.TableClassifier(random_state=0)


def example(name, keep=True):
    rows = pl.read_csv(EXAMPLES / name).filter(keep)
    return rows.drop("status"), rows["status"].to_numpy()


@pytest.fixture(scope="module")
def overpaid():
    return example("invoices.csv", pl.col("paid") >= pl.col("quoted"))


@pytest.fixture(scope="module")
def noisy():
    """Labels that lean on every column, and follow no rule."""
    rng = np.random.default_rng(0)
    X = pl.DataFrame(
        {
            "age": rng.integers(18, 90, 900),
            "income": rng.normal(50, 15, 900).round(1),
            "debt": rng.gamma(2, 5, 900).round(2),
        }
    )
    score = ((X["age"] - X["income"]) / 15 + X["debt"] / 7 - 1.5).to_numpy()
    return X, (score + rng.logistic(size=900) > 0).astype(int)


def test_a_model_that_saw_only_overpayments_learns_to_flag_underpayments(overpaid, tmp_path):
    X, y = overpaid
    underpaid = X.with_columns(paid=pl.col("quoted") - 0.01)
    classifier, stages = table().fit(X, y), []
    lesson = rp.teach(classifier, **DIFFERS, X=X, y=y, progress=lambda *call: stages.append(call))
    lesson.classifier.save(tmp_path / "taught.safetensors")
    again = rp.verify(tmp_path / "taught.safetensors", **DIFFERS)

    assert classifier.predict(underpaid).max() != "flagged"  # The user's own is as it was.
    assert set(lesson.classifier.predict(underpaid)) == set(lesson.y) == {"flagged"}
    assert lesson.verdict.status == again.status == "proved"
    assert again.domain == rp.verify(classifier, **DIFFERS).domain
    assert lesson.X.columns == X.columns
    assert (lesson.X["paid"] != lesson.X["quoted"]).all()
    assert (lesson.accuracy_before, lesson.accuracy_after, lesson.contradictions) == (1, 1, ())
    assert f"Added {len(lesson.y)} rows to your {len(y)}" in str(lesson)
    assert any(stage.startswith("Teaching: round 1") for stage, _ in stages)


def test_a_proved_model_costs_no_rows():
    X, y = example("invoices.csv")
    classifier = table().fit(X, y)
    lesson = rp.teach(classifier, **DIFFERS, X=X, y=y)
    assert (lesson.verdict.status, len(lesson.X), len(lesson.y)) == ("proved", 0, 0)
    assert lesson.classifier is not classifier
    assert (lesson.classifier.predict_proba(X) == classifier.predict_proba(X)).all()


def test_wrong_labels_are_named_and_do_not_stop_a_proof(overpaid):
    X, y = overpaid
    flipped = np.random.default_rng(1).random(len(y)) < 0.05
    y = np.where(flipped, np.where(y == "flagged", y.max(), "flagged"), y)
    lesson = rp.teach(table(), **DIFFERS, X=X, y=y)
    expected = np.flatnonzero((X["paid"] != X["quoted"]).to_numpy() & (y != "flagged"))
    assert lesson.verdict.status == "proved"
    assert len(lesson.y)
    assert lesson.accuracy_after > 0.9
    assert list(lesson.contradictions) == list(expected) != []
    assert f"{len(expected)} of your rows contradict the rule" in str(lesson)


def test_blanks_unseen_values_and_a_wider_domain_are_taught_and_stored(tmp_path):
    X, y = example("invoices.csv")
    claim = {"when": "blank(paid) or carrier == 'drone' or quantity > 500", "then": "flagged"}
    domain = {"paid": [None, 100, 200], "quantity": (1, 1000)}
    lesson = rp.teach(table(), **claim, domain=domain, X=X, y=y)
    lesson.classifier.save(tmp_path / "taught.safetensors")
    taught = rp.load(tmp_path / "taught.safetensors")

    assert rp.verify(taught, **claim).status == "proved"
    assert rp.verify(taught, **claim).domain == lesson.verdict.domain
    for column, cell in [("paid", None), ("carrier", "drone"), ("quantity", 501)]:
        rows = X.with_columns(paid=100, quoted=100).with_columns(pl.lit(cell).alias(column))
        assert set(taught.predict(rows)) == {"flagged"}
    assert (taught.predict(X) == y).mean() > 0.99


def test_a_tolerance_becomes_the_rules_own_and_other_classes_keep_their_rows():
    rng = np.random.default_rng(0)
    a, size = rng.uniform(10, 90, 400).round(2), rng.integers(10, size=400)
    b = (a + rng.choice([-1, 1], 400) * rng.choice([0, 0.2, 0.4, 2, 3], 400)).round(2)
    y = np.where(abs(a - b) > 1, "off", np.where(size > 4, "large", "small"))
    X = pl.DataFrame({"a": a, "b": b, "size": size})
    lesson = rp.teach(table(), when="abs(a - b) > 1.37", then="off", exactly=True, X=X, y=y)
    edge = pl.DataFrame({"a": 50.0, "b": [51.37, 51.38, 48.63, 48.62], "size": [9, 9, 0, 0]})

    assert lesson.verdict.status == "proved"
    assert lesson.accuracy_after == 1
    assert list(lesson.classifier.predict(edge)) == ["large", "off", "small", "off"]


def test_a_rule_on_one_column_of_a_noisy_table_costs_little(noisy, tmp_path):
    X, y = noisy
    lesson = rp.teach(table(), when="age >= 80", then=1, X=X, y=y)
    assert lesson.verdict.status == "proved"
    assert len(lesson.y)
    assert set(lesson.classifier.predict(X.with_columns(age=80))) == {1}
    assert lesson.accuracy_after > lesson.accuracy_before - 0.05
    assert lesson.classifier._model.strength is not None
    lesson.classifier.save(tmp_path / "taught.safetensors")
    lesson.classifier.save_onnx(tmp_path / "taught.onnx")
    assert rp.verify(tmp_path / "taught.safetensors", when="age >= 80", then=1).status == "proved"


def test_an_unproved_wide_network_gives_way_to_conditions_alone(noisy, monkeypatch):
    monkeypatch.setattr("relprior.models.teaching.rounds.WIDE_ROUNDS", 0)
    lesson = rp.teach(table(), when="age >= 80", then=1, X=noisy[0], y=noisy[1])
    assert lesson.verdict.status == "proved"
    assert "only a few conditions" in str(lesson)
    assert lesson.classifier._model.strength is None


@pytest.mark.parametrize(("limit", "cause"), [(30, "limit of 30"), (10_000, "no more headway")])
def test_a_rule_that_the_model_cannot_draw_ends_refuted(limit, cause, monkeypatch):
    monkeypatch.setattr("relprior.models.teaching.rounds.PATIENCE", 2)
    X = np.random.default_rng(0).integers(50, size=(200, 3))
    claim = {"when": "2*x0 + 3*x1 > 5*x2", "then": True, "exactly": True}
    lesson = rp.teach(table(), max_labels=limit, **claim, X=X, y=X[:, 0] > 25)
    row = np.array([list(lesson.verdict.row.values())])
    assert lesson.verdict.status == "refuted"
    assert cause in str(lesson)
    assert len(lesson.y) <= limit
    assert lesson.classifier.predict(row) != (row @ [2, 3, -5] > 0)


def test_a_relational_classifier_learns_a_column_that_never_differed(tmp_path):
    X, y = example("orders.csv", pl.col("a_price") == pl.col("b_price"))
    X, y = X.vstack(X[:20].with_columns(b_price=pl.col("a_price") + 0.01)), [*y, *y[:20]]
    claim = {"when": "a_price != b_price", "then": "changed"}
    classifier = rp.RelationalClassifier(epochs=30, random_state=0)
    lesson = rp.teach(classifier, **claim, X=X, y=y)
    lesson.classifier.save(tmp_path / "taught.safetensors")

    assert rp.verify(tmp_path / "taught.safetensors", **claim).status == "proved"
    assert len(lesson.y)
    assert lesson.contradictions
    assert lesson.accuracy_after > 0.9
    assert list(lesson.classifier.feature_names_in_) == X.columns
    assert not hasattr(classifier, "classes_")


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(3, 12), nn.Linear(12, 1)

    def forward(self, x):
        return torch.sigmoid(self.last(torch.relu(self.first(x))))


@pytest.mark.parametrize("prior", [False, True])
def test_a_copy_of_a_module_is_right_on_every_row_of_the_domain(prior):
    every = torch.tensor(list(itertools.product(range(6), repeat=3)), dtype=torch.float32)
    X = every[every[:, 0] <= every[:, 1]]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        module = Small()
        if prior:
            rp.attach(module.first, rp.compare([0], [1], 3), strength=0.01)
    outputs, claim = module(every), {"when": "x0 != x1", "then": 1, "exactly": True}
    lesson = rp.teach(module, **claim, X=X, y=(X[:, 0] != X[:, 1]).long())

    assert torch.equal(lesson.classifier(every)[:, 0] > 0.5, every[:, 0] != every[:, 1])
    assert lesson.verdict.status == rp.verify(lesson.classifier, **claim).status == "proved"
    assert "5" in rp.verify(lesson.classifier, **claim).domain
    assert torch.equal(module(every), outputs)
    assert module.training


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": None, "y": None}, "X and y must be given too"),
        ({"relation": rp.equality(1)}, "relation must not be"),
        ({"when": "x9 > 0"}, "x9"),
        ({"when": "x0 > 100"}, "No row can meet"),
        ({"when": "x0 >= 0"}, "nothing to learn"),
        ({"then": 7}, "one of the model's classes"),
        ({"max_labels": 0}, "max_labels"),
        ({"classifier": "model.safetensors"}, "was given a str"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    X = np.arange(80).reshape(40, 2)
    arguments = {"classifier": table(), "when": "x0 > 9", "then": 1, "X": X, "y": X[:, 0] // 40}
    with pytest.raises(rp.InputError, match=message):
        rp.teach(**arguments | change)
