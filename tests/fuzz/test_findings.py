"""A short run of the fuzzer, and one file for each kind of fault that it looks for."""

import importlib
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import relprior as rp
from relprior.errors import InputError
from relprior.storage.model_file import read_model, write_model
from relprior.study.reading import read_study
from relprior.study.work import schedule
from relprior.tables.formats.isolation import isolated
from relprior.tables.formats.workbooks import read_sheets
from relprior.tables.reading import read_table

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


def test_a_short_run_finds_nothing():
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "600", "--cases", "12"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    for reader in ("tables", "models", "studies"):
        assert f"{reader}: result" in run.stdout
        assert f"{reader}: refused" in run.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps memory.")
@pytest.mark.parametrize("name", ["abort", "hoard", "loop"])
def test_a_reader_that_runs_wild_ends_in_a_quiet_refusal(name, monkeypatch, capfd):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    with pytest.raises(InputError, match=r"^damaged$"):
        isolated(getattr(importlib.import_module("wild_readers"), name), failure="damaged")
    assert capfd.readouterr() == ("", "")


def test_the_empty_rows_above_a_stray_cell_are_not_kept():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("S")
        sheet.write_column(1, 0, ["a", 1])
        sheet.write(99_999, 3, "stray")
    assert read_sheets("file", file.getvalue(), None)["S"].positions.to_list() == [2, 3, 100_000]


def test_xls_is_read():
    table = read_table(FIXTURES / "table.xls")
    assert table.names == ("code", "a", "b", "name")
    assert [column[2] for column in table.columns] == ["009", "5", "6", "Zoë"]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pl.lit(2**62).cast(pl.Duration("ms")), "damaged"),
        (pl.concat_list(pl.lit(2**31 - 1).cast(pl.Date)), "damaged"),
        (pl.repeat(b"x" * 2**16, 9000), "limit of 512 MiB"),
        (pl.repeat("x" * 2**16, 9000).cast(pl.Categorical), "limit of 512 MiB"),
    ],
    ids=["overflow", "panic", "shared bytes", "shared text"],
)
def test_parquet_that_cannot_be_spelled_is_refused_quietly(path, capfd, column, message):
    pl.select(column).write_parquet(path)
    with pytest.raises(InputError, match=message):
        read_table(path)
    assert capfd.readouterr().err == ""


def test_a_zip_packed_with_lzma_is_read_unless_it_is_damaged(path):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("t", "a,b\n1,2\n")
    path.write_bytes(sound := file.getvalue())
    assert read_table(path).names == ("a", "b")
    path.write_bytes(sound[:36] + b"\xff" * 6 + sound[42:])  # It now asks for 4 GiB.
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_a_very_long_word_is_a_cell(path):
    path.write_text("name\n" + ("x" * 100_000 + "\n") * 4)
    assert len(read_table(path)) == 4


def test_a_number_of_5000_digits_is_no_name(path):
    path.write_text("9" * 5000 + ",1,2\n1,2,3\n")
    with pytest.raises(InputError, match="should name the columns"):
        read_table(path)


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("classifier", "shift", lambda array: array.astype(np.int32)),
        ("classifier", "scale", lambda array: array.astype(np.complex64)),
        ("classifier", "scale", np.zeros_like),
        ("matcher", "tied", lambda array: np.full_like(array, 1e308)),
        ("matcher", "0.rarity.values", np.negative),
        ("matcher", "0.rarity.hashes", lambda array: array.astype(np.float32)),
    ],
)
def test_arrays_that_no_training_gives_are_refused(path, kind, name, change):
    model = read_model(FIXTURES / f"{kind}-1.safetensors")
    write_model(path, model._replace(arrays=model.arrays | {name: change(model.arrays[name])}))
    with pytest.raises(InputError, match="is damaged"):
        rp.load(path)


@pytest.mark.parametrize(
    ("kind", "part", "change"),
    [
        ("classifier", "classes", {"values": ["same", "same"]}),
        ("classifier", "classes", {"values": ["\ud800", "same"]}),
        ("classifier", "classes", {"dtype": "bool"}),
        ("words", "words", {"columns": ["a", "a", "c"]}),
    ],
)
def test_names_that_cannot_be_told_apart_are_refused(path, monkeypatch, kind, part, change):
    model = read_model(FIXTURES / f"{kind}-1.safetensors")
    model.description[part] |= change
    with monkeypatch.context() as careless:
        careless.setattr("relprior.storage.model_file._require_unicode", lambda header: None)
        write_model(path, model)
    with pytest.raises(InputError, match="is damaged"):
        rp.load(path)


def test_one_long_class_among_many_is_refused_before_all_are_padded(path):
    model = read_model(FIXTURES / "classifier-1.safetensors")
    model.description["classes"]["values"] = ["x" * 100_000, *map(str, range(3000))]
    write_model(path, model)
    with pytest.raises(InputError, match="classes are too long"):
        rp.load(path)


STUDIES = {
    "more than 64 bits": "n = 3\nlr = 1" + "0" * 400,
    "too many dots": "a." * 5000 + "a = 1",
    "nested more than": "n = " + "[" * 20 + "]" * 20,
    "not valid TOML": '["at line 99"]\n["at line 99"]',
    "blocks, and the limit": "n = 3\n" + "[[grid]]\n" * 1001,
    "write over [0-9,]+ rows": "n = 3\nseeds = 1000000\n" + "[[grid]]\n" * 2,
    "more than 1,000,000 comparisons": f"n = 30000\nrelation = '{'slots+' * 40}slots'",
}


@pytest.mark.parametrize("message", STUDIES)
def test_a_study_that_would_overflow_or_stall_is_refused(path, message):
    path.write_text(STUDIES[message])
    with pytest.raises(InputError, match=message):
        schedule(read_study(path))
