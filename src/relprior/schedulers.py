"""Talking to a Dask scheduler. Import this only where the dask extra is known to be installed."""

import logging
import pkgutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import NamedTuple

import distributed

from relprior.errors import InputError, RelpriorError

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 20
"""How long a cluster may be without workers, as it is while they start or restart."""


class Job(NamedTuple):
    """What a kind of job asks of the workers, and how errors speak of it."""

    name: str
    code: str
    """`module:attribute` of a text that must be the same on every worker as here."""
    smaller: str
    """How to need less memory."""
    kept: str
    """What is not lost if the cluster fails."""

    def unfit(self, worker: str, fault: str, wanted: str | None = None) -> InputError:
        wanted = wanted or pkgutil.resolve_name(self.code)
        return InputError(
            f"{worker} {fault}. This {self.name} needs {wanted}. Install that on every worker."
        )


@contextmanager
def connected(address: str, job: Job) -> Iterator[distributed.Client]:
    """Yield a client of fit workers. Whatever befalls the cluster becomes an error of ours."""
    with _without_tracebacks(), _connect(address) as client:
        try:
            _check_workers(client, job)
            yield client
        except distributed.KilledWorker as error:
            raise RelpriorError(
                f"Several workers of {address} died on one task, perhaps for lack of memory. "
                f"Give them more, or {job.smaller}. {job.kept}"
            ) from error
        except ModuleNotFoundError as error:  # On a worker that joined after the check.
            raise job.unfit("A worker", f"lacks a module: {error}") from error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise RelpriorError(
                f"Lost the Dask scheduler at {address}. Start it again. {job.kept}"
            ) from error


def thread_count(client: distributed.Client, address: str, job: Job) -> Callable[[], int]:
    """Return a function that counts the cluster's threads, and raises if it has long had none."""
    threads, asked, had_workers = 0, -float("inf"), time.monotonic()

    def count() -> int:
        nonlocal threads, asked, had_workers
        if (now := time.monotonic()) - asked >= 1:
            if client.status != "running":
                raise ConnectionError(client.status)
            threads, asked = sum(client.nthreads().values()), now
            if threads:
                had_workers = now
            elif now - had_workers > PATIENCE_SECONDS:
                raise RelpriorError(
                    f"The Dask scheduler at {address} has had no workers for {PATIENCE_SECONDS} "
                    f"seconds. Start some with: dask worker {address}\n{job.kept}"
                )
        return threads

    return count


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Hide the tracebacks that Dask logs on losing its scheduler. Our error says it in a line."""

    def plain(record: logging.LogRecord) -> bool:
        return record.exc_info is None

    logger = logging.getLogger("distributed.client")
    logger.addFilter(plain)
    try:
        yield
    finally:
        logger.removeFilter(plain)


def _connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {str(error).rstrip('.')}. Give the "
            "address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error


def _check_workers(client: distributed.Client, job: Job) -> None:
    answers = client.run(pkgutil.resolve_name, job.code, on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, ImportError | AttributeError):
            raise job.unfit(f"The worker at {worker}", f"cannot import relprior: {answer}")
        if isinstance(answer, str) and answer != pkgutil.resolve_name(job.code):
            raise job.unfit(f"The worker at {worker}", f"has {answer}")
