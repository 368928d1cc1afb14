"""`fit --discover`, where `fit` turns to it unasked, and `predict` with its models."""

import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import relprior as rp
from relprior.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
INVOICES = pd.read_csv(EXAMPLES / "invoices.csv")
ORDERS = pd.read_csv(EXAMPLES / "orders.csv")[:200]
RULE = [{"paid", "quoted"}, {"delivered", "promised"}, {"billing_country", "shipping_country"}]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    assert main(["fit", str(EXAMPLES / "invoices.csv"), "--target", "status", "-o", str(path)]) == 0
    return path


@pytest.fixture
def fit(run):
    def fit(frame, *options, status=0):
        frame.to_csv("t.csv", index=False)
        return run("fit", "t.csv", "--target", "status", "-o", "m", *options, status=status)

    return fit


@pytest.fixture
def predict(run, model):
    def predict(frame, *options, status=0, model=model):
        frame.to_csv("new.csv", index=False)
        printed = run("predict", model, "new.csv", *options, status=status)
        return printed.err if status or not printed.out else pd.read_csv(io.StringIO(printed.out))

    return predict


def test_one_command_finds_the_rule_and_says_what_it_left_out(fit):
    printed = fit(INVOICES).out
    assert "as with --discover" in printed
    assert "'invoice_id' (an id); 'note' (free text)" in printed
    assert "delivered > promised" in printed
    assert re.search(r"Accuracy: 100.0%, or 1[12]\d of", printed)
    assert re.search(r"commonest class: 5\d\.\d%", printed)
    found = [set(each.columns) for each in rp.load("m").comparisons_]
    assert sorted(map(sorted, found)) == sorted(map(sorted, RULE))


def test_a_table_of_pairs_keeps_its_kind_of_model_and_gets_a_hint(fit):
    assert "With --discover" in fit(ORDERS, "--epochs", 1, "--strength", 1).out
    assert isinstance(rp.load("m"), rp.RelationalClassifier)


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (ORDERS.assign(id=range(200)), [], "'id' looks like an id"),
        (ORDERS.assign(a_price=ORDERS.a_price.drop(5)), [], "line 7, column 'a_price' is empty"),
        (ORDERS.assign(a_weight="2 kg", b_weight="2 lb"), [], "'a_weight' holds '2 kg'"),
        (ORDERS, ["--report", "page.html"], "--report"),
    ],
)
def test_fit_says_why_it_turns_to_discovery(fit, frame, options, cause):
    assert cause in fit(frame, *options).out.splitlines()[0]
    assert isinstance(rp.load("m"), rp.TableClassifier)


def test_a_typo_among_numbers_is_still_refused_by_its_line(fit):
    frame = ORDERS.astype({"a_price": str})
    frame.loc[5, "a_price"] = "1o.5"
    assert "line 7, column 'a_price' holds '1o.5'" in fit(frame, status=2).err


def test_sides_that_are_not_numbers_bound_the_search(fit):
    printed = fit(INVOICES, "--left", "promised,quoted", "--right", "delivered,paid").out
    assert "among the columns of --left and --right" in printed
    assert set(rp.load("m").feature_names_in_) == RULE[0] | RULE[1]


def test_ignored_columns_never_reach_the_model(fit):
    printed = fit(INVOICES, "--discover", "--ignore", "s*", "--ignore", "note,Carrier").out
    assert "Ignored: 'shipping_country', 'carrier', 'note'" in printed
    dropped = {"shipping_country", "carrier", "note", "status"}
    assert set(rp.load("m").feature_names_in_) == set(INVOICES) - dropped


def test_ignoring_an_id_lets_the_other_columns_pair(fit):
    fit(ORDERS.assign(id=range(200)), "--ignore", "id", "--epochs", 1, "--strength", 1)
    assert isinstance(rp.load("m"), rp.RelationalClassifier)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--discover", "--hidden", 8], "Leave out --hidden, or --discover"),
        (["--report", "p.html", "--strength", 1], "Leave out --strength, or --report"),
        (["--method", "standard"], "Or leave out --method"),
        (["--discover", "--items", "*_country"], "Give one or the other"),
        (["--discover", "--left", "paid"], "go together"),
        (["--ignore", "status"], "is the target"),
        (["--ignore", "notes"], "Is 'note' the one?"),
        (["--ignore", "*", "--discover"], "no column to learn from"),
        (["--report", "m"], "both name m"),
        (["--report", "t.csv"], "would destroy"),
    ],
)
def test_no_option_is_silently_ignored(fit, options, message):
    assert message in fit(INVOICES, *options, status=2).err
    assert not Path("m").exists()


def test_random_labels_get_no_comparison_and_no_flattering_accuracy(fit):
    frame = INVOICES[:300].assign(status=np.random.default_rng(0).choice(["p", "q"], 300))
    printed = fit(frame, "--discover").out
    assert re.search("Found (no comparison|nothing)", printed)
    assert float(re.search(r"Accuracy: ([\d.]+)%", printed)[1]) < 70


def test_decimal_settles_what_the_table_leaves_open(fit, predict):
    rng = np.random.default_rng(0)
    a, b = rng.integers(1000, 9999, (2, 120))
    frame = pd.DataFrame({"a": [f"{n:,}" for n in a], "b": b, "status": a > b})
    assert "--decimal point" in fit(frame, "--discover", status=2).err
    fit(frame, "--discover", "--decimal", "point")
    assert (predict(frame, model="m").prediction == frame.status).mean() > 0.95
    assert not predict(frame, "--decimal", "comma", model="m").prediction.any()


def test_predict_needs_no_left_out_column_and_takes_unseen_categories(predict):
    frame = INVOICES.drop(columns=["invoice_id", "note"]).iloc[:, ::-1].assign(carrier="drone")
    frame[["billing_country", "shipping_country"]] += "-north"
    assert list(predict(frame).prediction) == list(INVOICES.status)


def test_predict_names_a_missing_column_and_the_line_of_a_word_among_numbers(predict):
    assert "lacks the column 'paid'" in predict(INVOICES.drop(columns="paid"), status=2)
    frame = INVOICES.astype({"paid": str})
    frame.loc[3, "paid"] = "soon"
    assert "line 5, column 'paid' holds 'soon'" in predict(frame, status=2)


def test_columns_of_other_names_can_be_given_in_order(predict):
    frame = INVOICES.add_prefix("my_").rename(columns={"my_status": "status"})
    assert list(predict(frame, "--columns", "my_*").prediction) == list(INVOICES.status)


def test_a_model_of_an_array_reads_the_columns_in_order(predict):
    X = INVOICES[["promised", "delivered"]]
    y = X.delivered > X.promised
    rp.TableClassifier(random_state=0).fit(X.to_numpy(), y).save("array")
    assert list(predict(X, model="array").prediction) == list(y)


def test_a_spreadsheet_gets_decimal_commas_as_numbers_and_blanks_as_blanks(run, model):
    INVOICES[:3].to_csv("new.csv", sep=";", decimal=",", index=False)
    run("predict", model, "new.csv", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet["H"]] == ["discount", 0.1, 0.05, None]


def test_the_report_has_the_printed_accuracy(fit):
    printed = fit(INVOICES[:200], "--discover", "--report", "page.html").out
    page = Path("page.html").read_text(encoding="utf-8")
    assert re.findall(r"<strong>(.*?)</strong>", page) == re.findall(r": ([\d.]+%)", printed)
