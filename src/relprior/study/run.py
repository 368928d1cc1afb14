"""One run of a study: a pure function of a small, picklable description."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Final, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.network import Network
from relprior.prior.methods import FREE_UNITS
from relprior.study.relation_notation import relation_on
from relprior.tasks.catalogue import Problem, draw
from relprior.training.boundary import with_boundary
from relprior.training.settings import Settings
from relprior.training.strength import train_with_chosen_strength
from relprior.training.trainers import train

# The work of a step, in units of one weight's update under Adam, measured on the engine.
STEP_OVERHEAD = 500
UPDATE_COST = {"adam": 1.0, "sgd": 0.4}
AUTO_COST = 15
"""About how many runs' worth of training it takes to choose a strength."""

MAX_KEPT_WEIGHTS = 300_000_000

AUTO: Final = "auto"

_draw = lru_cache(maxsize=4)(draw)


class GridCell(NamedTuple):
    """One cell of a grid. `strength` and `reduction` are None for a method without a prior."""

    task: str
    n: int
    relation: str
    method: str
    hidden: int
    depth: int
    strength: float | Literal["auto"] | None
    reduction: str | None
    optimizer: str
    lr: float
    batch_size: int
    near_miss_share: float
    train_size: int | float
    noise: float


class Scores(NamedTuple):
    """What is measured at one checkpoint. An accuracy is None where there is nothing to score."""

    status: str
    truncated: bool
    train_rows: int
    train_accuracy: float | None = None
    test_accuracy: float | None = None
    near_miss_accuracy: float | None = None
    equal_accuracy: float | None = None
    chosen_strength: float | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """Train one network under `setting`, and score it after each of `checkpoints` epochs."""

    setting: GridCell
    checkpoints: tuple[int, ...]
    seed: int

    @property
    def data_key(self) -> tuple[int, str, int, float, float, float]:
        """The settings that decide the data. Runs that agree on them see the same rows."""
        setting = self.setting
        options = setting.near_miss_share, setting.train_size, setting.noise
        return self.seed, setting.task, setting.n, *options

    @property
    def chooses(self) -> bool:
        """Whether the strength is chosen from the training rows."""
        return self.setting.strength == AUTO

    @property
    def problem(self) -> Problem:
        """The training and test rows, drawn from the seed."""
        seed, task, n, share, train_size, noise = self.data_key
        return _draw(task, n, seed=seed, near_miss_share=share, train_size=train_size, noise=noise)

    @property
    def training(self) -> Settings:
        """The run as the trainers take it. Under "auto" its strength is a placeholder."""
        return _settings(self.setting, self.checkpoints[-1], self.seed)


@lru_cache(maxsize=4)
def _settings(setting: GridCell, epochs: int, seed: int) -> Settings:
    return Settings(
        relation=relation_on(setting.task, setting.n, setting.relation),
        method=setting.method,
        hidden=setting.hidden,
        depth=setting.depth,
        strength=1.0 if setting.strength == AUTO else setting.strength or 0.0,
        reduction=setting.reduction or "sum",
        optimizer=setting.optimizer,
        lr=setting.lr,
        epochs=epochs,
        batch_size=setting.batch_size,
        seed=seed,
        truncate=True,
    )


def networks(run: Run) -> list[Network]:
    """Train, and return the network at each checkpoint."""
    return [network for network, _ in _trained(run, None)]


def scored_networks(
    runs: Sequence[Run], device: str | None = None
) -> Iterator[list[tuple[Network, Scores]]]:
    """Train with the engine, or with PyTorch on a device. Yield each run's scored checkpoints."""
    if device is None or any(run.chooses for run in runs):
        trained = (_trained(run, device) for run in runs)
    else:
        trained = ([(network, None) for network in found] for found in _stacked(runs, device))
    for run, found in zip(runs, trained, strict=True):
        problem, truncated = run.problem, run.training.truncated
        yield [
            (network, _score(network, problem, truncated)._replace(chosen_strength=chosen))
            for network, chosen in found
        ]


