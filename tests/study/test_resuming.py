import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

import relprior as rp
from relprior.errors import InputError, RelpriorWarning
from relprior.study import provenance, sweep, workers
from relprior.study.batches import stacks
from relprior.study.reading import read_study
from relprior.study.report import page
from relprior.study.sweeping import PACKAGED
from relprior.study.work import keys_of, perform, remaining, schedule, trained_by

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
pytestmark = pytest.mark.filterwarnings("error::relprior.errors.RelpriorWarning")

BASE = 'n = 6\nmethod = ["standard", "tied"]\n'
SMALL = BASE + "epochs = 2\nseeds = 2"


@pytest.fixture(autouse=True)
def brief_report(monkeypatch):
    monkeypatch.setattr(page, "render", lambda results, **_: f"{len(results.runs)} rows")


@pytest.fixture
def trained(monkeypatch):
    """The runs that sweeps have trained."""
    runs = []

    def recording(batch, device):
        runs.extend(map(trained_by, batch))
        return perform(batch, device)

    monkeypatch.setattr(workers, "perform", recording)
    return runs


def table(folder):
    return (folder / "runs.csv").read_bytes()


def lines(folder):
    journal = folder / "sweep.journal"
    return journal.read_bytes().count(b"\n") - 1 if journal.exists() else 0


def command(path, folder, *options):
    return [sys.executable, "-m", "relprior", "sweep", str(path), "-o", str(folder), *options]


def test_a_grown_study_trains_only_what_is_new_and_ends_as_a_fresh_one(study, tmp_path, trained):
    sweep(study(SMALL), tmp_path / "grown")
    trained.clear()
    path = study(BASE + "epochs = [1, 2, 5]\nseeds = 3")
    sweep(path, tmp_path / "grown")
    cells = sorted((run.seed, end) for run in trained for end in run.checkpoints)
    assert cells == sorted(2 * [(0, 1), (0, 5), (1, 1), (1, 5), (2, 1), (2, 2), (2, 5)])
    sweep(path, tmp_path / "fresh")
    assert table(tmp_path / "grown") == table(tmp_path / "fresh")
    assert not (tmp_path / "grown/earlier").exists()


def test_the_whole_study_of_the_paper_reuses_all_of_the_quick_one():
    quick, whole = (
        {key for work in schedule(read_study(PACKAGED / name)) for key in keys_of(work)}
        for name in ("headline.toml", "paper.toml")
    )
    assert len(quick) == 2 * 360
    assert quick < whole


