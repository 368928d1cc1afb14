"""The job in the engine, and the floor under it."""

from job import Job, Trainer, stacked
from numba import njit

from relprior.training.engine.descent import add_to_moments, descend, flush, next_step
from relprior.training.engine.lanes import load
from relprior.training.engine.layout import BLOCKS, L1, L2, ROWS, START, STRENGTH, Machine, pack
from relprior.training.start import start_of
from relprior.training.trainers import train


def engine(job: Job) -> Trainer:
    """Unlike the peers, it is also timed while it draws the first weights and the orders."""
    X, y = job.data[:2]
    return lambda: stacked([train(job.settings(seed), X, y)[0] for seed in range(job.count)])


def floor(job: Job) -> Trainer:
    """The bare update of as many weights, from a constant gradient. It trains nothing."""
    adam, lr, norm = job.optimizer == "adam", job.lr, L1 if job.norm == "l1" else L2

    @njit(error_model="numpy", _nrt=False)
    def updates(machine: Machine, steps: int) -> None:
        state, last = machine.state, machine.layers[-1]
        gradient = load(state, (STRENGTH, 0, 0))
        for _ in range(steps):
            step = next_step(machine, adam, lr)
            for row in range(last[START] + last[BLOCKS] * last[ROWS]):
                if step.adam:
                    add_to_moments(state, row, 1, gradient, norm, gradient)
                descend(state, row, 1, gradient, norm, gradient, step)
            flush(machine)

    machine = pack(start_of(job.settings(), job.data.X_train, 2), job.settings(), 1)
    return lambda: updates(machine, job.steps) or []
