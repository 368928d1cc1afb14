"""Perform batches on this machine, and yield each with its outcomes as soon as it ends."""

import multiprocessing
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from multiprocessing import resource_tracker
from multiprocessing.pool import ThreadPool
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from relprior.errors import RelpriorError
from relprior.study.results import Outcomes
from relprior.study.work import Batch, perform
from relprior.training import cancelling
from relprior.training.trainers import compile_engine

Finished = Generator[tuple[Batch, Outcomes], None, None]

# Once Polars has installed its signal handler, Ctrl-C no longer ends a wait with no timeout.
POLL_SECONDS = 0.1

_blas_lock = threading.Lock()
_blas_holders: list[Any] = []


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread, until the last of the threads that ask for it has left.

    With more threads its sums round differently, and they compete with the sweep's own.
    """
    with _blas_lock:
        limit = _blas_holders[0] if _blas_holders else threadpool_limits(1, user_api="blas")
        _blas_holders.append(limit)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders.pop()
            if not _blas_holders:
                limit.restore_original_limits()


def in_threads(batches: Iterable[Batch], device: str | None, jobs: int) -> Finished:
    """Perform batches in threads, which start at once but share the GIL outside the kernel."""
    # Not ThreadPoolExecutor: after Ctrl-C, Python would wait for its runs before it exits.
    stop = threading.Event()
    with ThreadPool(jobs, cancelling.obey, [stop]) as pool, ExitStack() as on_leaving:
        on_leaving.callback(stop.set)
        ends = pool.imap_unordered(lambda batch: (batch, perform(batch, device)), batches)
        while True:
            try:
                end = ends.next(POLL_SECONDS)
            except multiprocessing.TimeoutError:
                continue
            except StopIteration:
                return
            yield end


def in_processes(batches: Iterable[Batch], jobs: int) -> Finished:
    """Perform batches in processes, which take a second or two to start but share no GIL."""
    # Not joblib.Parallel: when a sweep is killed, its workers stay behind and keep their memory.
    pool = ProcessPoolExecutor(jobs, initializer=_serve, initargs=(os.getpid(),))

    def submit(batch: Batch) -> Future[Outcomes]:
        with _interrupts_held():
            return pool.submit(perform, batch)

    try:
        # Two workers compile one kernel each, and all then load both from the disk.
        with _interrupts_held():
            compiling = [pool.submit(compile_engine, batch_size) for batch_size in (1, 2)]
        while wait(compiling, POLL_SECONDS).not_done:
            pass
        yield from as_finished(batches, submit, lambda: 2 * jobs)
    except BrokenExecutor as error:
        raise RelpriorError(
            "A worker process was killed, perhaps for lack of memory. The finished runs are "
            "kept. Run the same sweep to carry on, with fewer jobs if it happens again."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def as_finished(
    batches: Iterable[Batch], submit: Callable[[Batch], Any], room: Callable[[], int]
) -> Finished:
    """Keep up to `room()` batches in flight. `submit` returns a future."""
    waiting, flying = iter(batches), dict[Any, Batch]()
    landed: queue.SimpleQueue[Any] = queue.SimpleQueue()
    while True:
        for batch in islice(waiting, max(0, room() - len(flying))):
            flying[future := submit(batch)] = batch
            future.add_done_callback(landed.put)
        if not flying:
            return
        with suppress(queue.Empty):
            future = landed.get(timeout=POLL_SECONDS)
            try:
                outcomes = future.result(timeout=5)
            except TimeoutError:  # A cluster lost the result with its worker, and is redoing it.
                future.add_done_callback(landed.put)
            else:
                yield flying.pop(future), outcomes


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block Ctrl-C. Workers that start meanwhile inherit that, and so print no traceback."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would lift the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _serve(parent: int) -> None:
    """Set up a worker: it ignores Ctrl-C, and exits once the sweep's process has gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1, user_api="blas")
    # On Windows the parent may be a launcher, and its id never changes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
