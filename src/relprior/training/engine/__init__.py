"""The reference trainer's computation, compiled for small networks.

A run is serial and releases the GIL, so a thread pool spreads many runs over all the cores.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from relprior.network import Network
from relprior.training import cancelling
from relprior.training.engine.kernel import run_epochs
from relprior.training.engine.layout import pack, pack_examples, unpack
from relprior.training.settings import Settings
from relprior.training.start import Start

_WORK_PER_CALL = 200_000_000
"""Weights times rows in one call of the kernel, during which Ctrl-C has to wait."""


def train(
    settings: Settings, start: Start, X: NDArray, y: NDArray, checkpoints: Sequence[int]
) -> Iterator[Network]:
    """Train from the weights of `start`, and yield the network after each checkpoint's epoch."""
    examples = pack_examples(start.network, X, y)
    machine = pack(start, settings, min(settings.batch_size, len(X)))
    shuffler = settings.shuffler()
    epochs_per_call = max(1, _WORK_PER_CALL // (machine.state[0].size * len(X)))
    done = 0
    for checkpoint in checkpoints:
        while done < checkpoint:
            cancelling.check()
            epochs = min(epochs_per_call, checkpoint - done)
            orders = np.tile(np.arange(len(X)), (epochs, 1))
            shuffler.permuted(orders, axis=1, out=orders)
            rates = settings.rates(done, done + epochs)
            run_epochs(machine, examples, orders, rates, settings.optimizer == "adam")
            done += epochs
        yield unpack(machine, start.network)
