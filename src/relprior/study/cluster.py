"""Perform batches on a Dask cluster. Work and outcomes travel as messages, never as files."""

import pickle
from collections.abc import Iterable
from functools import partial
from typing import Any

from relprior.errors import MissingExtraError, RelpriorError
from relprior.study.provenance import CODE
from relprior.study.results import Outcomes
from relprior.study.work import Batch, perform
from relprior.study.workers import Finished, as_finished, serial_blas

try:
    import cloudpickle
    import distributed
except ImportError as error:
    raise MissingExtraError("Sweeping on a cluster", "dask") from error

from relprior.schedulers import Job, connected, thread_count

_KEPT = "The finished runs are kept, and the same sweep carries on from them."
_SWEEP = Job(
    "sweep",
    "relprior.study.provenance:CODE",
    "use smaller networks",
    _KEPT,
)


def on_cluster(
    batches: Iterable[Batch], device: str | None, address: str, jobs: int | None
) -> Finished:
    """Yield each batch with its outcomes as soon as it ends. `jobs` caps those in flight."""
    with connected(address, _SWEEP) as client:
        threads = thread_count(client, address, _SWEEP)

        def room() -> int:
            usual = 2 * threads() + 2  # Tasks that wait are what makes an adaptive cluster grow.
            return jobs or usual

        try:
            yield from as_finished(batches, partial(_submit, client, device), room)
        except ModuleNotFoundError as error:
            raise RelpriorError(
                f"A worker cannot load an estimator: {error}. Install that there, or define the "
                f"estimator in your script or notebook. {_KEPT}"
            ) from error


def _submit(client: distributed.Client, device: str | None, batch: Batch) -> Any:
    # The scheduler unpickles each task. Sealed like this, it needs no relprior of its own.
    sealed = cloudpickle.dumps(partial(_perform_as, CODE, batch, device))

    def relprior() -> Outcomes:
        return pickle.loads(sealed)()

    return client.submit(relprior, pure=False)


def _perform_as(code: str, batch: Batch, device: str | None) -> Outcomes:
    if code != CODE:
        raise _SWEEP.unfit("A worker", f"has {CODE}", wanted=code)
    with serial_blas():
        return perform(batch, device)
