from pathlib import Path

import openpyxl
import polars as pl
import pytest

from relprior.tables.reading import read_table

ROOT = Path(__file__).parents[2]
MEMBERS = ROOT / "examples/members.csv"
MATCHER = "--model", "matcher.safetensors"


def cells(path, *names):
    table = read_table(path, allow_empty=True)
    return list(zip(*(table.columns[table.find(name)] for name in names), strict=True))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_clusters_may_replace_their_previous_file_which_is_kept(run, suffix):
    members, path = pl.read_csv(MEMBERS, infer_schema=False).drop("id"), Path(f"c.{suffix}")
    members[0, "town"] = "=1+1"
    members[:50].write_csv("t.csv")
    run("link", "t.csv", "--clusters", path, "--save", MATCHER[1])
    content, before = path.read_bytes(), cells(path, "name", "address", "cluster")
    members.reverse().write_csv("t.csv")
    printed = run(
        "link", "t.csv", *MATCHER, "--previous", path, "--clusters", path, "--changes", "new.csv"
    )
    assert "6 new records, 0 changed, 0 deleted and 50 as they were" in printed.err
    after = cells(path, "name", "address", "cluster")
    assert after[:5:-1] == before
    new = {row[2] for row in after} - {row[2] for row in before}
    assert set(cells("new.csv", "change", "cluster")) == {("new", id) for id in new} != set()
    assert Path(f"c.1.{suffix}").read_bytes() == content


def test_the_ids_of_the_first_release_are_kept(run):
    old = ROOT / "tests/fixtures/clusters-v1.csv"
    run("link", MEMBERS, "--previous", old, "--clusters", "c.csv", "--changes", "changes.csv")
    listed = set(cells("changes.csv", "previous_cluster", "cluster"))
    flows = [
        (a, b) for (a,), (b,) in zip(cells(old, "cluster"), cells("c.csv", "cluster"), strict=True)
    ]
    assert {(a, b) for a, b in flows if a != b} == listed
    assert sum(a == b for a, b in flows) >= 45


def test_a_master_list_stays_text_in_a_spreadsheet(run):
    Path("a.csv").write_text("id,name,zip,note\n01,Ann Lee,00417,=1+1\n02,Bo Ek,00555,\n")
    Path("b.csv").write_text("id,name,zip\n1,Ann Lee,00417\n2,Cy Orr,00999\n")
    run("link", "a.csv", "b.csv", "--master", "m.xlsx", "--prefer", "zip=source:b")
    header, ann, *_ = openpyxl.load_workbook("m.xlsx").active.rows
    row = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, ann, strict=True)}
    assert [row[name] for name in ("zip", "note", "zip_from")] == [
        ("00417", "s"),
        ("=1+1", "s"),
        ("b:1", "s"),
    ]
    run("link", "a.csv", "b.csv", "--master", "m.csv")
    assert cells("m.csv", "note")[0] == ("'=1+1",)
    assert "is not a file of clusters" in run("link", "a.csv", "--previous", "m.csv", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--previous c.csv --clusters c.csv --master m.csv", "c.csv shares no record"),
        ("--previous c.csv --master c.csv", "would destroy the input c.csv"),
        ("--previous none.csv --clusters c.csv", "Cannot read none.csv"),
        ("--changes m.csv", "--changes lists what differs from --previous"),
        ("--prefer name=longest", "--prefer chooses the values of --master"),
        ("--master m.csv --prefer name", "--prefer takes a column and its rule"),
        ("--master m.csv --prefer nom=longest --clusters c.csv", "'nom' is given a rule"),
    ],
)
def test_bad_input_is_refused_before_the_work_and_loses_nothing(run, options, message):
    Path("c.csv").write_text(content := "id,cluster,cluster_size,name\nM01,1,1,Somebody Else\n")
    printed = run("link", MEMBERS, *options.split(), status=2).err
    assert message in printed
    assert "candidates" not in printed
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"c.csv": content}
