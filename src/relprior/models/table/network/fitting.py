"""Choosing the strength of a table's prior on held-out rows, and training under it.

The strongest prior lets the network read only the conditions that the search found. It is kept
unless the rows argue against it. The weaker ones offer every unit, under a group lasso.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import joblib
import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Values
from relprior.models.table.network.ensemble import Ensemble, Member
from relprior.models.table.network.held_out import Trial, trial_of
from relprior.models.table.network.members import Examples, Plan, trained
from relprior.models.table.search.evidence import CRISP
from relprior.models.table.units import Answer, Group
from relprior.training import cancelling
from relprior.training.start import Progress

RUNGS = ((1.2, 1, 64), (0.8, 1, 64), (0.45, 1, 64), (0.2, 2, 128), (0.1, 4, 256))
"""Strength, length and width. Rows that can bear a weak prior repay a larger network too."""
CONDITIONS_ALONE = Plan(strength=1e-4, steps=500, width=32, batch=256, lr=0.02, decay=0.02)
EXPLAINED = 0.02
"""If the conditions leave less than this share of the labels' entropy, nothing else is tried."""
MEMBERS = 2
FEWEST_STEPS, FEWEST_EPOCHS, MOST_STEPS = 400, 10, 3000
BATCH = 128
LARGE = 1000
"""A longer, wider run needs this many rows for each unit of its length."""
NEGLIGIBLE_LOSS = 0.001

Stage = Callable[[str], Progress]
"""Begins a stage of that name, and returns what to call with the share of it that is done."""


class Fitted(NamedTuple):
    """The final ensemble, and the trial of its plan. `strength` is None on the conditions alone."""

    ensemble: Ensemble
    trial: Trial
    strength: float | None


class Task(NamedTuple):
    """What every training of one fit shares."""

    V: Values
    y: NDArray[np.intp]
    weights: NDArray[np.float64]
    folds: Sequence[NDArray[np.bool_]]  # Each holds out some of the first rows, or of them all.
    seed: int
    device: str


def fit_ensemble(
    task: Task, found: Sequence[Condition], offered: Callable[[], list[Group]], stage: Stage
) -> Fitted:
    """Return the ensemble under the strongest prior that held-out rows do not argue against."""
    with _threads() as spread:
        trainer = _Trainer(task, spread, stage)
        narrow = Examples.of([Answer(each) for each in found], task.V, task.y, task.weights)
        plain = trainer.trial(narrow, CONDITIONS_ALONE, "Trying the conditions alone")
        entropy = _entropy(task)
        if plain.loss > EXPLAINED * entropy and (groups := offered()):
            wide = Examples.of(groups, task.V, task.y, task.weights)
            rung, trial = trainer.descend(wide, entropy)
            if (found and plain.loss > CRISP * entropy) or trial.beats(plain, 2):
                plan = _plan(rung, len(task.y), final=True)
                return Fitted(trainer.final(wide, plan, trial, MEMBERS), trial, plan.strength)
        return Fitted(trainer.final(narrow, CONDITIONS_ALONE, plain, 1), plain, None)


class _Trainer(NamedTuple):
    task: Task
    spread: Callable[..., Iterable[Member]]
    stage: Stage

    def descend(self, examples: Examples, entropy: float) -> tuple[int, Trial]:
        """Weaken the prior for as long as that helps. The first rungs may hold everything at 0."""
        folds, trials = self.task.folds, []
        together = 1 if len(folds) > 1 else 2  # So that two cores have work.
        for first in range(0, len(RUNGS), together):
            rungs = range(len(RUNGS))[first : first + together]
            plans = [_plan(rung, int((~folds[0]).sum())) for rung in rungs]
            trials += self.trials(examples, plans, f"Trying strength {plans[-1].strength:g}")
            losses = [trial.loss for trial in trials]
            idle = first < 3 and all(abs(loss / entropy - 1) < EXPLAINED for loss in losses)
            if len(trials) > 2 and losses[-1] > min(losses[:-1]) - NEGLIGIBLE_LOSS and not idle:
                break
        best = trials[int(np.argmin(losses))]
        return next((rung, each) for rung, each in enumerate(trials) if not best.beats(each, 1))

    def trial(self, examples: Examples, plan: Plan, name: str) -> Trial:
        return self.trials(examples, [plan], name)[0]

    def trials(self, examples: Examples, plans: Sequence[Plan], name: str) -> list[Trial]:
        folds = self.task.folds
        kept = [examples.only(np.flatnonzero(~fold)) for fold in folds]
        members = iter(self.members([(rows, plan) for plan in plans for rows in kept], name))
        held = [examples.only(np.flatnonzero(fold)) for fold in folds]
        return [trial_of([next(members) for _ in folds], held) for _ in plans]

    def final(self, examples: Examples, plan: Plan, trial: Trial, count: int) -> Ensemble:
        members = self.members([(examples, plan)] * count, "Training on all rows")
        return Ensemble(tuple(examples.groups), tuple(members)).pruned().sharpened(trial.sharpness)

    def members(self, jobs: Sequence[tuple[Examples, Plan]], name: str) -> list[Member]:
        advance, done = self.stage(name), [0.0] * len(jobs)

        def report(job: int, share: float) -> None:
            done[job] = share
            advance(sum(done) / len(done))

        def train(job: int) -> Member:
            examples, plan = jobs[job]
            examples = examples.merged() if plan is CONDITIONS_ALONE else examples
            return trained(
                examples, plan, self.task.seed + job, self.task.device, partial(report, job)
            )

        return list(self.spread(train, range(len(jobs))))


def _plan(rung: int, rows: int, *, final: bool = False) -> Plan:
    strength, length, width = RUNGS[rung]
    steps = min(max(FEWEST_STEPS, FEWEST_EPOCHS * rows // BATCH), MOST_STEPS) * length
    if rows < LARGE * length:
        steps, width = steps // length, RUNGS[0][2]
    elif final and length > 2:
        steps *= 2
    return Plan(strength, steps, width, BATCH, lr=0.08 / width**0.5, decay=0.07 * length)


def _entropy(task: Task) -> float:
    shares = np.bincount(task.y, task.weights) / task.weights.sum()
    return float(-(shares * np.log(shares)).sum())


@contextmanager
def _threads() -> Iterator[Callable[..., Iterable[Member]]]:
    """Yield a parallel `map`. Whatever ends the block, Ctrl-C too, stops the threads' training."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(joblib.cpu_count(), "relprior", cancelling.obey, (stop,))
    try:
        yield pool.map
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
