"""The compiled training loops: one for any run, and a quicker one for shallow runs."""

from collections.abc import Callable

from numpy.typing import NDArray

from relprior.training.engine import shallow
from relprior.training.engine.compilation import cached, inlined, short_loops, source_digest
from relprior.training.engine.descent import flush, next_step, shrink_groups, update
from relprior.training.engine.layout import Examples, Machine
from relprior.training.engine.propagation import (
    backward,
    extras_position,
    fill_pool,
    forward,
    readout_error,
    set_row,
)

Kernel = Callable[[Machine, Examples, NDArray, NDArray, bool], None]


def run_epochs(
    machine: Machine, examples: Examples, orders: NDArray, rates: NDArray, adam: bool
) -> None:
    """Train for one epoch on each row of `orders`, at the learning rates in `rates`."""
    kernel = _shallow if shallow.is_shallow(machine) else _general
    kernel(machine, examples, orders, rates, adam)


@inlined
def _run_epoch(machine: Machine, examples: Examples, order: NDArray, adam: bool, lr: float) -> None:
    short_loops()
    inputs, fused, labels, weights = examples
    batch_size, readout = machine.activity.shape[1], len(machine.layers) - 1
    for start in range(0, len(order), batch_size):
        batch = min(batch_size, len(order) - start)
        for example in range(batch):
            row = order[start + example]
            set_row(machine.activity[0, example], inputs[row])
            set_row(machine.activity[1, example, extras_position(machine) :], fused[row])
        for layer in range(readout):
            forward(machine, layer, batch)
            if layer == 0 and len(machine.pool):
                for example in range(batch):
                    fill_pool(machine, example)
        for example in range(batch):
            row = order[start + example]
            readout_error(machine, example, labels[row], weights[row], batch)
        backward(machine, batch)

        step = next_step(machine, adam, lr)
        for layer in range(readout + 1):
            update(machine, layer, batch, step)
        if len(machine.groups):
            shrink_groups(machine, lr)
        flush(machine)


def _compile(digest: str) -> tuple[Kernel, Kernel]:
    # Naming the digest puts it in a kernel's closure, and so in the cache's key.
    @cached
    def general_epochs(
        machine: Machine, rows: Examples, orders: NDArray, rates: NDArray, adam: bool
    ) -> None:
        digest  # noqa: B018
        short_loops()
        for epoch in range(len(orders)):
            _run_epoch(machine, rows, orders[epoch], adam, rates[epoch])

    @cached
    def shallow_epochs(
        machine: Machine, rows: Examples, orders: NDArray, rates: NDArray, adam: bool
    ) -> None:
        digest  # noqa: B018
        short_loops()
        for epoch in range(len(orders)):
            shallow.run_epoch(machine, rows, orders[epoch], adam, rates[epoch])

    return general_epochs, shallow_epochs


_general, _shallow = _compile(source_digest())
