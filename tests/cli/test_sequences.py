"""`fit --sequence` and `predict`, on the example log, and the same from Python."""

import io
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main
from relprior.models.sequences import training
from relprior.models.sequences.baseline import frequency_bits

EXAMPLES = Path(__file__).parents[2] / "examples"
OLD, NEW = EXAMPLES / "sessions.csv", EXAMPLES / "new-sessions.csv"
LOG = pd.read_csv(NEW)
ADDED = ["expected", "probability", "surprise"]
FIT = ["--target", "event", "--sequence", "session", "--order", "time"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    path = tmp_path_factory.mktemp("sequences") / "log.safetensors"
    with redirect_stdout(io.StringIO()) as summary:
        assert main(["fit", str(OLD), *FIT, "-o", str(path)]) == 0
    return path, summary.getvalue()


@pytest.fixture
def model(fitted):
    return fitted[0]


@pytest.fixture
def brief(monkeypatch):
    """Train for one round, where only the reading of the table is at stake."""
    monkeypatch.setattr(training, "_ROUNDS", 1)


def scored(run, model, frame, *options):
    frame.to_csv("log.csv", index=False)
    return pd.read_csv(io.StringIO(run("predict", model, "log.csv", *options).out))


def test_fit_counts_what_it_read_and_beats_going_by_frequency(fitted):
    old, (events, items, own, baseline, _) = pd.read_csv(OLD), fitted[1].splitlines()
    assert events.startswith(f"Events: {len(old):,} in 120 sequences by 'session'")
    assert items == f"Items: {old['event'].nunique()} different values of 'event'"
    bits = [float(line.split(": ")[1].split()[0]) for line in (own, baseline)]
    assert 0 < bits[0] < bits[1] / 3


def test_the_baseline_is_scored_on_the_events_that_the_fit_held_out(brief, monkeypatch):
    sequences = [list("aab" * n + "cdefghij"[n % 8]) for n in range(1, 15)]
    splits, split = [], training.split
    monkeypatch.setattr(training, "split", lambda *args: splits.append(split(*args)) or splits[0])
    rp.SequenceModel(hidden=4, random_state=3).fit(sequences)
    taught, held = ([x for i, a, b in pieces for x in sequences[i][a:b]] for pieces in splits[0])
    p = [(taught.count(x) or len(set(taught))) / (len(taught) + len(set(taught))) for x in held]
    assert frequency_bits(sequences, 3) == (pytest.approx(-np.log2(p).mean()), len(held))


def test_the_planted_oddities_are_the_most_surprising_and_are_printed(run, model):
    printed = run("predict", model, NEW, "-o", "scored.csv").out
    top = pd.read_csv("scored.csv").nlargest(4, "surprise")
    assert set(zip(top["session"], top["event"], strict=True)) == {
        ("s2003", "export all"),
        ("s2009", "edit"),
        ("s2014", "sign in"),
        ("s2020", "doc-9999"),
    }
    for line, (row, event) in zip(printed.splitlines()[2:6], top.iterrows(), strict=True):
        assert f"line {row + 2}, session '{event['session']}': '{event['event']}'" in line


def test_an_id_that_training_never_showed_is_expected_again(run, model):
    result = scored(run, model, LOG)
    again = result[result["event"].str.startswith("doc-") & result["event"].duplicated()]
    assert set(again["event"]).isdisjoint(pd.read_csv(OLD)["event"])
    assert (again["expected"] == again["event"]).mean() > 0.9


def test_shuffled_rows_keep_their_places_and_get_their_own_sequences_surprise(run, model):
    shuffled = LOG.sample(frac=1, random_state=0)
    result = scored(run, model, shuffled).set_axis(shuffled.index)
    assert result[LOG.columns].equals(shuffled)
    sessions = [rows for _, rows in result.sort_index().groupby("session")]
    expected = rp.load(model).expect([rows["event"] for rows in sessions])
    for rows, (items, probability, surprise) in zip(sessions, expected, strict=True):
        assert rows["expected"].tolist() == items
        np.testing.assert_allclose(rows[ADDED[1:]].T, [probability, surprise], atol=1e-4)


READERS = {
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
    "parquet": lambda path: pd.DataFrame(pl.read_parquet(path).to_dict(as_series=False)),
}


@pytest.mark.parametrize("suffix", READERS)
def test_every_format_holds_the_same_result(run, model, suffix):
    run("predict", model, NEW, "-o", f"scored.{suffix}")
    pd.testing.assert_frame_equal(READERS[suffix](f"scored.{suffix}"), scored(run, model, LOG))


def test_a_frame_gets_what_a_file_gets_and_keeps_its_index_and_types(run, model):
    result, loaded = scored(run, model, LOG), rp.load(model)
    frame = LOG.assign(time=pd.to_datetime(LOG["time"])).iloc[::-1]
    found = loaded.predict_events(frame)
    assert found[frame.columns].equals(frame)
    pd.testing.assert_frame_equal(found.sort_index()[ADDED], result[ADDED], atol=1e-4)
    polars = loaded.predict_events(pl.read_csv(NEW, try_parse_dates=True))
    np.testing.assert_allclose(polars["surprise"], result["surprise"], atol=1e-4)
    assert loaded.predict_events(frame[:0]).columns.tolist() == [*frame.columns, *ADDED]


def test_a_column_of_the_table_keeps_its_name_and_values(run, model):
    result = scored(run, model, LOG.assign(Surprise="mine"))
    assert result.columns[3:].tolist() == ["Surprise", *(f"{name}_2" for name in ADDED)]
    assert (result["Surprise"] == "mine").all()


def test_other_columns_can_be_named(run, model):
    one = LOG[LOG["session"] == "s2020"]
    renamed = one[["event"]].rename(columns={"event": "action"})
    result = scored(run, model, renamed, "--columns", "action,all")
    assert result[ADDED].equals(scored(run, model, one)[ADDED])
    error = run("predict", model, "log.csv", "--columns", "event", status=2).err
    assert "ITEM,SEQUENCE" in error
    one.drop(columns="time").to_csv("log.csv")
    assert "lacks 'time'" in run("predict", model, "log.csv", status=2).err


def test_a_model_of_lists_asks_for_the_columns(run, model):
    plain = rp.load(model)
    plain.columns_ = None
    plain.save("plain.safetensors")
    assert "--columns ITEM" in run("predict", "plain.safetensors", NEW, status=2).err
    result = scored(run, "plain.safetensors", LOG, "--columns", "event,session,time")
    assert result.equals(scored(run, model, LOG))
    with pytest.raises(rp.InputError, match="item="):
        plain.predict_events(LOG)
    named = plain.predict_events(LOG, item="event", sequence="session")
    assert named["expected"].tolist() == result["expected"].tolist()


def test_numbers_are_fitted_alike_by_the_command_and_by_python_under_one_seed(run, brief):
    notes = pd.DataFrame({"pitch": ["60", "62.0", "64.5", "60.0"] * 20, "all": ["x", "y"] * 40})
    notes.to_csv("notes.csv", index=False)
    options = "--target", "pitch", "--hidden", 8, "--seed", 5, "-o", "m.safetensors"
    printed = run("fit", "notes.csv", "--sequence", "all", *options)
    assert "80 in one sequence" in printed.out
    assert "write it as ALL" in printed.err
    own = rp.SequenceModel(hidden=8, random_state=5).fit_events(notes, "pitch")
    assert own.items_ == [60, 62, 64.5]
    run("predict", "m.safetensors", "notes.csv", "-o", "notes.parquet")
    result, expected = pl.read_parquet("notes.parquet"), own.predict_events(notes)
    assert result["pitch"][:2].to_list() == [60, 62]
    assert result["expected"].to_list() == expected["expected"].tolist()
    np.testing.assert_allclose(result["surprise"], expected["surprise"], atol=1e-5)
    assert (
        "80 in 2 sequences by 'all'" in run("fit", "notes.csv", "--sequence", "ALL", *options).out
    )


@pytest.mark.parametrize(
    "option",
    [
        "--left a",
        "--right b",
        "--items a,b",
        "--method standard",
        "--strength 1",
        "--epochs 3",
        "--discover",
        "--ignore time",
        "--report page.html",
    ],
)
def test_an_option_of_a_classifier_is_refused(run, option):
    error = run("fit", OLD, *FIT, *option.split(), "-o", "m.safetensors", status=2).err
    assert f"Leave out {option.split()[0]}," in error


def test_an_order_needs_a_sequence(run):
    error = run("fit", OLD, *FIT[:2], *FIT[4:], "-o", "m.safetensors", status=2).err
    assert "Give --sequence too" in error


@pytest.mark.parametrize(
    "command",
    [
        "verify MODEL",
        "verify MODEL --when a>1 --then b",
        "export MODEL --onnx m.onnx",
        "teach MODEL --target a --when a>1 --then b -o m.safetensors",
        "link log.csv --model MODEL -o matches.csv",
    ],
)
def test_a_command_for_other_models_says_so(run, model, command):
    shutil.copy(NEW, "log.csv")
    words = [model if word == "MODEL" else word for word in command.split()]
    assert "sequence model" in run(*words, status=2).err


def test_a_plot_is_drawn_or_else_refused_before_anything_is_written(run, model):
    for plot, error in [
        ("p.jpg", "Use .png, .svg or .pdf"),
        ("nowhere/p.png", "folder that exists"),
        ("out.csv", "both name"),
    ]:
        assert error in run("predict", model, NEW, "-o", "out.csv", "--plot", plot, status=2).err
    classifier = EXAMPLES.parent / "tests/fixtures/classifier-1.safetensors"
    assert "holds a classifier" in run("predict", classifier, NEW, "--plot", "p.png", status=2).err
    assert list(Path().iterdir()) == []
    run("predict", model, NEW, "--plot", "p.svg")
    assert ">doc-9999<" in Path("p.svg").read_text(encoding="utf-8")
