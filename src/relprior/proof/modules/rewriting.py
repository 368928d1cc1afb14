"""Rewriting a module's layers as linear ones with a ReLU between any two.

No layer is multiplied into its neighbour, which would hide its rounding. So whatever the module
may compute lies within the rounding bound of the new layers (see `rounding`).
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.network import Fusion, Layer, Network
from relprior.nn.conversion import Rescale
from relprior.nn.fusion import EarlyFusion, MidFusion
from relprior.nn.tied import TiedReadout
from relprior.proof.modules.tracing import Step
from relprior.proof.verifier import require_provable
from relprior.relations import Relation
from relprior.relations.scaling import Scaling

_BALLAST = 2.0**-60 * np.resize([1, -1], 16)
"""Terms that cancel, each of which makes the bound allow one more rounding. A kernel of BatchNorm
rounds a term up to 10 times, counting 4 for a GPU's 1/√, and computing its factor here adds 5.
Their size is far above what underflow loses, and far below any margin."""

_SMALLEST_FACTOR = 2.0**-100  # Far enough from subnormal numbers to keep its relative error.

_SIGNED: tuple[int, ...] = ()
_RECTIFIED = (1,)


@dataclass
class Stack:
    """The layers read so far, which leave the module with `width` values.

    Without `signs`, those are the last layer's outputs. With them, that layer has `width` units
    for each sign, and the values are Σᵢ signs[i]·relu(block i). The module's input must have the
    dtype and the device of `like`.
    """

    like: Tensor
    features: int
    width: int
    signs: tuple[int, ...]
    layers: list[Layer] = field(default_factory=list)
    scaling: Scaling | None = None
    fusion: Fusion | None = None
    fused: Relation | None = None

    @classmethod
    def of(cls, steps: list[Step], *, on_bits: bool) -> "Stack":
        """Return the stack of named layers. Only bits are known not to be negative."""
        linear = [
            part.weight
            for _, layer in steps
            for part in layer.modules()
            if isinstance(part, nn.Linear | TiedReadout)
        ]
        if not linear:
            raise InputError("The model has no Linear layer, so there is nothing to verify.")
        features = next(count for _, layer in steps if (count := _inputs(layer)) is not None)
        stack = cls(linear[0], features, features, _RECTIFIED if on_bits else _SIGNED)
        with np.errstate(all="ignore"):  # The verifier deals with weights that are not finite.
            for name, layer in steps:
                stack._add(name, layer)
        if stack.signs:
            stack._copy()
        return stack

    @property
    def dtype(self) -> np.dtype:
        """The type in which the module computes."""
        return np.dtype(f"float{8 * self.like.element_size()}")

    def network(self, relation: Relation) -> Network:
        """Return the network. A fusion brings its own relation."""
        return Network(tuple(self.layers), self.fused or relation, self.fusion, self.scaling)

    def _add(self, name: str, layer: nn.Module) -> None:
        if (inputs := _inputs(layer)) not in (None, self.width):
            raise InputError(
                f"{name} reads {inputs} values, but the layer before it gives {self.width}."
            )
        if isinstance(layer, nn.Linear | TiedReadout):
            self._append(*_weights(name, layer))
        elif isinstance(layer, nn.ReLU):
            self._rectify(0)
        elif isinstance(layer, nn.LeakyReLU):
            self._rectify(layer.negative_slope)
        elif isinstance(layer, nn.BatchNorm1d):
            self._normalise(name, layer)
        elif self.layers or self.fusion or (self.scaling and isinstance(layer, Rescale)):
            raise InputError(
                f"{name} is a {type(layer).__name__}, which can be verified only where it reads "
                "the model's input. Put it first."
            )
        elif isinstance(layer, Rescale):
            self.scaling = Scaling(*(_array(x).astype(float) for x in (layer.shift, layer.scale)))
            self.signs = _SIGNED
        elif isinstance(layer, EarlyFusion | MidFusion):
            self.fusion, self.fused = "early", layer.units.relation
            require_provable(self.fused)
            if isinstance(layer, MidFusion):
                self._add(name, layer.layer)
                self.fusion, self.signs = "mid", _RECTIFIED
            self.width += self.fused.comparisons

    def _append(self, weight: NDArray, bias: NDArray) -> None:
        """Add a linear layer that reads the values."""
        if self.layers:
            self._split()
            weight = np.hstack([sign * weight for sign in self.signs])
        self.layers.append(Layer(weight, bias))
        self.width, self.signs = len(bias), _SIGNED

    def _split(self) -> None:
        """Let signed outputs pass the ReLU: z = relu(z) − relu(−z)."""
        if not self.signs:
            self.layers[-1] = Layer(*(np.concatenate([x, -x]) for x in self.layers[-1]))
            self.signs = (1, -1)

    def _copy(self) -> None:
        """Add a layer whose outputs are the values."""
        self._append(np.eye(self.width, dtype=self.dtype), np.zeros(self.width, self.dtype))

    def _rectify(self, slope: float) -> None:
        """Apply z ↦ relu(z) − slope·relu(−z)."""
        if self.signs == _RECTIFIED:
            return
        if self.signs or not self.layers:
            self._copy()
        if slope == 0:
            self.signs = _RECTIFIED
            return
        self._split()
        factors = np.repeat([1, abs(slope)], self.width).astype(self.dtype)
        self.layers.append(Layer(np.diag(factors), np.zeros_like(factors)))
        self.signs = (1, -1 if slope > 0 else 1)

    def _normalise(self, name: str, norm: nn.BatchNorm1d) -> None:
        """Apply x ↦ αx − α·mean + bias, where α = weight / √(variance + eps).

        The three are terms of their own, so that the bound grows with each, even where they
        cancel. For that, the layer before gains units that are always 1.
        """
        mean, alpha, bias, gain = _normalisation(name, norm)
        if not self.layers or (self.fusion == "mid" and len(self.layers) == 1):
            rectified = self.signs == _RECTIFIED
            self._copy()
            self.signs = _RECTIFIED if rectified else _SIGNED
        self._append(np.diag(alpha), bias)
        before, after = self.layers[-2:]
        # No unit reads this one. It may overflow wherever a step on the way to α·(x − mean) may.
        guard = -2 * gain.max() * np.abs(before.weight).max(axis=0)
        guard_bias = -2 * gain.max() * (np.abs(before.bias).max() + np.abs(mean).max())
        constants = np.column_stack([-alpha * mean, np.outer(gain + np.abs(alpha), _BALLAST)])
        ones = constants.shape[1]
        added = np.pad(guard[None], [(0, ones), (0, 0)])
        self.layers[-2:] = [
            Layer(
                np.vstack([before.weight, added], dtype=self.dtype),
                np.hstack([before.bias, guard_bias, np.ones(ones)], dtype=self.dtype),
            ),
            Layer(
                np.hstack([after.weight, np.pad(constants, [(0, 0), (1, 0)])], dtype=self.dtype),
                after.bias.astype(self.dtype),
            ),
        ]


def _inputs(layer: nn.Module) -> int | None:
    """Return how many values a layer reads, or None if it takes any number."""
    if isinstance(layer, nn.Linear | TiedReadout):
        return layer.weight.shape[-1]
    if isinstance(layer, nn.BatchNorm1d):
        return layer.num_features
    if isinstance(layer, Rescale):
        return len(layer.shift)
    if isinstance(layer, EarlyFusion | MidFusion):
        return layer.units.relation.in_features
    return None


def _weights(name: str, linear: nn.Linear | TiedReadout) -> Layer:
    weight = _array(linear.weight)
    bias = np.zeros(len(weight), weight.dtype) if linear.bias is None else _array(linear.bias)
    if weight.ndim != 2 or not weight.size or bias.shape != weight.shape[:1]:
        raise InputError(
            f"{name} has weights of shape {weight.shape} and a bias of shape {bias.shape}. "
            "It needs at least one input and one output, and a bias for each output."
        )
    return Layer(weight, bias)


def _normalisation(name: str, norm: nn.BatchNorm1d) -> tuple[NDArray, ...]:
    """Return, in float64, the mean, α, the bias, and the largest of 1 and α's two factors."""
    mean, variance, weight, bias = (
        np.full(norm.num_features, default) if tensor is None else _array(tensor).astype(float)
        for tensor, default in [
            (norm.running_mean, 0.0),
            (norm.running_var, 1.0),
            (norm.weight, 1.0),
            (norm.bias, 0.0),
        ]
    )
    spread = variance + norm.eps
    alpha = weight / np.sqrt(spread)
    sound = np.minimum(variance, norm.eps) >= 0
    sound &= np.minimum(spread, 1 / spread) > _SMALLEST_FACTOR
    sound &= (weight == 0) | (np.minimum(abs(weight), abs(alpha)) > _SMALLEST_FACTOR)
    if not sound.all():
        unit = sound.argmin()
        raise InputError(
            f"Unit {unit} of {name} has weight {weight[unit]:g}, variance {variance[unit]:g} and "
            f"eps {norm.eps:g}, so its rounding cannot be bounded. Set a weight this near 0 to 0, "
            "and keep variance + eps between 1e-30 and 1e30."
        )
    return mean, alpha, bias, np.maximum(1, np.maximum(abs(weight), spread**-0.5))


def _array(tensor: Tensor) -> NDArray:
    return tensor.numpy(force=True).copy()
