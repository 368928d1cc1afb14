"""On a real cluster, started by Dask's own commands on the loopback address."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import relprior
from relprior.errors import InputError, MissingExtraError, RelpriorError
from relprior.study import sweep
from relprior.study.report import page

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("relprior.study.cluster")
schedulers = pytest.importorskip("relprior.schedulers")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
STUDY = 'n = 10\nmethod = ["standard", "tied"]\nepochs = [1, 2]\nseeds = 60'


@pytest.fixture(autouse=True)
def brief_report(monkeypatch):
    monkeypatch.setattr(page, "render", lambda results, **_: "")


@contextmanager
def dask(home, *arguments, first_on_path=None):
    """Run a command of Dask's in a folder of its own."""
    home.mkdir(exist_ok=True)
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(home)}
    if first_on_path:
        environment["PYTHONPATH"] = str(first_on_path)
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(home, address, **options):
    return dask(home, "worker", address, "--nthreads", "1", "--no-nanny", **options)


def await_workers(address, count):
    with distributed.Client(address, set_as_default=False) as client:
        deadline = time.monotonic() + 120
        while len(client.nthreads()) != count:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def without_relprior(folder):
    (folder / "relprior.py").write_text("raise ModuleNotFoundError(\"No module named 'relprior'\")")
    return folder


@contextmanager
def scheduler(home):
    file, options = home / "scheduler.json", {"first_on_path": without_relprior(home)}
    with dask(home, "scheduler", "--port", "0", "--scheduler-file", file, **options) as process:
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        yield process, json.loads(file.read_text())["address"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with scheduler(tmp_path_factory.mktemp("scheduler")) as (_, address):
        yield address


@pytest.fixture
def address(shared):
    await_workers(shared, 0)
    return shared


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(address, study, tmp_path):
    path, shares = study(STUDY), []
    sweep(path, tmp_path / "local")

    def kill_and_then_interrupt(share):
        shares.append(share)
        doomed.kill()
        if share > 0.7:
            raise KeyboardInterrupt

    with worker(tmp_path / "a", address) as doomed, worker(tmp_path / "b", address):
        await_workers(address, 2)
        with pytest.raises(KeyboardInterrupt):
            sweep(path, tmp_path / "out", scheduler=address, progress=kill_and_then_interrupt)
        assert shares[0] < 0.5
        sweep(path, tmp_path / "out", scheduler=address, progress=shares.append)
    assert shares == sorted(shares)
    assert (tmp_path / "out/runs.csv").read_bytes() == (tmp_path / "local/runs.csv").read_bytes()


def test_a_cluster_needs_neither_the_files_nor_the_lambdas_of_a_study(
    address, tmp_path, monkeypatch
):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples")
    gaps = make_pipeline(FunctionTransformer(lambda X: abs(X[:, :6] - X[:, 6:])), SVC())
    faces = {"train": "faces.csv", "target": "pair", "groups": "*_person"}
    study = {"task": {"faces": faces}, "method": gaps, "seeds": 2}
    with worker(tmp_path / "a", address):
        await_workers(address, 1)
        runs = sweep(study, tmp_path / "out", scheduler=address)
    assert runs.equals(sweep(study, tmp_path / "local"))
    assert runs["test_accuracy"].min() > 0.6


def test_a_scheduler_that_dies_is_an_error_and_not_a_wait(study, tmp_path, monkeypatch):
    monkeypatch.setattr(schedulers, "CONNECT_SECONDS", 2)
    with scheduler(tmp_path) as (process, address):
        submit = cluster._submit
        monkeypatch.setattr(cluster, "_submit", lambda *args: (submit(*args), process.kill())[0])
        with pytest.raises(RelpriorError, match="Lost the Dask scheduler"):
            sweep(study(STUDY), tmp_path / "out", scheduler=address)


def test_a_worker_without_relprior_is_named(address, study, tmp_path):
    with worker(tmp_path / "a", address, first_on_path=without_relprior(tmp_path)):
        await_workers(address, 1)
        with pytest.raises(InputError, match=r"worker at tcp://127.0.0.1:\d+ cannot import"):
            sweep(study(STUDY), tmp_path / "out", scheduler=address)


def test_a_worker_with_other_code_is_refused_whenever_it_joins(address, study, tmp_path):
    copy = shutil.copytree(Path(relprior.__file__).parent, tmp_path / "site/relprior")
    with (copy / "settings.py").open("a") as file:
        file.write("ADAM_EPSILON = 1e-7\n")
    with worker(tmp_path / "a", address, first_on_path=copy.parent):
        # The first sweep begins while the worker is still starting.
        for _ in range(2):
            with pytest.raises(InputError, match=r"has relprior .* This sweep needs relprior"):
                sweep(study(STUDY), tmp_path / "out", scheduler=address)


def test_a_cluster_without_workers_says_how_to_start_some(address, study, tmp_path, monkeypatch):
    monkeypatch.setattr(schedulers, "PATIENCE_SECONDS", 0)
    with pytest.raises(RelpriorError, match=f"dask worker {address}"):
        sweep(study(STUDY), tmp_path, scheduler=address)


def test_an_unreachable_scheduler_is_refused(study, tmp_path, monkeypatch):
    monkeypatch.setattr(schedulers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for address in (f"tcp://127.0.0.1:{port}", f"pigeon://127.0.0.1:{port}", "127.0.0.1:x"):
            with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
                sweep(study(STUDY), tmp_path, scheduler=address)


def test_a_missing_extra_is_named(shared, study, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "relprior.study.cluster")
    with pytest.raises(MissingExtraError, match=r"\[dask\]"):
        sweep(study(STUDY), tmp_path, scheduler=shared)
