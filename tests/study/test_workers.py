import subprocess
import sys
from concurrent.futures import Future

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from relprior.study.workers import as_finished, serial_blas


def test_no_more_batches_are_in_flight_than_there_is_room_for():
    submitted = []

    def submit(batch):
        submitted.append(batch)
        (future := Future()).set_result(-batch)
        return future

    for taken, (batch, outcome) in enumerate(as_finished(range(50), submit, lambda: 3)):
        assert (outcome, len(submitted)) == (-batch, min(50, taken + 3))


def test_blas_is_serial_until_its_last_holder_leaves():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before, first, second = threads(), serial_blas(), serial_blas()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() <= {1}
        assert threads() == before


@pytest.mark.skipif(sys.platform == "win32", reason="a worker there cannot watch its parent")
def test_workers_do_not_outlive_a_killed_sweep():
    program = """if True:
        import itertools
        from relprior.study import workers
        workers.perform = abs
        for _ in workers.in_processes(itertools.count(), jobs=1):
            print(flush=True)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as sweep:
        assert sweep.stdout.readline()
        sweep.kill()
        sweep.communicate(timeout=60)  # The pipe ends only when the worker has let go of it too.
