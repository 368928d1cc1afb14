"""The reference trainer's computation, compiled for small networks.

A run is serial and releases the GIL, so a thread pool spreads many runs over all the cores.
"""

import math
import sys
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from relprior.network import Network
from relprior.training import cancelling
from relprior.training.engine.dead_units import STEPS_TO_DIE, set_aside_dead
from relprior.training.engine.kernel import run_epochs
from relprior.training.engine.layout import Machine, pack, pack_examples, unpack
from relprior.training.rows import on_demand, take
from relprior.training.settings import shuffler_of
from relprior.training.start import Descent, Progress

_WORK_PER_CALL = 200_000_000
"""Weights times rows in one call of the kernel, during which Ctrl-C has to wait."""
_SHARED_ORDERS = 2**17
"""Up to so many steps, the order of the rows is kept for the next runs with the same seed."""
_CHUNK = 2**18
"""About how many numbers of `Rows` are held at once: few enough to stay in the cache."""


def train(run: Descent, progress: Progress | None = None) -> Iterator[Network]:
    """Train from the start of a run, and yield the network after each checkpoint's epoch."""
    machine = pack(run.start, run.settings, min(run.settings.batch_size, len(run.X)))
    cancelling.check()
    for epochs in (_in_chunks if on_demand(run.X) else _in_epochs)(machine, run):
        cancelling.check()
        if progress:
            progress(epochs / run.checkpoints[-1])
        if epochs in run.checkpoints:
            yield unpack(machine, run.start.network)


def _in_epochs(machine: Machine, run: Descent) -> Iterator[float]:
    """Train on an array. After each call of the kernel, yield how many epochs are done."""
    settings, start, X, y, checkpoints, weights = run
    examples, adam = pack_examples(start.network, X, y, weights), settings.optimizer == "adam"
    epochs_per_call = max(1, _WORK_PER_CALL // (machine.state[0].size * len(X)))
    shuffler, short = shuffler_of(settings.seed), checkpoints[-1] * len(X) <= _SHARED_ORDERS
    # Dead units are sought after epochs that double, so that no checkpoint changes the rounding.
    steps = math.ceil(len(X) / settings.batch_size)
    done, search = 0, math.ceil(STEPS_TO_DIE / steps) if adam and not start.priors else sys.maxsize
    for checkpoint in checkpoints:
        while done < checkpoint:
            if done == search:
                set_aside_dead(machine, examples.inputs)
                search *= 2
            end = min(done + epochs_per_call, search, checkpoint)
            if short:
                orders = _first_orders(settings.seed, len(X), checkpoints[-1])[done:end]
            else:
                orders = _next_orders(shuffler, len(X), end - done)
            run_epochs(machine, examples, orders, settings.rates(done, end), adam)
            yield (done := end)


def _next_orders(shuffler: np.random.Generator, rows: int, epochs: int) -> NDArray[np.intp]:
    orders = np.tile(np.arange(rows), (epochs, 1))
    return shuffler.permuted(orders, axis=1, out=orders)


@lru_cache(maxsize=8)
def _first_orders(seed: int, rows: int, epochs: int) -> NDArray[np.intp]:
    return _next_orders(shuffler_of(seed), rows, epochs)


def _in_chunks(machine: Machine, run: Descent) -> Iterator[float]:
    """Do the same on `Rows`, with one call for each chunk of whole batches."""
    settings, (network, _), X, y, checkpoints, weights = run
    shuffler, adam, batch = settings.shuffler(), settings.optimizer == "adam", settings.batch_size
    size = batch * max(1, _CHUNK // (batch * X.shape[1]))
    for epoch in range(checkpoints[-1]):
        order, rate = shuffler.permutation(len(X)), settings.rates(epoch, epoch + 1)
        for first in range(0, len(X), size):
            rows = order[first : first + size]
            examples = pack_examples(network, take(X, rows, network.dtype), y[rows], weights[rows])
            run_epochs(machine, examples, np.arange(len(rows))[None], rate, adam)
            yield epoch + (first + len(rows)) / len(X)
