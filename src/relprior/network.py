"""A network as plain arrays: what the trainers return, and all that prediction needs."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from relprior.relations import Relation
from relprior.relations.scaling import Scaling

Fusion = Literal["early", "mid"]
FUSED_LAYER = {"early": 0, "mid": 1}


class Layer(NamedTuple):
    """x ↦ weight·x + bias, with weight of shape (outputs, inputs) as in PyTorch."""

    weight: NDArray[np.floating]
    bias: NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Network:
    """Linear layers with a ReLU after each but the last, which is the readout.

    Under a fusion, the DR units of `relation` are appended to the input ("early") or to the
    first hidden layer ("mid"). A scaling, if there is one, comes before everything else,
    so `relation` is in the scaled inputs.
    """

    layers: tuple[Layer, ...]
    relation: Relation
    fusion: Fusion | None = None
    scaling: Scaling | None = None

    @property
    def dtype(self) -> np.dtype:
        """The type of the weights."""
        return self.layers[0].weight.dtype

    @property
    def finite(self) -> bool:
        """False if training diverged."""
        return all(np.isfinite(array).all() for layer in self.layers for array in layer)

    @property
    def fused_layer(self) -> int | None:
        """The index of the layer whose input ends with the DR units."""
        return FUSED_LAYER[self.fusion] if self.fusion else None

    def logits(self, X: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[np.floating]:
        """Return the outputs, of shape (rows, classes), computed in `dtype` or the weights' own."""
        with np.errstate(over="ignore", invalid="ignore"):
            X = self.scaling.apply(X) if self.scaling else X
            X = activity = np.asarray(X, dtype=dtype or self.dtype)
            for index, (weight, bias) in enumerate(self.layers):
                if index > 0:
                    np.maximum(activity, 0, out=activity)
                if index == self.fused_layer:
                    activity = np.concatenate([activity, self.relation.differences(X)], axis=-1)
                activity = activity @ weight.T
                activity += bias
        return activity

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Return the index of the largest output, for each row of X."""
        return self.logits(X).argmax(axis=-1)
