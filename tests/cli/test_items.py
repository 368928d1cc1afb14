"""`fit --items`, and the other commands on its models."""

from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "syllables.csv"
ITEMS = ("--items", "first,second,third")


@pytest.fixture
def fit(run):
    def fit(*options, rows="", status=0):
        Path("train.csv").write_text(EXAMPLE.read_text() + rows)
        return run("fit", "train.csv", "--target", "pattern", "-o", "m", *options, status=status)

    return fit


@pytest.fixture
def predict(run):
    def predict(text, *options):
        Path("new.csv").write_text(text, encoding="utf-8")
        lines = run("predict", "m", "new.csv", *options).out.splitlines()
        return [line.rsplit(",", 1)[0] for line in lines[1:]]

    return predict


def test_unseen_words_in_any_column_order_are_labelled_and_kept(fit, predict):
    assert "16 of its 16 answers stay the same" in fit(*ITEMS).out
    rows = ["1,NA,NA,null,ABA", "2,007,7,007,ABB", "3,\xc9,e\u0301,e,ABA", "4,猫,犬,猫,ABB"]
    text = "\n".join(["id,Third,first,second", *(row[:-4] for row in rows)])
    assert predict(text) == rows


def test_columns_of_other_names_can_be_given(fit, predict):
    fit(*ITEMS)
    assert predict("x,y,z\nba,ba,po\n", "--columns", "z,x,y") == ["ba,ba,po,ABB"]


@pytest.mark.parametrize(("options", "label"), [((), "AAA"), (("--match-case",), "ABB")])
def test_the_model_remembers_whether_case_matters(fit, predict, options, label):
    err = fit(*ITEMS, *options, rows="Le,Le,Le,AAA\ndi,di,di,AAA\n").err
    assert ("differ only in letter case" in err) == (not options)
    assert predict("first,second,third\nPo,po,po\n") == [f"Po,po,po,{label}"]


def test_fit_shows_that_a_network_without_the_prior_depends_on_its_words(fit):
    out = fit(*ITEMS, "--method", "standard").out
    assert "Right on 100.0%" in out
    assert "16 of its 16" not in out


def test_fit_names_the_words_that_matter(fit):
    rows = "".join(f"not,{word},not,no\n" for word in ["di", "je", "li", "we"])
    assert "depends on these words: 'not'" in fit(*ITEMS, rows=rows).out


def test_items_that_never_repeat_get_a_warning(fit):
    assert "No row has a word twice" in fit("--items", "first,second").err


def test_words_without_items_get_a_hint(fit):
    assert "--items for words" in fit().out


def test_the_same_seed_gives_the_same_file(fit):
    fit(*ITEMS)
    first = Path("m").read_bytes()
    fit("--items", "*")
    assert Path("m").read_bytes() == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--items", "first,secnod"), "Is 'second' the one?"),
        (("--items", "first,second,First"), "names 'first' twice"),
        (("--items", "first"), "from 2 to 12 columns, but it names 1"),
        (("--items", ""), "has no column ''"),
        (("--items", "first,pattern"), "'pattern' is the target"),
        ((*ITEMS, "--left", "first"), "one or the other"),
        (("--match-case",), "Give --items too"),
        (("--epochs", 5), "use --items"),
    ],
)
def test_a_wrong_choice_of_items_is_explained(fit, options, message):
    assert message in fit(*options, status=2).err
    assert not Path("m").exists()


def test_too_many_items_are_refused(run):
    Path("wide.csv").write_text(",".join(f"w{i}" for i in range(14)) + "\n" + "le," * 13 + "x\n")
    printed = run("fit", "wide.csv", "--target", "w13", "--items", "w*", "-o", "m", status=2)
    assert "but it names 13" in printed.err


def test_an_empty_cell_is_refused_by_its_place(fit):
    assert (
        "line 18, column 'second' holds no word" in fit(*ITEMS, rows="le,,le,ABA\n", status=2).err
    )


@pytest.mark.parametrize("command", [("verify", "m"), ("export", "m", "--onnx", "m.onnx")])
def test_proofs_and_onnx_are_refused_with_the_reason(fit, run, command):
    fit(*ITEMS)
    assert "reads words" in run(*command, status=2).err
