"""Long arrays, worked through in pieces on several cores or on a cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import joblib
import numpy as np
from numpy.typing import NDArray

Advance = Callable[[float], None]
"""Is told the share of a job that is done."""

_MOST_THREADS = 8


def unwatched(done: float) -> None:
    """The `Advance` of a job that nobody watches."""


def part_of(advance: Advance, part: int, parts: int) -> Advance:
    """Return the `Advance` of one of a job's equal parts, counted from 0."""
    return lambda done: advance((part + done) / parts)


def in_chunks(
    work: Callable[[NDArray], NDArray], rows: NDArray, size: int, advance: Advance = unwatched
) -> NDArray:
    """Return `work(rows)`, computed `size` rows at a time."""
    if len(rows) <= size:
        result = work(rows)
        advance(1.0)
        return result
    chunks, results = np.split(rows, range(size, len(rows), size)), []
    with ThreadPoolExecutor(min(joblib.cpu_count(), _MOST_THREADS)) as pool:
        for result in pool.map(work, chunks):
            results.append(result)
            advance(len(results) / len(chunks))
    return np.concatenate(results)


_spreader: ContextVar[Callable[..., NDArray]] = ContextVar("spreader", default=in_chunks)


def spread(
    work: Callable[[NDArray], NDArray], rows: NDArray, size: int, advance: Advance = unwatched
) -> NDArray:
    """Return `in_chunks`, from the cluster if one is in use. `work` can be pickled."""
    return _spreader.get()(work, rows, size, advance)


@contextmanager
def using(scheduler: str | None) -> Iterator[None]:
    """Let `spread` use the Dask cluster of a scheduler, if one is given."""
    if scheduler is None:
        yield
        return
    from relprior.records.cluster import spreader

    with spreader(scheduler) as on_cluster:
        token = _spreader.set(on_cluster)
        try:
            yield
        finally:
            _spreader.reset(token)
