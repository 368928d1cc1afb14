"""Training a network: checking the job, and choosing among the three trainers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from relprior.checks import one_of
from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.training.forking import load_engine
from relprior.training.settings import Settings
from relprior.training.start import Descent, split_held, start_of

BACKENDS = ("auto", "engine", "torch")


class Job(NamedTuple):
    """One training, as `train` takes it."""

    settings: Settings
    X: ArrayLike
    y: ArrayLike
    classes: int = 2
    checkpoints: Sequence[int] | None = None


def train(
    settings: Settings,
    X: ArrayLike,
    y: ArrayLike,
    *,
    classes: int = 2,
    checkpoints: Sequence[int] | None = None,
    backend: str = "auto",
    device: str = "cpu",
    dtype: DTypeLike = np.float32,
) -> list[Network]:
    """Train on rows X with labels y in range(classes), and return a network for each checkpoint.

    Checkpoints are ascending numbers of epochs; by default, just `settings.epochs`. Both backends
    start from the same weights and see the rows in the same order.
    """
    held, runs = _prepare(Job(settings, X, y, classes, checkpoints), dtype)
    if choose_backend(backend, device) == "engine":
        return _after(held, (load_engine().train(*run) for run in runs))
    from relprior.training import reference

    return _after(held, (reference.train(*run, device) for run in runs))


def train_many(
    jobs: Iterable[Job],
    *,
    backend: str = "auto",
    device: str = "cpu",
    dtype: DTypeLike = np.float32,
) -> list[list[Network]]:
    """Return what `train` returns, for each job. PyTorch trains those of one shape as a stack."""
    prepared = (_prepare(job, dtype) for job in jobs)
    if choose_backend(backend, device) == "engine":
        return [
            _after(held, (load_engine().train(*run) for run in runs)) for held, runs in prepared
        ]
    from relprior.training import stacked

    ready = list(prepared)
    found = iter(stacked.train([run for _, runs in ready for run in runs], device))
    return [_after(held, islice(found, len(runs))) for held, runs in ready]


def choose_backend(backend: str, device: str) -> str:
    """Resolve "auto": the engine covers every setting, but runs only on the CPU."""
    on_cpu = str(device) == "cpu"
    if one_of("backend", backend, BACKENDS) == "engine" and not on_cpu:
        raise InputError(
            f"The engine runs on the CPU, but device is {device!r}. Use backend='torch' or 'auto'."
        )
    return "engine" if backend != "torch" and on_cpu else "torch"


def _prepare(job: Job, dtype: DTypeLike) -> tuple[tuple[Layer, ...], list[Descent]]:
    """Check a job, and return its held layers and the runs that train the others."""
    settings, X, y, classes, checkpoints = job
    X, y = np.asarray(X, dtype), np.asarray(y, np.intp)
    # The engine checks no bounds, so a wrong shape must never reach it.
    if len(y) == 0 or y.ndim != 1 or X.shape != (len(y), settings.relation.in_features):
        raise InputError(
            f"{settings.relation} trains on rows of {settings.relation.in_features} features with "
            f"one label each, but X has shape {X.shape} and y has shape {y.shape}."
        )
    if y.min() < 0 or y.max() >= classes:
        raise InputError(f"Labels must be from 0 to {classes - 1}, not {y.min()} to {y.max()}.")
    start, checkpoints = start_of(settings, X, classes), checkpoints or [settings.epochs]
    held: tuple[Layer, ...] = ()
    if settings.held:
        levels, start = split_held(start, settings.definition.levels)
        held, X = levels.layers, np.maximum(levels.logits(X), 0)
    # The rate depends on where the run ends, so each checkpoint is a run.
    if settings.definition.cools:
        return held, [
            Descent(replace(settings, epochs=end), start, X, y, [end]) for end in checkpoints
        ]
    return held, [Descent(settings, start, X, y, checkpoints)]


def _after(held: tuple[Layer, ...], runs: Iterable[Iterable[Network]]) -> list[Network]:
    """Put the held layers back in front of each network of each run."""
    return [replace(network, layers=held + network.layers) for run in runs for network in run]
