import copy
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main
from relprior.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
STORED = FIXTURES / "table-1.safetensors"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pl.DataFrame(
        {
            "order_id": [f"secret-{i}" for i in range(200)],
            "shop_id": ["a-secret-shop"] * 200,
            "note": [f"a secret remark on the order number {i}" for i in range(200)],
            "sent": rng.integers(5, size=200),
            "received": rng.integers(5, size=200),
            "carrier": rng.choice(["air", "road", "sea"], 200),
        }
    )
    return X, ((X["sent"] == X["received"]) | (X["carrier"] == "sea")).cast(pl.Int64).to_numpy()


@pytest.fixture(scope="module")
def fitted(table):
    return rp.TableClassifier(class_weight={0: 1, 1: 2.5}, random_state=0).fit(*table)


def reloaded(classifier, path):
    classifier.save(path)
    return rp.load(path)


@pytest.mark.parametrize(
    "restore", [reloaded, lambda c, _: pickle.loads(pickle.dumps(c)), lambda c, _: copy.deepcopy(c)]
)
def test_a_restored_classifier_is_the_one_that_was_fitted(fitted, table, restore, tmp_path):
    X, restored = table[0], restore(fitted, tmp_path / "model")
    assert np.array_equal(restored.predict_proba(X), fitted.predict_proba(X))
    assert np.array_equal(restored.transform(X), fitted.transform(X))
    assert restored.comparisons_ == fitted.comparisons_ != []
    assert restored.get_params() == fitted.get_params()
    assert restored.feature_names_in_.tolist() == X.columns
    np.testing.assert_array_equal(restored.classes_, fitted.classes_, strict=True)


def test_a_model_forgets_ids_and_text_and_still_knows_its_categories(fitted, table, tmp_path):
    X, y = table
    loaded = reloaded(fitted, tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes() + pickle.dumps(fitted)
    assert np.array_equal(loaded.predict(X.drop("order_id", "shop_id", "note")), y)


def test_a_table_model_of_format_1_opens_whole():
    loaded = rp.load(STORED)
    rows = pl.read_csv(FIXTURES / "table-1-rows.csv", infer_schema=False)
    assert loaded.classes_.tolist() == ["flagged", "ok"]
    assert loaded.predict_proba(rows)[:, 0] == pytest.approx(rows["flagged"].cast(float), abs=1e-9)
    assert [str(comparison) for comparison in loaded.comparisons_] == [
        "quoted != paid",
        "delivered > promised",
        "billing_country != shipping_country",
    ]


def first(description, kind):
    return next(group for group in description["groups"] if group["type"] == kind)


@pytest.mark.parametrize(
    "damage",
    [
        lambda d, a: d["groups"].pop(),
        lambda d, a: d.update(layers=[]),
        lambda d, a: d.update(layers=[10**9]),
        lambda d, a: d["left_out"].append([6, "an id"]),
        lambda d, a: d["left_out"].append([99, "an id"]),
        lambda d, a: d["classes"]["values"].append("third"),
        lambda d, a: d["parameters"].update(unknown=1),
        lambda d, a: d["comparisons"][0].update(fill=float("nan")),
        lambda d, a: d["comparisons"][0]["subject"]["measure"].update(plus=[]),
        lambda d, a: first(d, "Answer")["condition"].update(operator="~"),
        lambda d, a: first(d, "Ramps")["knots"].reverse(),
        lambda d, a: first(d, "Ramps")["measure"].update(plus=[-1]),
        lambda d, a: first(d, "Flags")["measure"].update(type="eval"),
        lambda d, a: a.update({"0.0.bias": a["0.0.bias"] + np.float32("inf")}),
        lambda d, a: a.update({"0.1.weight": a["0.1.weight"][:, 1:]}),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(damage, tmp_path):
    file = read_model(STORED)
    damage(file.description, file.arrays)
    write_model(tmp_path / "model", file)
    with pytest.raises(rp.InputError, match="is damaged"):
        rp.load(tmp_path / "model")


def test_proofs_and_lessons_refuse_a_table_model_by_name(fitted, capsys):
    for call, model in [(rp.verify, fitted), (rp.verify, STORED), (rp.teach, fitted)]:
        with pytest.raises(rp.InputError, match=r"[aA] TableClassifier"):
            call(model)
    assert main(["verify", str(STORED)]) == 2
    assert "a TableClassifier" in capsys.readouterr().err
