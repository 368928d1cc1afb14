"""Training a network: checking the job, and choosing among the three trainers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from relprior.checks import one_of
from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.relations import equality
from relprior.training.forking import load_engine
from relprior.training.rows import Rows, on_demand, take
from relprior.training.settings import Settings
from relprior.training.start import Descent, Progress, split_held, start_of

BACKENDS = ("auto", "engine", "torch")


class Job(NamedTuple):
    """One training, as `train` takes it."""

    settings: Settings
    X: ArrayLike | Rows
    y: ArrayLike
    classes: int = 2
    checkpoints: Sequence[int] | None = None
    weights: ArrayLike | None = None


def train(
    settings: Settings,
    X: ArrayLike | Rows,
    y: ArrayLike,
    *,
    classes: int = 2,
    checkpoints: Sequence[int] | None = None,
    weights: ArrayLike | None = None,
    progress: Progress | None = None,
    backend: str = "auto",
    device: str = "cpu",
    dtype: DTypeLike = np.float32,
) -> list[Network]:
    """Train on rows X with labels y in range(classes), and return a network for each checkpoint.

    Checkpoints are ascending numbers of epochs; by default, just `settings.epochs`. A row's weight
    multiplies its cross entropy, and a batch's mean is still over its rows. Both backends start
    from the same weights and see the rows in the same order. Only the engine reads `Rows` a chunk
    at a time.
    """
    in_engine = choose_backend(backend, device) == "engine"
    held, runs = _prepare(Job(settings, X, y, classes, checkpoints, weights), dtype, in_engine)
    if in_engine:
        trainer = load_engine().train
    else:
        from relprior.training import reference

        trainer = partial(reference.train, device=device)
    return _after(held, map(trainer, runs, _shares(runs, progress)))


def train_many(
    jobs: Iterable[Job],
    *,
    backend: str = "auto",
    device: str = "cpu",
    dtype: DTypeLike = np.float32,
) -> list[list[Network]]:
    """Return what `train` returns, for each job. PyTorch trains those of one shape as a stack."""
    if choose_backend(backend, device) == "engine":
        prepared = (_prepare(job, dtype, in_engine=True) for job in jobs)
        return [_after(held, map(load_engine().train, runs)) for held, runs in prepared]
    from relprior.training import stacked

    ready = [_prepare(job, dtype) for job in jobs]
    found = iter(stacked.train([run for _, runs in ready for run in runs], device))
    return [_after(held, islice(found, len(runs))) for held, runs in ready]


def compile_engine(batch_size: int) -> None:
    """Have the engine compile and cache its kernel for a batch size, by taking one step."""
    settings = Settings(
        relation=equality(1), method="standard", hidden=1, epochs=1, batch_size=batch_size
    )
    train(settings, np.zeros((batch_size, 2)), np.zeros(batch_size))


def choose_backend(backend: str, device: str) -> str:
    """Resolve "auto": the engine covers every setting, but runs only on the CPU."""
    on_cpu = str(device) == "cpu"
    if one_of("backend", backend, BACKENDS) == "engine" and not on_cpu:
        raise InputError(
            f"The engine runs on the CPU, but device is {device!r}. Use backend='torch' or 'auto'."
        )
    return "engine" if backend != "torch" and on_cpu else "torch"


def _prepare(
    job: Job, dtype: DTypeLike, in_engine: bool = False
) -> tuple[tuple[Layer, ...], list[Descent]]:
    """Check a job, and return its held layers and the runs that train the others."""
    settings, classes, y = job.settings, job.classes, np.asarray(job.y, np.intp)
    X: Any = job.X if on_demand(job.X) else np.asarray(job.X, dtype)
    # The engine checks no bounds, so a wrong shape must never reach it.
    if len(y) == 0 or y.ndim != 1 or X.shape != (len(y), settings.relation.in_features):
        raise InputError(
            f"{settings.relation} trains on rows of {settings.relation.in_features} features with "
            f"one label each, but X has shape {X.shape} and y has shape {y.shape}."
        )
    if y.min() < 0 or y.max() >= classes:
        raise InputError(f"Labels must be from 0 to {classes - 1}, not {y.min()} to {y.max()}.")
    weights = _row_weights(job.weights, len(y), dtype)
    if on_demand(X) and (settings.two_level or not in_engine):
        X = take(X, np.arange(len(y)), dtype)
    start, checkpoints = start_of(settings, X, classes, dtype), job.checkpoints or [settings.epochs]
    held: tuple[Layer, ...] = ()
    if settings.held:
        levels, start = split_held(start, settings.definition.levels)
        held, X = levels.layers, np.maximum(levels.logits(X), 0)
    # The rate depends on where the run ends, so each checkpoint is a run.
    if settings.definition.cools:
        return held, [
            Descent(replace(settings, epochs=end), start, X, y, [end], weights)
            for end in checkpoints
        ]
    return held, [Descent(settings, start, X, y, checkpoints, weights)]


def _row_weights(given: ArrayLike | None, rows: int, dtype: DTypeLike) -> NDArray:
    weights = np.ones(rows, dtype) if given is None else np.array(given, dtype)
    if weights.shape != (rows,):
        raise InputError(f"Give a weight for each of the {rows} rows, not shape {weights.shape}.")
    if len(wrong := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise InputError(f"A row's weight must be finite and at least 0, not {wrong[0]}.")
    return weights


def _shares(runs: Sequence[Descent], progress: Progress | None) -> Iterator[Progress]:
    """Yield for each run a callback that turns its own share done into the share of them all."""
    before, total = 0, sum(run.checkpoints[-1] for run in runs)

    def report(before: int, epochs: int, share: float) -> None:
        if progress:
            progress((before + share * epochs) / total)

    for run in runs:
        yield partial(report, before, run.checkpoints[-1])
        before += run.checkpoints[-1]


def _after(held: tuple[Layer, ...], runs: Iterable[Iterable[Network]]) -> list[Network]:
    """Put the held layers back in front of each network of each run."""
    return [replace(network, layers=held + network.layers) for run in runs for network in run]
