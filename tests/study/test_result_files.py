from pathlib import Path

import pytest

from relprior.errors import InputError
from relprior.study.journal import read_journal
from relprior.study.provenance import Provenance
from relprior.study.result_files import read_results, write_results
from relprior.study.results import collect, run_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
PRESENT = {"runs": "runs-v1.csv", "verdicts": "verdicts-v1.csv", "lessons": "lessons-v1.csv"}


@pytest.fixture
def folder(tmp_path):
    for name, fixture in PRESENT.items():
        (tmp_path / f"{name}.csv").write_bytes((FIXTURES / fixture).read_bytes())
    return tmp_path


def test_the_present_formats_are_read_and_written_unchanged(folder):
    results = read_results(folder)
    assert results.runs.select("relation", "noise", "strength", "chosen_strength").rows() == [
        ("equality", 0, None, None),
        ("equality", 0, None, 0.3),
        ("slots", 0.05, 30, None),
    ]
    assert results.verdicts["counterexample"].to_list() == ["001|011", None]
    assert results.lessons.select("verdict", "labels").rows() == [("proved", 2), ("refuted", 100)]
    (again := folder / "again").mkdir()
    written = write_results(results, again)
    assert [path.read_text() for path in written] == [
        (FIXTURES / fixture).read_text() for fixture in PRESENT.values()
    ]


def test_runs_on_own_data_are_read_from_their_table_and_from_the_journal(tmp_path):
    text = (FIXTURES / "runs-v2.csv").read_text()
    (tmp_path / "runs.csv").write_text(text)
    results = read_results(tmp_path)
    assert results.runs.select("task", "method").rows() == [("equality", "tied")]
    assert results.own.select("task", "method", "test_set").rows() == [
        ("equality", "SVC", "test"),
        ("faces", "SVC", "held out"),
        ("faces", "tied", "held out"),
    ]
    assert write_results(results, tmp_path)[0].read_text() == text

    class Everything:
        def __contains__(self, key):
            return True

    source = Provenance("relprior 0.1.0+0123456789ab with NumPy 2.0", "engine")
    outcomes, _ = read_journal(FIXTURES / "sweep-v1-runs-2.journal", source, Everything())
    assert collect(outcomes).all_runs.equals(results.all_runs)


def test_a_row_names_its_run_whatever_its_train_size_and_strength(folder):
    runs = [run_of(row) for row in read_results(folder).runs.iter_rows(named=True)]
    assert [(len(r.problem.y_train), r.setting.strength) for r in runs] == [
        (12, None),
        (8, "auto"),
        (16, 30),
    ]


@pytest.mark.parametrize("name", PRESENT)
def test_a_newer_or_foreign_table_is_refused(folder, name):
    path = folder / f"{name}.csv"
    path.write_text(path.read_text()[:-2] + "9\n")
    with pytest.raises(InputError, match="version 9"):
        read_results(folder)
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=f"table of {name}"):
        read_results(folder)
