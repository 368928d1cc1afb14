"""The training that every contender does: the paper's, at batch size 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

import relprior as rp
from relprior.network import Layer, Network
from relprior.training.settings import Settings

STRENGTH = 0.01
RATES = {"adam": 0.001, "sgd": 0.01}

Weights = Sequence[NDArray]
"""W₁, b₁, W₂ and b₂ as PyTorch lays them out, each with a leading axis over the networks."""

Trainer = Callable[[], Weights]
"""Does the whole job. It is called once before it is timed, so that it can compile."""


@dataclass(frozen=True)
class Job:
    """`count` networks on the same rows, each with its own first weights and order of rows."""

    n: int
    optimizer: str
    norm: str
    count: int = 1
    epochs: int = 1

    @cached_property
    def data(self) -> rp.tasks.Split:
        return rp.tasks.equality(self.n)

    @property
    def lr(self) -> float:
        return RATES[self.optimizer]

    @property
    def steps(self) -> int:
        return self.count * self.epochs * len(self.data.y_train)

    @property
    def default_matrix(self) -> NDArray:
        return rp.equality(self.n).default_matrix(self.settings().hidden)

    def settings(self, seed: int = 0) -> Settings:
        return Settings(
            relation=rp.equality(self.n),
            method=f"erbp-{self.norm}",
            hidden=max(30, 2 * self.n),
            strength=STRENGTH,
            optimizer=self.optimizer,
            lr=self.lr,
            epochs=self.epochs,
            seed=seed,
        )

    def first_weights(self) -> Weights:
        return stacked([self.settings(seed).initial_network(2) for seed in range(self.count)])

    def orders(self) -> NDArray:
        """Return the row that each network sees at each step, with shape (steps, networks)."""
        rows = np.tile(np.arange(len(self.data.y_train)), (self.epochs, 1))
        shufflers = (self.settings(seed).shuffler() for seed in range(self.count))
        return np.column_stack([each.permuted(rows, axis=1).ravel() for each in shufflers])

    def accuracy(self, weights: Weights) -> float:
        """Return the networks' mean accuracy on the test rows, in %."""
        networks = (
            Network((Layer(W1, b1), Layer(W2, b2)), rp.equality(self.n))
            for W1, b1, W2, b2 in zip(*weights, strict=True)
        )
        return 100 * np.mean(
            [net.predict(self.data.X_test) == self.data.y_test for net in networks]
        )


def stacked(networks: Sequence[Network]) -> Weights:
    arrays = ([array for layer in network.layers for array in layer] for network in networks)
    return [np.stack(each) for each in zip(*arrays, strict=True)]
