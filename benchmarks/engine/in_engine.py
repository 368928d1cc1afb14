"""The job in the engine, and the floor under it."""

from job import Job, Trainer, stacked
from numba import njit
from numpy.typing import NDArray

from relprior.training.engine.descent import Step, descend
from relprior.training.engine.lanes import load
from relprior.training.engine.layout import L1, L2, STRENGTH, pack
from relprior.training.start import start_of
from relprior.training.trainers import train


def engine(job: Job) -> Trainer:
    """Unlike the peers, it is also timed while it draws the first weights and the orders."""
    X, y = job.data[:2]
    return lambda: stacked([train(job.settings(seed), X, y)[0] for seed in range(job.count)])


def floor(job: Job) -> Trainer:
    """The bare update of as many weights, from a constant gradient. It trains nothing."""
    adam, lr, norm = job.optimizer == "adam", job.lr, L1 if job.norm == "l1" else L2

    @njit(error_model="numpy")
    def updates(state: NDArray, strength: NDArray, steps: int) -> None:
        gradient = load(strength, (0, 0))
        for _ in range(steps):
            for row in range(state.shape[1]):
                descend(state, row, 1, gradient, norm, gradient, Step(adam, lr, lr, 1e-8))

    machine = pack(start_of(job.settings(), job.data.X_train, 2), job.settings(), 1)
    return lambda: updates(machine.state, machine.state[STRENGTH], job.steps) or []
