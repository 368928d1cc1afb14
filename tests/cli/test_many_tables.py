"""`relprior link` and `label` on tables that are pooled, and the options for single tables."""

import io
import shutil
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import relprior as rp
from relprior.cli.record_options import read_inputs

ROOT = Path(__file__).parents[2]
TABLES = ["customers.csv", "accounts.csv", "new-customers.csv"]


def read(path):
    return pl.read_csv(path, infer_schema=False)


@pytest.fixture(autouse=True)
def examples(run):
    for name in (*TABLES, "labels.csv"):
        shutil.copy(ROOT / "examples" / name, name)


def test_tables_in_their_own_forms_give_the_entities_of_clean_ones(run):
    read("customers.csv").rename({"id": "no", "town": "city"}).write_csv("crm.csv")
    first, last = (pl.col("name").str.splitn(" ", 2).struct[k] for k in (0, 1))
    web = read("new-customers.csv").with_columns(first=first, last=last).drop("name")
    Path("web.csv").write_text(web.write_csv(separator=";"), encoding="utf-16-le")
    options = ["--id=crm=no", "--encoding=web=utf-16-le", "--distinct=accounts"]
    options += ["--column=crm.city=town", "--column=web.first=name", "--column=web.last=name"]
    run("link", "crm.csv", "accounts.csv", "web.csv", *options, "--clusters=c.csv", "--save=m")
    clean = dict(zip(["crm", "accounts", "web"], map(read, TABLES), strict=True))
    expected = rp.RecordMatcher().resolve(clean, distinct=["accounts"]).clusters.cast(str)
    columns = ["source_table", "id", "cluster", "name", "town"]
    assert read("c.csv").select(columns).equals(expected.select(columns))

    printed = run("link", "web.csv", "accounts.csv", "crm.csv", *options, "--model", "m")
    matches = read(io.StringIO(printed.out))
    assert matches.columns[:4] == ["left_table", "left_id", "right_table", "right_id"]
    assert matches["cluster"].n_unique() == expected.filter(pl.col("cluster_size") != "1").n_unique(
        "cluster"
    )


def test_labels_of_version_2_decide_their_pairs_in_any_order_of_the_tables(run):
    labels = ROOT / "tests/fixtures/labels-v2.csv"
    pairs = read(io.StringIO(run("link", *TABLES[::-1], "--labels", labels, "--all").out))
    said = {
        (row["left_id"], row["right_id"]): float(row["probability"]) for row in pairs.to_dicts()
    }
    assert (said["A102", "0014"], said["A171", "0070"], said["0081", "0045"]) == (1, 0, 0)


def test_label_names_the_tables_of_each_answer(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\nn\nu\ns\n"))
    printed = run("label", *TABLES, "--labels", "new.csv")
    rows = read("new.csv")
    assert rows.columns == read(ROOT / "tests/fixtures/labels-v2.csv").columns
    assert rows["match"].to_list() == ["1", None]
    for left_table, left, right_table, right, *_ in rows.iter_rows():
        assert f"{left_table}.csv: {left}" in printed.out
        assert f"{right_table}.csv: {right}" in printed.out


def test_a_file_of_version_1_gains_the_names_of_two_pooled_tables(run, monkeypatch):
    Path("old.csv").write_bytes(b'note;left_id;right_id;match\r\n"a\r\nb";0014;A102;1\r\n')
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    run("label", *TABLES[:2], "--distinct", "accounts", "--labels", "old.csv")
    assert Path("old.csv").read_bytes() == (
        b"left_table;right_table;format_version;note;left_id;right_id;match\r\n"
        b'customers;accounts;2;"a\r\nb";0014;A102;1\r\n'
    )


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["customers=name"], ["name", "id"]),
        (["name=id"], ["name", "id"]),
        (["accounts=id", "customers=name"], ["name", "id"]),
    ],
)
def test_an_id_is_given_by_table_or_by_place(options, ids):
    Path("customers.csv").write_text("name,town\nAnn,Ely\n")
    tables = read_inputs([*map(Path, TABLES[:2])], id=options).tables
    assert [side.table.names[side.id_column] for side in tables.sides] == ids
    assert not tables.pooled


def test_left_and_right_sheets_keep_their_meaning_in_workbooks_of_those_names():
    book = openpyxl.Workbook()
    for name in ("May", "June"):
        sheet = book.create_sheet(name)
        sheet.append(["id", "name"])
        sheet.append([name, "Ann"])
    paths = [Path("May.xlsx"), Path("June.xlsx")]
    for path in paths:
        book.save(path)
    assert read_inputs(paths, sheet=["May=June"]).tables.ids.to_list() == ["May", "June"]
    pool = read_inputs(paths[:1] * 2, sheet=["May=June"], pooled=True).tables
    assert pool.names.to_list() == ["May:May", "May:June"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("new-customers.csv --labels labels.csv", "Add the columns left_table and right_table"),
        ("--labels v2.csv", "holds 'new-customers', but the tables are 'customers', 'accounts'"),
        ("--distinct account", "--distinct names the table 'account'"),
        ("--id accounts=key", "accounts.csv has no column 'key'"),
        ("--column accounts.city=town", "accounts.csv has no column 'city'"),
        ("new-customers.csv --column account.name=town", "No table has a column 'account.name'"),
        ("customers.csv", "customers.csv is given twice"),
    ],
)
def test_a_wrong_name_is_refused_and_nothing_is_written(run, options, message):
    shutil.copy(ROOT / "tests/fixtures/labels-v2.csv", "v2.csv")
    assert message in run("link", *TABLES[:2], *options.split(), "-o", "out.csv", status=2).err
    assert not Path("out.csv").exists()