def test_a_finished_study_trains_nothing(study, tmp_path, trained):
    path, shares = study(SMALL + "\nverify = true\nteach = 3"), []
    sweep(path, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    trained.clear()
    sweep(path, tmp_path, progress=shares.append)
    assert (trained, shares) == ([], [1])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("other", [SMALL + "\nlr = 0.1", BASE + "epochs = 2\nseeds = 1"])
def test_a_changed_or_shrunk_study_keeps_the_earlier_files_apart(study, tmp_path, trained, other):
    out = tmp_path / "out"
    sweep(study(SMALL), out)
    first = table(out)
    with pytest.warns(RelpriorWarning, match="now in"):
        sweep(study(other), out)
    sweep(study(other), tmp_path / "fresh")
    assert table(out) == table(tmp_path / "fresh")
    assert table(out / "earlier/1") == first
    assert (out / "earlier/1/report.html").read_text() == "4 rows"
    trained.clear()
    sweep(study(SMALL + "\n[[grid]]\n[[grid]]\nlr = 0.1" if "lr" in other else SMALL), out)
    assert trained == []


def test_earlier_verdicts_are_set_aside_but_a_users_own_lessons_stay(study, tmp_path):
    (tmp_path / "lessons.csv").write_text("day,subject\nMonday,French\n")
    sweep(study(SMALL + "\nverify = true"), tmp_path)
    with pytest.warns(RelpriorWarning):
        sweep(study(SMALL), tmp_path)
    assert not (tmp_path / "verdicts.csv").exists()
    assert (tmp_path / "earlier/1/verdicts.csv").exists()
    assert "French" in (tmp_path / "lessons.csv").read_text()


def test_a_table_that_someone_annotated_is_kept(study, tmp_path):
    sweep(study(SMALL), tmp_path)
    (tmp_path / "runs.csv").write_bytes(annotated := table(tmp_path).replace(b"\n", b",note\n"))
    with pytest.warns(RelpriorWarning):
        sweep(study(SMALL), tmp_path)
    assert table(tmp_path / "earlier/1") == annotated


def test_a_table_without_its_journal_is_not_reused(study, tmp_path, trained):
    sweep(study(SMALL), tmp_path)
    (tmp_path / "sweep.journal").unlink()
    sweep(study(SMALL), tmp_path)
    assert len(trained) == 2 * 4


def test_the_results_of_other_code_are_not_reused_and_not_lost(
    study, tmp_path, trained, monkeypatch
):
    sweep(study(SMALL), tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "CODE", "relprior 9")
        sweep(study(SMALL), tmp_path)
    assert len(trained) == 2 * 4
    sweep(study(SMALL), tmp_path)
    assert len(trained) == 2 * 4


@pytest.mark.parametrize(
    "name", ["prior/tight_boundary.py", "relations/scaling.py", "training/boundary.py"]
)
def test_a_change_to_what_decides_a_result_makes_it_other_code(name, tmp_path, monkeypatch):
    copy = shutil.copytree(
        provenance._PACKAGE, tmp_path / "relprior", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(provenance, "_PACKAGE", copy)
    assert provenance._source_digest() in provenance.CODE
    (copy / name).write_bytes((copy / name).read_bytes() + b"CHANGED = True")
    assert provenance._source_digest() not in provenance.CODE


@pytest.mark.parametrize("name", ["runs.csv", "report.html", "sweep.journal"])
def test_someone_elses_file_is_refused_before_any_run(study, tmp_path, trained, name):
    (tmp_path / name).write_text("day,km\nMonday,5\n")
    with pytest.raises(InputError, match=f"{name} is .* Move it"):
        sweep(study(SMALL), tmp_path)
    assert (trained, (tmp_path / name).read_text()) == ([], "day,km\nMonday,5\n")


def test_a_quick_run_is_recorded_while_an_earlier_one_is_under_way(study, tmp_path, monkeypatch):
    def first_is_slow(batch, device):
        deadline = time.monotonic() + 30
        while batch[0].seed == 0 and lines(tmp_path) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return perform(batch, device)

    monkeypatch.setattr(workers, "perform", first_is_slow)
    assert len(sweep(study('n = 3\nmethod = "standard"\nseeds = 3'), tmp_path, jobs=2)) == 3


def test_the_stacks_that_are_left_are_those_that_were_planned(monkeypatch):
    monkeypatch.setattr("relprior.study.batches.STACK_UNITS", 4)
    costs = schedule({"n": 3, "epochs": [1, 2], "strength": [1, 3], "seeds": 5, "verify": True})
    planned = list(stacks(remaining(costs, ())))
    done = {key for stack in planned[::3] for key in perform(stack)}
    assert set(stacks(remaining(costs, done))) == set(planned) - set(planned[::3])


@posix
def test_a_busy_folder_is_refused_and_a_killed_sweep_carries_on(study, tmp_path, trained):
    path, out = study('n = 10\nmethod = "erbp-l2"\nepochs = 100\nseeds = 40'), tmp_path / "out"
    with subprocess.Popen(command(path, out, "-j", "1"), stderr=subprocess.DEVNULL) as first:
        try:
            while lines(out) < 3:
                assert first.poll() is None
                time.sleep(0.005)
            first.send_signal(signal.SIGSTOP)
            with pytest.raises(InputError, match="is busy"):
                sweep(path, out)
        finally:
            first.kill()
    finished = lines(out)
    sweep(path, out)
    assert 0 < len(trained) == 40 - finished
    sweep(path, tmp_path / "fresh")
    assert table(out) == table(tmp_path / "fresh")


@posix
def test_a_full_disk_exits_2_and_loses_nothing(study, tmp_path, trained):
    path, out = study(BASE + "seeds = 20"), tmp_path / "out"
    sweep(path, tmp_path / "fresh")
    limited = (
        "import resource, sys, relprior.cli; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)); sys.exit(relprior.cli.main())"
    )
    arguments = [sys.executable, "-B", "-c", limited, "sweep", path, "-o", out]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, (out / "sweep.journal").stat().st_size) == (2, 3000)
    assert "run the same sweep to carry on" in done.stderr
    assert "Traceback" not in done.stderr
    finished = lines(out)
    trained.clear()
    sweep(path, out)
    assert len(trained) == 40 - finished < 35
    assert table(out) == table(tmp_path / "fresh")


def test_an_interrupted_sweep_leaves_no_thread_training(tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    study = tmp_path / "study.toml"
    study.write_text(
        'n = 10\nmethod = "standard"\nseeds = 1\n[[grid]]\n[[grid]]\nlr = 0.001\nepochs = 1000000'
    )
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        rp.sweep(study, tmp_path / "out", jobs=2, progress=interrupt)
    for thread in set(threading.enumerate()) - before:
        thread.join(timeout=20)
        assert not thread.is_alive()
