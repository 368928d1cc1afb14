"""What we write, as other programs read it."""

import csv
import gc
import tempfile

import openpyxl
import polars as pl
import pytest

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.writing import check_destination, write_table

pytestmark = pytest.mark.filterwarnings("error::relprior.errors.RelpriorWarning")

COLUMNS = [
    ("id", pl.Series(["007", "8"])),
    ("long", pl.Series(["12345678901234567890", "1"])),
    ("n", pl.Series(["-2.5", ""])),
    ("n", pl.Series(["1.1", "1.10"])),
    ("note", pl.Series(['Zoë, "Z"\nsaid', "+44 20 7946"])),
    ("p", pl.Series([0.25, 1.0])),
]
TYPED = [
    ("007", "12345678901234567890", -2.5, "1.1", 'Zoë, "Z"\nsaid', 0.25),
    ("8", "1", None, "1.10", "+44 20 7946", 1),
]
FORMULAS = [("=head", pl.Series(["=1+1", "@SUM(A1)", "-A1", "{=1}", "https://example.org"]))]


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.TSV", "\t"), ("t", ",")])
def test_text_files_spell_cells_as_they_came(tmp_path, name, separator):
    write_table(tmp_path / name, COLUMNS)
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        columns = list(zip(*csv.reader(file, delimiter=separator), strict=True))
    assert columns == [(name, *map(str, cells)) for name, cells in COLUMNS]


def test_xlsx_has_numbers_only_where_nothing_is_lost(tmp_path):
    write_table(tmp_path / "t.xlsx", COLUMNS)
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1:] == TYPED


def test_parquet_has_the_same_types_and_distinct_names(tmp_path):
    write_table(tmp_path / "t.parquet", COLUMNS)
    frame = pl.read_parquet(tmp_path / "t.parquet")
    assert frame.columns == ["id", "long", "n", "n_2", "note", "p"]
    assert frame.rows() == TYPED


def test_formulas_stay_text_in_xlsx(tmp_path):
    write_table(tmp_path / "t.xlsx", FORMULAS)
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=head", *FORMULAS[0][1]]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_cell_that_looks_like_rich_text_stays_text_in_xlsx(tmp_path):
    texts = ["<r><t>a</t></r>", "<r>a & b</r>"]
    write_table(tmp_path / "t.xlsx", [("note", pl.Series(texts))])
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["note", *texts]


def test_formulas_in_csv_are_unchanged_and_warned_of(tmp_path):
    with pytest.warns(RelpriorWarning, match=r"'=head' for a formula.*\.xlsx"):
        write_table(tmp_path / "t.csv", FORMULAS)
    assert (tmp_path / "t.csv").read_text().split() == ["=head", *FORMULAS[0][1]]


def test_a_table_that_no_sheet_can_hold_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(path, [("a", pl.Series(["x" * 40_000]))])
    assert path.read_text() == "old"


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (source := tmp_path / "in.csv").write_text("a")
    (link := tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(InputError, match="would destroy the input"):
        check_destination(link, [source])


@pytest.mark.parametrize("cell", ["1.50", "2.0", "-0", "0.0000001"])
def test_a_cell_that_a_number_would_respell_stays_text(tmp_path, cell):
    write_table(tmp_path / "t.parquet", [("id", pl.Series([cell, "3"]))])
    assert pl.read_parquet(tmp_path / "t.parquet")["id"].to_list() == [cell, "3"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize("rows", [30, 3000])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_is_reported_and_leaves_only_the_old_file(tmp_path, monkeypatch, name, rows):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (path := tmp_path / name).write_text("old")
    columns = [("a", pl.Series([f"row {i}" for i in range(rows)]))]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match=f"Cannot write .*{name}.*File too large"):
            write_table(path, columns)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "old"}
