"""A table model's networks and the units that they read: all that prediction needs."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.measures import Values
from relprior.models.table.units import Group, activity, places
from relprior.network import Layer

Member = tuple[Layer, ...]
"""One network: linear layers, with a ReLU after each but the last."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that read the same units. The logits are the mean of theirs."""

    groups: tuple[Group, ...]
    members: tuple[Member, ...]

    @property
    def classes(self) -> int:
        return len(self.members[0][-1].bias)

    def logits(self, V: Values) -> NDArray[np.float64]:
        """Return the outputs on a table's values, of shape (rows, classes)."""
        parts = [self.read(units) for units in activity(self.groups, V)]
        return np.concatenate([np.empty((0, self.classes)), *parts])

    def read(self, units: NDArray) -> NDArray[np.float64]:
        """Return the outputs on units of shape (rows, units).

        In float64, a row's answer does not depend on the rows that it is batched with.
        """
        units = units.astype(np.float64, copy=False)
        return np.divide(sum(run(member, units) for member in self.members), len(self.members))

    def pruned(self) -> "Ensemble":
        """Return the same function without the groups at rest, and the units that do nothing."""
        read = np.any([member[0].weight.any(axis=0) for member in self.members], axis=0)
        used = [bool(read[place].any()) for place in places(self.groups)]
        kept = np.repeat(used, [group.width for group in self.groups]).astype(bool)
        members = (
            _without_dead_units((Layer(first.weight[:, kept], first.bias), *others))
            for first, *others in self.members
        )
        return Ensemble(tuple(compress(self.groups, used)), tuple(members))

    def sharpened(self, factor: float) -> "Ensemble":
        """Return the ensemble whose logits are `factor` times these."""
        members = (
            (*hidden, Layer(*(np.float32(factor) * array for array in readout)))
            for *hidden, readout in self.members
        )
        return Ensemble(self.groups, tuple(members))


def run(member: Member, units: NDArray) -> NDArray:
    """Return one network's logits, in the precision of `units`."""
    for index, (weight, bias) in enumerate(member):
        units = (np.maximum(units, 0, out=units) if index else units) @ weight.T
        units += bias
    return units


def _without_dead_units(member: Member) -> Member:
    """Drop the hidden units that are 0 on all inputs from 0 to 1, but keep one in each layer."""
    layers, highest = list(member), np.ones(member[0].weight.shape[1])
    for index, (weight, bias) in ((i, layers[i]) for i in range(len(layers) - 1)):
        highest = np.maximum(weight, 0) @ highest + bias
        alive = highest > 0
        alive[0] = True
        highest, after = np.maximum(highest[alive], 0), layers[index + 1]
        layers[index] = Layer(weight[alive], bias[alive])
        layers[index + 1] = Layer(after.weight[:, alive], after.bias)
    return tuple(layers)
