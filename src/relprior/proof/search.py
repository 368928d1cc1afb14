"""The second stage: greedy bit flips, toward the inputs on which the network does worst.

Equal pairs and near misses come first. They lie on the relation's boundary, so they are the
counterexamples that a person, or a network in training, learns most from.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer
from relprior.proof.deadline import Deadline
from relprior.proof.regions import Region
from relprior.relations import Relation

STARTS = 8
MOST_STEPS = 50


@dataclass(frozen=True)
class Landscape:
    """How far the positive output leads the others, as a function of the bits, in float64."""

    layers: list[Layer]
    positive: int
    deadline: Deadline

    def margin(self, first: NDArray) -> NDArray:
        """Return the positive output minus the best other, from the first layer's sums."""
        outputs = first
        for weight, bias in self.layers[1:]:
            self.deadline.remaining()
            outputs = np.maximum(outputs, 0) @ weight.T + bias
        return outputs[:, self.positive] - np.delete(outputs, self.positive, axis=1).max(axis=1)

    def after_each_flip(self, first: NDArray, columns: NDArray, bits: NDArray) -> NDArray:
        """Return the margin with bit i flipped, which moves the first sums by ±columns[i]."""
        signs = 1 - 2 * bits[:, None]
        blocks = self.deadline.blocks(*columns.shape)
        return np.concatenate([self.margin(first + signs[rows] * columns[rows]) for rows in blocks])

    def climb(
        self, first: NDArray, columns: NDArray, bits: NDArray, sign: int, frozen: list[int]
    ) -> NDArray:
        """Return `bits` after flips that raise sign × margin, until no single flip does."""
        bits = bits.copy()
        for _ in range(MOST_STEPS):
            gain = sign * (self.after_each_flip(first, columns, bits) - self.margin(first[None]))
            gain[frozen] = 0
            flips = np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 0)]
            if not len(flips):
                break
            # Take the best 1, 2, 4, ... flips together, so that long inputs need few steps.
            counts = np.minimum(2 ** np.arange(len(flips).bit_length() + 1), len(flips))
            taken = np.arange(len(flips)) < counts[:, None]
            trials = first + (taken * (1 - 2 * bits[flips])) @ columns[flips]
            best = np.argmax(sign * self.margin(trials))
            first, flips = trials[best], flips[taken[best]]
            bits[flips] = 1 - bits[flips]
        return bits


def suspects(landscape: Landscape, relation: Relation, holding: Region) -> Iterator[NDArray]:
    """Yield inputs that are likely to be answered wrongly, always the same ones."""
    weight, bias = landscape.layers[0]
    singles = np.ascontiguousarray(weight.T)
    groups = np.ascontiguousarray(holding.restrict(landscape.layers[0]).weight.T)
    compared = np.unique([relation.left, relation.right])

    def equal_pair(z: NDArray) -> NDArray:
        return holding.inputs(z[None])[0]

    starts = np.random.default_rng(0).integers(2, size=(STARTS, holding.bits)).astype(float)
    starts[1], starts[2] = 0, 1
    near_misses = []
    for z in starts:
        first = z @ groups + bias
        yield equal_pair(landscape.climb(first, groups, z, -1, frozen=[]))

        x = equal_pair(z)
        odd = compared[landscape.after_each_flip(first, singles, x)[compared].argmax()]
        first = first + (1 - 2 * x[odd]) * singles[odd]
        x = equal_pair(landscape.climb(first, groups, z, +1, frozen=[holding.source[odd] - 2]))
        x[odd] = 1 - x[odd]
        near_misses.append((x, np.flatnonzero(holding.source == holding.source[odd]).tolist()))
        yield x

    for x, broken_group in near_misses:
        yield landscape.climb(x @ singles + bias, singles, x, +1, frozen=broken_group)
