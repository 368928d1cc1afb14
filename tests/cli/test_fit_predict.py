"""`fit` and `predict`, on the example table as people save it."""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from relprior.cli import main
from relprior.loading import load
from relprior.models.relational_classifier import RelationalClassifier

EXAMPLE = Path(__file__).parents[2] / "examples" / "orders.csv"
ORDERS = pd.read_csv(EXAMPLE)
FEATURES = ORDERS.drop(columns="status")


def spreadsheet_style(frame):
    frame = frame.astype({"a_express": bool, "b_express": bool})
    return frame.rename(columns=lambda name: f" {name.replace('_', ' ').title()} ")


FORMS = {
    "german": lambda path: ORDERS.to_csv(path, sep=";", decimal=",", index=False),
    "quoted decimal commas": lambda path: ORDERS.to_csv(path, decimal=",", index=False),
    "unicode text": lambda path: ORDERS.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "with an index": lambda path: ORDERS.to_csv(path, encoding="utf-8-sig"),
    "reversed": lambda path: ORDERS.iloc[:, ::-1].to_csv(path, index=False),
    "with remarks": lambda path: ORDERS.assign(remarks="seen").to_csv(path, index=False),
    "titled": lambda path: path.write_text(f"Orders\n\n{spreadsheet_style(ORDERS).to_csv()}"),
    "xlsx": lambda path: spreadsheet_style(ORDERS).to_excel(path, engine="openpyxl", startrow=3),
    "parquet": lambda path: pl.read_csv(EXAMPLE).write_parquet(path),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    assert main(["fit", str(EXAMPLE), "--target", "status", "-o", str(path)]) == 0
    return path


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def test_fit_shows_its_pairs_and_beats_guessing_on_held_out_rows(run, tmp_path):
    printed = run("fit", EXAMPLE, "--target", "status", "-o", tmp_path / "m").out
    fields = ["express", "price", "quantity", "weight"]
    assert re.findall(r"(\w+) +with +(\w+)", printed) == [(f"a_{f}", f"b_{f}") for f in fields]
    right, held, trained = map(int, re.search(r"(\d+) of (\d+) held-out\D+(\d+)", printed).groups())
    assert held + trained == len(ORDERS)
    assert right / held > 0.9


def test_the_accuracy_is_near_chance_when_classes_are_random(run, tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).random((100, 40))).add_prefix("x")
    noise.assign(y=["p", "q"] * 50).to_csv(path := tmp_path / "noise.csv", index=False)
    options = ["--method", "standard", "--epochs", 100, "-o", tmp_path / "m"]
    printed = run("fit", path, "--target", "y", *options).out
    assert float(re.search(r"Accuracy: ([\d.]+)%", printed)[1]) < 80
    assert load(tmp_path / "m").score(noise, ["p", "q"] * 50) > 0.9


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_predictions(run, model, tmp_path, form):
    FORMS[form](path := tmp_path / "orders.xlsx")
    run("fit", path, "--target", "status", "-o", tmp_path / "m")
    clean, saved = run("predict", model, EXAMPLE).out, run("predict", tmp_path / "m", path).out
    for name in ("prediction", "probability"):
        assert column(saved, name) == column(clean, name)


def test_predict_adds_what_the_model_says_to_the_rows_as_they_came(run, model):
    printed = run("predict", model, EXAMPLE).out
    assert [x.rsplit(",", 2)[0] for x in printed.splitlines()] == EXAMPLE.read_text().splitlines()
    classifier = load(model)
    X = ORDERS[list(classifier.feature_names_in_)]
    assert column(printed, "prediction") == list(classifier.predict(X))
    probabilities = np.array(column(printed, "probability"), dtype=float)
    np.testing.assert_allclose(probabilities, classifier.predict_proba(X).max(axis=1), atol=1e-6)


def test_settings_on_a_table_with_an_id_ask_for_the_sides_and_the_suggestion_works(run, tmp_path):
    ORDERS.to_csv(path := tmp_path / "orders.csv", index_label="id")
    command = ["fit", path, "--target", "status", "--epochs", 5, "-o", tmp_path / "m"]
    assert "--left 'a_*' --right 'b_*'" in run(*command, status=2).err
    assert "Left out: 'id'" in run(*command, "--left", "a_*", "--right", "b_*").out


def test_a_spreadsheet_gets_numbers_as_numbers_and_ids_as_text(run, model, tmp_path):
    path = tmp_path / "orders.csv"
    ORDERS[:2].assign(id=["007", "=1+1"]).to_csv(path, sep=";", decimal=",", index=False)
    run("predict", model, path, "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["B"]] == ["a_price", *ORDERS.a_price[:2]]
    assert [(cell.value, cell.data_type) for cell in sheet["J"][1:]] == [
        ("007", "s"),
        ("=1+1", "s"),
    ]


def test_earlier_predictions_are_kept(run, model, tmp_path):
    ORDERS.assign(Prediction="mine").to_csv(path := tmp_path / "orders.csv", index=False)
    printed = run("predict", model, path)
    assert printed.out.splitlines()[0].endswith(",Prediction,prediction_2,probability_2")
    assert "prediction_2" in printed.err


def test_a_model_without_names_reads_columns_in_order(run, tmp_path):
    X, y = FEATURES.to_numpy(), (ORDERS.status == "same").astype(int).to_numpy()
    classifier = RelationalClassifier(random_state=0).fit(X, y)
    classifier.save(model := tmp_path / "m")
    expected = [str(label) for label in classifier.predict(X)]
    assert column(run("predict", model, EXAMPLE).out, "prediction") == expected
    FEATURES.assign(y=y).to_csv(path := tmp_path / "orders.csv", index=False)
    assert "--columns" in run("predict", model, path, status=2).err
    assert column(run("predict", model, path, "--columns", "a_*,b_*").out, "prediction") == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ORDERS.drop(columns="b_price"), "no column 'b_price'"),
        (ORDERS.drop(columns=["a_price", "b_price"]), "lacks the columns 'a_price', 'b_price'"),
        (ORDERS.assign(b_price=ORDERS.b_price.drop(5)), "line 7, column 'b_price' is empty"),
    ],
)
def test_predict_names_what_is_missing_and_keeps_the_old_output(
    run, model, tmp_path, frame, message
):
    frame.to_csv(path := tmp_path / "orders.csv", index=False)
    (out := tmp_path / "out.csv").write_text("old")
    assert message in run("predict", model, path, "-o", out, status=2).err
    assert out.read_text() == "old"


def test_a_damaged_model_is_named(run, model, tmp_path):
    (cut := tmp_path / "cut.safetensors").write_bytes(model.read_bytes()[:100])
    assert "cut.safetensors" in run("predict", cut, EXAMPLE, status=2).err


def test_neither_command_writes_over_its_inputs(run, model, tmp_path):
    (path := tmp_path / "orders.csv").write_bytes(EXAMPLE.read_bytes())
    saved = model.read_bytes()
    for command in (
        ["fit", path, "--target", "status", "-o", path],
        ["predict", model, path, "-o", path],
        ["predict", model, path, "-o", model],
    ):
        assert "would destroy" in run(*command, status=2).err
    assert (path.read_bytes(), model.read_bytes()) == (EXAMPLE.read_bytes(), saved)


def test_a_closed_pipe_ends_predict_in_silence(model, tmp_path):
    pd.concat([ORDERS] * 20).to_csv(path := tmp_path / "long.csv", index=False)
    command = [sys.executable, "-m", "relprior", "predict", model, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"a_quantity,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
