"""On a cluster of two processes, on the loopback address."""

import os
import signal
import socket

import pytest
from polars.testing import assert_frame_equal

import relprior as rp
from relprior.records.features import candidates
from relprior.records.scoring import grader

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("relprior.records.cluster")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_local_result_though_its_workers_are_killed(
    client, people, monkeypatch
):
    monkeypatch.setattr(candidates, "_QUERIES_AT_ONCE", 2)
    monkeypatch.setattr(grader, "AT_ONCE", 500)
    doomed = list(client.run(os.getpid).values())

    def kill(stage, done):
        while stage == "Finding candidates" and done and doomed:
            os.kill(doomed.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    spread = rp.RecordMatcher().match(*people, scheduler=client.scheduler.address, progress=kill)
    assert not doomed
    assert len(spread.matches()) > 50
    assert_frame_equal(spread.pairs(), rp.RecordMatcher().match(*people).pairs(), check_exact=True)


def test_a_cluster_gives_the_local_entities(client, people):
    tables = dict(zip("ab", people, strict=True))
    spread = rp.RecordMatcher().resolve(tables, scheduler=client.scheduler.address)
    assert_frame_equal(spread.clusters, rp.RecordMatcher().resolve(tables).clusters)


def test_a_worker_with_other_code_is_refused(client, people, monkeypatch):
    client.wait_for_workers(1)
    monkeypatch.setattr(cluster, "CODE", "relprior 0")
    with pytest.raises(rp.InputError, match=r"has relprior .* This linkage needs relprior 0\."):
        rp.RecordMatcher().match(*people, scheduler=client.scheduler.address)


def test_a_scheduler_that_does_not_answer_is_named(people, monkeypatch):
    monkeypatch.setattr("relprior.schedulers.CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(rp.InputError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            rp.RecordMatcher().match(*people, scheduler=address)
