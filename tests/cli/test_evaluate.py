"""`relprior evaluate`, with its sample answered in `relprior label`."""

import io
import sys
from pathlib import Path
from statistics import mean

import polars as pl
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLES = EXAMPLES / "customers.csv", EXAMPLES / "accounts.csv"
TRUTH = EXAMPLES / "true-matches.csv"


def read(path):
    return pl.read_csv(path, infer_schema=False)


@pytest.mark.parametrize("options", [("--all", "-o"), ("-o", "matches.csv", "--clusters")])
def test_label_asks_the_sample_and_evaluate_reads_its_answers(run, monkeypatch, options):
    run("link", *TABLES, *options, "result.csv")
    drawn = run("evaluate", "result.csv", "--labels", "labels.csv", "--size", 20)
    assert "20 pairs still to answer" in drawn.out
    assert "--labels labels.csv" in drawn.err

    true = set(map(frozenset, read(TRUTH).rows()))
    asked = list(map(frozenset, read("labels.sample.csv").select("left_id", "right_id").rows()))
    keys = "".join("y\n" if pair in true else "n\n" for pair in asked)
    monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
    shown = run("label", *TABLES, "--labels", "labels.csv").out
    assert "Pair 20 of the sample's 20." in shown
    assert "The sample is answered" in shown
    assert list(map(frozenset, read("labels.csv").select("left_id", "right_id").rows())) == asked

    answers = Path("labels.csv").read_bytes()
    printed = run("evaluate", "result.csv", "--labels", "labels.csv")
    strata = read("labels.sample.csv")["stratum"]
    right = [pair in true for pair, stratum in zip(asked, strata, strict=True) if stratum == "0"]
    assert printed.out.splitlines()[1].split()[:2] == ["precision", f"{mean(right):.1%}"]
    assert "the search never brings" in printed.out
    assert not printed.err
    assert Path("labels.csv").read_bytes() == answers


def test_cells_stay_text_in_the_terminal(run):
    Path("clusters.csv").write_text('id,cluster,name\na\x1b,1,"\x1b[2J[red]A\nB"\nb,1,Bo\n')
    Path("truth.csv").write_text("id,entity\na\x1b,\x07\nb,2\n")
    printed = run("evaluate", "clusters.csv", "--truth", "truth.csv").out
    assert r"\x1b[2J[red]A B" in printed
    assert printed.replace("\n", "").isprintable()


def test_a_file_in_the_place_of_the_sample_is_not_written_over(run):
    Path("matches.csv").write_text("left_id,right_id\na,b\n")
    Path("labels.sample.csv").write_text(mine := "left_id,right_id,match\na,b,1\n")
    assert "Move it away" in run("evaluate", "matches.csv", "--labels", "labels.csv", status=2).err
    assert Path("labels.sample.csv").read_text() == mine


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "give the true entities as --truth"),
        (("--labels", "labels.csv", "--size", 3), "from 20 to 5,000, but it is 3"),
        (("--truth", TRUTH, "--size", 50), "no sample is drawn"),
    ],
)
def test_bad_options_are_named_and_leave_no_file(run, options, message):
    assert message in run("evaluate", TRUTH, *options, status=2).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stored", ["matcher-1-pairs", "clusters-v1", "clusters-v2"])
def test_each_stored_format_of_a_result_is_still_evaluated(run, stored):
    path = Path(__file__).parents[1] / f"fixtures/{stored}.csv"
    result = pl.read_csv(path, infer_schema=False)
    if "match" in result.columns:
        truth = result.filter(match="true").select("left_id", "right_id")
    else:
        truth = result.select("id", entity="cluster")
    truth.write_csv("truth.csv")
    assert run("evaluate", path, "--truth", "truth.csv").out.count("100.0%") == 6
