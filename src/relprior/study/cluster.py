"""Perform batches on a Dask cluster. Work and outcomes travel as messages, never as files."""

import logging
import pickle
import pkgutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from relprior.errors import InputError, MissingExtraError, RelpriorError
from relprior.study.provenance import CODE
from relprior.study.results import Outcomes
from relprior.study.work import Batch, perform
from relprior.study.workers import Finished, as_finished, serial_blas

try:
    import distributed
except ImportError as error:
    raise MissingExtraError("Sweeping on a cluster", "dask") from error

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 20
"""How long a cluster may be without workers, as it is while they start or restart."""

_CARRY_ON = "The finished runs are kept, and the same sweep carries on from them."


def on_cluster(
    batches: Iterable[Batch], device: str | None, address: str, jobs: int | None
) -> Finished:
    """Yield each batch with its outcomes as soon as it ends. `jobs` caps those in flight."""
    with _without_tracebacks(), _connect(address) as client:
        try:
            _check_workers(client)
            submit = partial(_submit, client, device)
            yield from as_finished(batches, submit, _room(client, address, jobs))
        except distributed.KilledWorker as error:
            raise RelpriorError(
                f"Several workers of {address} died on one task, perhaps for lack of memory. "
                f"Give them more, or use smaller networks. {_CARRY_ON}"
            ) from error
        except ModuleNotFoundError as error:  # On a worker that joined after the check.
            raise _unfit("A worker", f"lacks a module: {error}") from error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise RelpriorError(
                f"Lost the Dask scheduler at {address}. Start it again. {_CARRY_ON}"
            ) from error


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


def _check_workers(client: distributed.Client) -> None:
    answers = client.run(pkgutil.resolve_name, "relprior.study.provenance:CODE", on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, ImportError | AttributeError):
            raise _unfit(f"The worker at {worker}", f"cannot import relprior: {answer}")
        if isinstance(answer, str) and answer != CODE:
            raise _unfit(f"The worker at {worker}", f"has {answer}")


def _unfit(worker: str, fault: str, wanted: str = CODE) -> InputError:
    return InputError(f"{worker} {fault}. This sweep needs {wanted}. Install that on every worker.")


def _submit(client: distributed.Client, device: str | None, batch: Batch) -> Any:
    # The scheduler unpickles each task. Sealed like this, it needs no relprior of its own.
    sealed = pickle.dumps(partial(_perform_as, CODE, batch, device))

    def relprior() -> Outcomes:
        return pickle.loads(sealed)()

    return client.submit(relprior, pure=False)


def _perform_as(code: str, batch: Batch, device: str | None) -> Outcomes:
    if code != CODE:
        raise _unfit("A worker", f"has {CODE}", wanted=code)
    with serial_blas():
        return perform(batch, device)


def _room(client: distributed.Client, address: str, jobs: int | None) -> Callable[[], int]:
    """Return a function that says how many tasks may be in flight, at the cluster's size now."""
    threads, asked, had_workers = 0, -float("inf"), time.monotonic()

    def room() -> int:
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
                    f"seconds. Start some with: dask worker {address}\n{_CARRY_ON}"
                )
        # Tasks that wait are what makes an adaptive cluster grow.
        return jobs or 2 * threads + 2

    return room
