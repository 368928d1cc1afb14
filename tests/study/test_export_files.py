import shutil
from pathlib import Path

import pytest

from relprior.errors import InputError, RelpriorWarning
from relprior.study import export_files
from relprior.study.export_files import LIST_FILE, exported, write_exports
from relprior.study.folder import set_aside
from relprior.study.result_files import write_results
from relprior.study.results import Results

FIXTURES = Path(__file__).parents[1] / "fixtures"


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.glob("*/*.*")}


def test_files_that_no_longer_apply_go_and_a_users_own_stay(tmp_path):
    write_exports(tmp_path, dict.fromkeys(["tables/a.tex", "tables/b.tex", "tables/c.tex"], b"1"))
    (tmp_path / "tables/b.tex").write_bytes(b"edited")
    (tmp_path / "tables/mine.tex").write_bytes(b"1")
    write_exports(tmp_path, {"tables/c.tex": b"2"})
    kept = {"tables/b.tex": b"edited", "tables/mine.tex": b"1"}
    assert contents(tmp_path) == kept | {"tables/c.tex": b"2"}


def test_an_edited_file_is_renamed_and_not_overwritten(tmp_path):
    write_exports(tmp_path, {"tables/a.tex": b"ours"})
    for edit in (b"first", b"second"):
        (tmp_path / "tables/a.tex").write_bytes(edit)
        with pytest.warns(RelpriorWarning, match=r"a\.yours-"):
            write_exports(tmp_path, {"tables/a.tex": b"ours"})
    assert sorted(contents(tmp_path).values()) == [b"first", b"ours", b"second"]


def test_a_sweep_that_stops_midway_leaves_nothing_that_the_next_cannot_clear(tmp_path, monkeypatch):
    write_exports(tmp_path, {"tables/old.csv": b"1"})
    write = export_files.atomic_write

    def stop_at_b(path):
        if path.name == "b.csv":
            raise KeyboardInterrupt
        return write(path)

    monkeypatch.setattr(export_files, "atomic_write", stop_at_b)
    with pytest.raises(KeyboardInterrupt):
        write_exports(tmp_path, {"tables/a.csv": b"1", "tables/b.csv": b"1"})
    assert len(contents(tmp_path)) == 2
    write_exports(tmp_path, {})
    assert contents(tmp_path) == {}


def test_a_file_in_place_of_the_folder_is_named_and_left_alone(tmp_path):
    (tmp_path / "figures").write_text("mine")
    with pytest.raises(InputError, match=r"Cannot write .*figures.*Move it"):
        write_exports(tmp_path, {"figures/a.svg": b"1"})
    assert (tmp_path / "figures").read_text() == "mine"


def test_an_earlier_report_is_set_aside_with_the_files_that_it_links(tmp_path, invent):
    write_results(Results(invent({"n": 3, "seeds": 1})), tmp_path)
    write_exports(tmp_path, {"figures/a.svg": b"1"})
    with pytest.warns(RelpriorWarning, match="earlier"):
        set_aside(tmp_path, Results(invent({"n": 4, "seeds": 1})))
    assert contents(tmp_path / "earlier/1") == {"figures/a.svg": b"1"}


def test_a_list_of_version_1_still_opens(tmp_path):
    shutil.copy(FIXTURES / "exports-v1.txt", tmp_path / LIST_FILE)
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/a.csv").write_bytes(b"1")
    assert exported(tmp_path) == [tmp_path / "tables/a.csv"]
