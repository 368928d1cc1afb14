"""The compiled training loop."""

from collections.abc import Callable

from numpy.typing import NDArray

from relprior.training.engine.compilation import cached, inlined, short_loops, source_digest
from relprior.training.engine.descent import (
    FLUSH_EVERY,
    flush,
    next_step,
    shrink_groups,
    update,
    update_and_forward,
)
from relprior.training.engine.layout import NORM, PROXIMAL, Examples, Machine
from relprior.training.engine.propagation import (
    backward,
    extras_position,
    fill_pool,
    forward,
    readout_error,
)


@inlined
def _run_epoch(
    machine: Machine, examples: Examples, order: NDArray, adam: bool, lr: float, steps: int
) -> None:
    short_loops()
    inputs, fused, labels, weights = examples
    batch_size, readout = machine.activity.shape[1], len(machine.layers) - 1
    ahead = False  # Whether the last update has already run this batch through the first layer.
    for count, start in enumerate(range(0, len(order), batch_size), steps):
        batch = min(batch_size, len(order) - start)
        for example in range(batch):
            row = order[start + example]
            if not ahead:
                _copy(machine.activity[0, example], inputs[row])
            _copy(machine.activity[1, example, extras_position(machine) :], fused[row])
        for layer in range(readout):
            if layer > 0 or not ahead:
                forward(machine, layer, batch)
            if layer == 0 and len(machine.pool):
                for example in range(batch):
                    fill_pool(machine, example)
        for example in range(batch):
            row = order[start + example]
            readout_error(machine, example, labels[row], weights[row], batch)
        backward(machine, batch)

        step = next_step(machine, adam, lr)
        ahead = batch_size == 1 and machine.layers[0, NORM] <= PROXIMAL
        for layer in range(int(ahead), readout + 1):
            update(machine, layer, batch, step)
        if ahead:
            following = order[min(start + 1, len(order) - 1)]
            update_and_forward(machine, inputs[order[start]], inputs[following], step)
        if len(machine.groups):
            shrink_groups(machine, lr)
        if adam and count % FLUSH_EVERY == 0:
            flush(machine)


@inlined
def _copy(target: NDArray, source: NDArray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


def _compile(digest: str) -> Callable[[Machine, Examples, NDArray, NDArray, bool, int], None]:
    @cached
    def run_epochs(
        machine: Machine,
        examples: Examples,
        orders: NDArray,
        rates: NDArray,
        adam: bool,
        steps: int,
    ) -> None:
        """Train for one epoch on each row of `orders`, at the learning rates in `rates`.

        An order may be the rest of an epoch, or a part of it, that has already taken `steps` steps.
        """
        digest  # noqa: B018  # Naming it puts it in the closure, and so in the cache's key.
        short_loops()
        for epoch in range(len(orders)):
            _run_epoch(machine, examples, orders[epoch], adam, rates[epoch], steps)

    return run_epochs


run_epochs = _compile(source_digest())
