"""Chunks of the search and of the grading, on a Dask cluster."""

import hashlib
import operator
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from relprior.errors import MissingExtraError

try:
    import dask
    import distributed
except ImportError as error:
    raise MissingExtraError("Linking on a cluster", "dask") from error

from relprior.schedulers import Job, connected, thread_count

Work = Callable[[NDArray], NDArray]


def _source_digest() -> str:
    sources = (path.read_text("utf-8") for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:12]


CODE = f"relprior {sys.modules['relprior'].__version__}+{_source_digest()}"
_LINKAGE = Job("linkage", f"{__name__}:CODE", "link smaller tables", "No file was changed.")


@contextmanager
def spreader(address: str) -> Iterator[Callable[..., NDArray]]:
    """Yield a function that returns what `in_chunks` does, from the workers of a scheduler."""
    with connected(address, _LINKAGE) as client:
        yield partial(_on_cluster, client, address)


def _on_cluster(
    client: distributed.Client,
    address: str,
    work: Work,
    rows: NDArray,
    size: int,
    advance: Callable[[float], None],
) -> NDArray:
    # Scattered data would die with its workers. The scheduler keeps a task, and can run it again.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        sealed = pickle.dumps(partial(_perform_as, CODE, work))
        loaded = client.submit(pickle.loads, sealed, pure=False)
        chunks = np.split(rows, range(size, len(rows), size))
        futures = [client.submit(operator.call, loaded, chunk, pure=False) for chunk in chunks]
    require_workers, results = thread_count(client, address, _LINKAGE), list[NDArray]()
    while len(results) < len(futures):
        require_workers()
        with suppress(TimeoutError):
            results.append(futures[len(results)].result(timeout=5))
            futures[len(results) - 1].release()
            advance(len(results) / len(futures))
    return np.concatenate(results)


def _perform_as(code: str, work: Work, rows: NDArray) -> NDArray:
    if code != CODE:
        raise _LINKAGE.unfit("A worker", f"has {CODE}", wanted=code)
    return work(rows)
