"""`relprior link`, on the example tables."""

import csv
import io
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLES = ("customers.csv", "accounts.csv")


@pytest.fixture
def link(capsys, tmp_path, monkeypatch):
    for name in (*TABLES, "labels.csv", "members.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*args, status=0):
        code = main(["link", *map(str, args)])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def decided(text):
    return {(r["left_id"], r["right_id"]): (r["probability"], r["match"]) for r in rows(text)}


def frame(name):
    return pd.read_csv(EXAMPLES / name, dtype=str, keep_default_na=False)


def test_matches_are_printed_with_both_records_and_the_rest_goes_to_standard_error(link):
    printed = link(*TABLES)
    assert printed.out.startswith("left_id,right_id,probability,match,left_name,right_name,")
    truth = set(frame("true-matches.csv").iloc[:, :2].itertuples(index=False, name=None))
    found = set(decided(printed.out))
    assert 2 * len(found & truth) / (len(found) + len(truth)) > 0.8
    names = frame("customers.csv").set_index("id").name
    assert all(
        r["match"] == "1" and r["left_name"] == names[r["left_id"]] for r in rows(printed.out)
    )
    assert "No labels were given" in printed.err
    assert ["born", "date"] in [line.split() for line in printed.err.splitlines()]
    assert printed.err.index("pairs to score") < printed.err.index("Scoring")
    assert printed.err.splitlines()[-1].startswith(f"{len(found)} matches in ")


def test_all_writes_as_many_pairs_as_were_announced_and_agrees_with_python(link):
    printed = link(*TABLES, "--labels", "labels.csv", "--all")
    assert f"{len(rows(printed.out))} pairs to score" in printed.err
    left, right, labels = map(frame, (*TABLES, "labels.csv"))
    expected = rp.RecordMatcher().fit(left, right, labels).link(left, right, labels=labels)
    found = pd.read_csv(io.StringIO(printed.out), dtype={"left_id": str})
    assert list(found.left_id + found.right_id) == list(expected.left_id + expected.right_id)
    assert list(found.match) == list(expected.match)
    assert list(found.probability) == pytest.approx(list(expected.probability), abs=1e-6)


@pytest.mark.parametrize("pairs", [[], ["0001,A102", "0014,A102", "0001,A102"]])
def test_given_pairs_get_a_row_each_in_their_order(link, pairs):
    Path("pairs.csv").write_text("\n".join(["left_id,right_id", *pairs]))
    found = rows(link(*TABLES, "--pairs", "pairs.csv", "--report", "page.html").out)
    assert [f"{row['left_id']},{row['right_id']}" for row in found] == pairs
    assert [row["match"] for row in found] == ["0", "1", "0"][: len(pairs)]


def test_labels_with_only_a_header_are_no_labels(link):
    Path("none.csv").write_text("left_id,right_id,match\n")
    assert "No labels were given" in link(*TABLES, "--labels", "none.csv").err


def test_no_match_at_all_gives_a_header(link):
    Path("a.csv").write_text("name\nanna\nbob\n")
    Path("b.csv").write_text("name\nxyz\nquq\n")
    printed = link("a.csv", "b.csv", "--report", "page.html")
    assert len(printed.out.splitlines()) == 1
    assert "numbered from 1" in printed.err
    assert "0 matches" in printed.err


def test_one_to_one_matches_no_record_twice(link):
    many, one = (rows(link(*TABLES, "--threshold", 1e-4, *o).out) for o in ([], ["--one-to-one"]))
    assert len({row["left_id"] for row in many}) < len(many)
    assert len({row["left_id"] for row in one}) == len({row["right_id"] for row in one}) == len(one)


def test_names_that_differ_are_paired_by_options_and_kept_in_a_saved_matcher(link):
    accounts = frame("accounts.csv").rename(columns={"id": "number", "name": "holder"})
    accounts.to_csv("other.csv", index=False)
    unpaired = link("customers.csv", "other.csv", "--id", "id=number").err
    assert "Left out of other.csv: 'holder'" in unpaired
    assert "--column" in unpaired
    options = "--ignore", "town", "--labels", "labels.csv", "--threshold", 0.9
    renaming = "--id", "id=number", "--column", "name=holder"
    first = link("customers.csv", "other.csv", *options, *renaming, "--save", "m")
    assert decided(first.out).keys() == decided(link(*TABLES, *options).out).keys()
    again = link("customers.csv", "other.csv", "--model", "m", "--labels", "labels.csv")
    assert again.out == first.out
    assert rp.load("m").threshold_ == 0.9
    assert "of 0.2." in link("customers.csv", "other.csv", "--model", "m", "--threshold", 0.2).err


def test_kinds_and_columns_that_must_agree_are_shown_obeyed_and_saved(link):
    def moved(printed):
        codes = ((r["left_postcode"], r["right_postcode"]) for r in rows(printed.out))
        return [(left, right) for left, right in codes if left and right and left != right]

    first = link(*TABLES, "--kind", "town=Code", "--must-agree", "postcode", "--save", "m")
    lines = [line.split(None, 1) for line in first.err.splitlines()]
    assert ["town", "code"] in lines
    assert ["postcode", "code, must agree"] in lines
    assert moved(link(*TABLES))
    assert rows(first.out)
    assert not moved(first)
    assert link(*TABLES, "--model", "m").out == first.out


def test_clusters_hold_each_record_once_and_agree_with_the_matches(link):
    matches = rows(link("members.csv", "--clusters", "clusters.csv").out)
    found = pd.read_csv("clusters.csv", dtype=str).set_index("id")
    assert list(found.index) == list(frame("members.csv").id)
    assert list(found.cluster_size.astype(int)) == list(
        found.cluster.map(found.cluster.value_counts())
    )
    assert matches
    for row in matches:
        assert found.cluster[row["left_id"]] == found.cluster[row["right_id"]] == row["cluster"]


def test_two_sheets_of_one_workbook_are_two_tables(link):
    with pd.ExcelWriter("book.xlsx", engine="openpyxl") as book:
        for name in TABLES:
            frame(name).to_excel(book, sheet_name=name[:-4], index=False)
    assert "--sheet" in link("book.xlsx", "book.xlsx", status=2).err
    assert link("book.xlsx", "book.xlsx", "--sheet", "customers=accounts").out == link(*TABLES).out


@pytest.fixture
def awkward(link):
    """Link records whose ids look like numbers and whose names look like formulas."""
    Path("a.csv").write_text("id,name,phone\n1.50,=SUM(A1),+44 20 7946\n2,@home,5\n")
    Path("b.csv").write_text("id,name,phone\n=7,=SUM(A1),+44 20 7946\n8,@home,5\n")
    Path("pairs.csv").write_text("left_id,right_id\n1.50,=7\n2,8\n")
    return lambda *options: link("a.csv", "b.csv", "--pairs", "pairs.csv", *options)


def test_csv_defuses_formulas_in_records_and_warns_of_those_in_ids(awkward):
    printed = awkward()
    first = rows(printed.out)[0]
    assert (first["left_id"], first["right_id"]) == ("1.50", "=7")
    assert (first["left_name"], first["left_phone"]) == ("'=SUM(A1)", "+44 20 7946")
    assert "apostrophe before 4 cells" in printed.err
    assert "'=7' for a formula" in printed.err


def test_xlsx_and_parquet_hold_ids_and_records_as_the_text_that_they_were(awkward):
    awkward("-o", "out.xlsx")
    awkward("-o", "out.parquet")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]
    for found in (list(sheet.values)[1:], pl.read_parquet("out.parquet").rows()):
        assert [(*row[:2], row[4]) for row in found] == [
            ("1.50", "=7", "=SUM(A1)"),
            ("2", "8", "@home"),
        ]
        assert {row[3] for row in found} <= {0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("accounts.csv -o accounts.csv", "would destroy the input"),
        ("--labels labels.csv -o ./labels.csv", "would destroy the input"),
        ("--pairs labels.csv --report labels.csv", "would destroy the input"),
        ("-o same.csv --clusters same.csv", "both name same.csv"),
        ("--report nowhere/page.html", "folder that exists"),
        ("-o out.xls", "Use .csv"),
        ("--save out.csv", "is a table's name"),
        ("--threshold 90", "--threshold"),
        ("--one-to-one", "needs two tables"),
        ("accounts.csv --clusters c.csv --one-to-one", "--distinct"),
        ("--clusters c.csv --pairs labels.csv", "leave out --pairs"),
        ("accounts.csv --column name", "name=title"),
        ("--column name=town", "two tables"),
        ("--model m --ignore name", "Leave out --column and --ignore"),
        ("--model m --must-agree name", "Leave out --kind and --must-agree"),
        ("--kind born", "as in price=number"),
        ("--kind born=day", "Choose one of text, name"),
        ("--kind born=date --kind born=code", "two kinds"),
        ("--model labels.csv", "labels.csv"),
    ],
)
def test_bad_options_are_refused_before_any_table_is_read(link, options, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    error = link("customers.csv", *options.split(), status=2).err
    assert error.startswith("Error:")
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_another_kind_of_model_is_refused(link):
    model = Path(__file__).parents[1] / "fixtures" / "words-1.safetensors"
    assert "not a record matcher" in link(*TABLES, "--model", model, status=2).err


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.assign(postcode=pd.to_numeric(table.postcode)).to_csv("saved.csv"),
        lambda table: table.replace("", "\\N").to_csv("saved.csv", sep="\t", encoding="utf-16"),
    ],
    ids=["zeros lost", "database dump"],
)
def test_a_table_that_went_through_another_program_links_as_before(link, save):
    save(frame("accounts.csv"))
    assert decided(link("customers.csv", "saved.csv").out) == decided(link(*TABLES).out)