def cost(run: Run) -> float:
    """Estimate the work of a run. A core does some billions of these units a second."""
    setting, settings, (rows, features) = run.setting, run.training, run.problem.X_train.shape
    weights = _weights(features, setting.hidden, setting.depth)
    _require_room_for_checkpoints(run, weights)
    # Only the free layers are trained. "auto" seldom looks further than the strongest prior.
    if settings.held or (settings.two_level and run.chooses):
        spare = setting.hidden - 2 * settings.relation.comparisons
        weights = _weights(len(settings.relation.matches) + spare, FREE_UNITS, setting.depth)
    passes = UPDATE_COST[setting.optimizer] / min(setting.batch_size, rows) + 0.2
    epochs = run.checkpoints[-1]
    if run.chooses:
        epochs = AUTO_COST * sum(run.checkpoints)
    elif settings.definition.cools:
        epochs = sum(run.checkpoints)
    return epochs * rows * (STEP_OVERHEAD + weights * passes)


def _weights(features: int, width: int, depth: int) -> int:
    return width * (features + (depth - 1) * width)


def _require_room_for_checkpoints(run: Run, weights: int) -> None:
    if weights * len(run.checkpoints) > MAX_KEPT_WEIGHTS:
        raise InputError(
            f"A run would keep {len(run.checkpoints):,} checkpoints of {weights:,} weights each, "
            f"and the limit is {MAX_KEPT_WEIGHTS:,} in all. List fewer epochs."
        )


def _stacked(runs: Sequence[Run], device: str) -> list[list[Network]]:
    from relprior.training.trainers import Job, train_many

    jobs = [
        Job(run.training, data.X_train, data.y_train, data.classes, run.checkpoints)
        for run in runs
        for data in [run.problem]
    ]
    trained = train_many(jobs, backend="torch", device=device) if jobs else []
    return [_finished(run, found) for run, found in zip(runs, trained, strict=True)]


def _finished(run: Run, trained: list[Network]) -> list[Network]:
    X, y = run.problem.X_train, run.problem.y_train
    return [with_boundary(run.training, network, X, y) for network in trained]


def _trained(run: Run, device: str | None) -> list[tuple[Network, float | None]]:
    """Return the network at each checkpoint, and under "auto" the strength chosen for it."""
    problem, settings = run.problem, run.training
    X, y = problem.X_train, problem.y_train
    backend = "engine" if device is None else "torch"
    fit = partial(train, classes=problem.classes, backend=backend, device=device or "cpu")
    if not run.chooses:
        found = fit(settings, X, y, checkpoints=run.checkpoints)
        return [(network, None) for network in _finished(run, found)]

    def last(settings: Settings, X: NDArray, y: NDArray) -> Network:
        return with_boundary(settings, fit(settings, X, y)[-1], X, y)

    # The best strength depends on how long training lasts, so each checkpoint has its own.
    ends = (replace(settings, epochs=epochs) for epochs in run.checkpoints)
    choices = (train_with_chosen_strength(end, X, y, last) for end in ends)
    return [(network, chosen.strength) for chosen, network in choices]


def _score(network: Network, problem: Problem, truncated: bool) -> Scores:
    rows = len(problem.y_train)
    if not network.finite:
        return Scores("diverged", truncated, rows)
    right = network.predict(problem.X_test) == problem.y_test
    scores = Scores(
        "ok",
        truncated,
        rows,
        train_accuracy=_share(network.predict(problem.X_train) == problem.y_train),
        test_accuracy=_share(right),
    )
    if problem.near_misses is None:
        return scores
    return scores._replace(
        near_miss_accuracy=_share(network.predict(problem.near_misses) == 1),
        equal_accuracy=_share(right[problem.y_test == 0]),
    )


def _share(right: NDArray[np.bool_]) -> float | None:
    return int(np.count_nonzero(right)) / len(right) if len(right) else None
