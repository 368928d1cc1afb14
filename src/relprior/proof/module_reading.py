"""From a user's module to the plain network that computes the same, or else a refusal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.network import Fusion, Layer, Network
from relprior.nn.conversion import Rescale
from relprior.nn.fusion import EarlyFusion, MidFusion
from relprior.nn.tied import TiedReadout
from relprior.prior.group_lasso import no_comparisons
from relprior.proof.module_vetting import vetted_layers
from relprior.proof.verifier import require_provable
from relprior.relations import Relation
from relprior.relations.scaling import Scaling

_PROBES = 16


class Reading(NamedTuple):
    """A module's network, the relation to verify, and the module as a function on arrays."""

    network: Network
    relation: Relation
    run: Callable[[NDArray], NDArray]


def read_module(module: nn.Module, relation: Relation | None) -> Reading:
    """Read a module for a proof on zeros and ones. It is not changed."""
    stack = _stacked(module, on_bits=True)
    relation = relation or noted(module, "relprior_relation") or stack.fused
    if relation is None:
        raise InputError(
            "A module does not say which relation it should compute. "
            "Pass one, as in verify(model, relprior.equality(10))."
        )
    if relation.in_features != stack.features:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the model reads "
            f"{stack.features}. Use a relation of the model's size."
        )
    network, run = _checked(module, stack, relation)
    return Reading(network, relation, run)


def read_network(module: nn.Module) -> tuple[Network, Callable[[NDArray], NDArray]]:
    """Return the network that a module computes on any real rows, and a function that runs it.

    The function casts rows to the network's dtype, which is the module's, and returns the logits,
    of shape (rows, outputs).
    """
    stack = _stacked(module, on_bits=False)
    return _checked(module, stack, no_comparisons(stack.features or 0))


def _stacked(module: nn.Module, *, on_bits: bool) -> "_Stack":
    stack = _Stack(on_bits)
    for name, layer in vetted_layers(module):
        stack.add(name, layer)
    if not stack.layers:
        raise InputError("The model has no Linear layer, so there is nothing to verify.")
    return stack


def _checked(
    module: nn.Module, stack: "_Stack", relation: Relation
) -> tuple[Network, Callable[[NDArray], NDArray]]:
    if stack.rectified:
        stack.pass_through()
    dtype = np.result_type(*(layer.weight for layer in stack.layers))
    layers = tuple(Layer(*(x.astype(dtype, copy=False) for x in layer)) for layer in stack.layers)
    network = Network(layers, stack.fused or relation, stack.fusion, stack.scaling)
    run = partial(_run, module)
    _cross_check(network, run)
    return network, run


def noted_positive(module: nn.Module) -> Any:
    """Return the output that `to_torch` noted as saying "holds", or None."""
    return noted(module, "relprior_positive")


def noted(module: nn.Module, name: str) -> Any:
    """Return what `to_torch` wrote on the last layer."""
    while isinstance(module, nn.Sequential) and len(module):
        module = module[-1]
    return vars(module).get(name)


@dataclass
class _Stack:
    """The layers read so far, rewritten where need be so that a ReLU stands between any two."""

    on_bits: bool
    layers: list[Layer] = field(default_factory=list)
    scaling: Scaling | None = None
    fusion: Fusion | None = None
    fused: Relation | None = None
    features: int | None = None
    width: int = 0
    rectified: bool = False

    def add(self, name: str, layer: nn.Module) -> None:
        if isinstance(layer, nn.Linear | TiedReadout):
            self._add_linear(name, layer)
        elif isinstance(layer, nn.ReLU):
            if self.scaling and not self.layers:
                self.pass_through()
            self.rectified = bool(self.layers) or not self.on_bits  # Bits pass a ReLU unchanged.
        elif (
            self.layers
            or self.rectified
            or self.fusion
            or (self.scaling and isinstance(layer, Rescale))
        ):
            raise InputError(
                f"{name} is a {type(layer).__name__}, which can be verified only where it reads "
                "the model's input. Put it first."
            )
        elif isinstance(layer, Rescale):
            self.scaling = Scaling(*(_array(x).astype(float) for x in (layer.shift, layer.scale)))
            self._connect(name, len(layer.shift))
        elif isinstance(layer, EarlyFusion | MidFusion):
            self.fusion, self.fused = "early", layer.units.relation
            require_provable(self.fused)
            self._connect(name, self.fused.in_features)
            if isinstance(layer, MidFusion):
                self._add_linear(name, layer.layer)
                self.fusion, self.rectified = "mid", True
            self.width += self.fused.comparisons

    def pass_through(self) -> None:
        identity = np.eye(self.width, dtype=np.float32)
        self.layers.append(Layer(identity, np.zeros(self.width, np.float32)))

    def _add_linear(self, name: str, linear: nn.Linear | TiedReadout) -> None:
        weight = _array(linear.weight)
        bias = np.zeros(len(weight), weight.dtype) if linear.bias is None else _array(linear.bias)
        if weight.ndim != 2 or not weight.size or bias.shape != weight.shape[:1]:
            raise InputError(
                f"{name} has weights of shape {weight.shape} and a bias of shape {bias.shape}. "
                "It needs at least one input and one output, and a bias for each output."
            )
        self._connect(name, weight.shape[1])
        if self.rectified and not self.layers:
            self.pass_through()
        if self.layers and not self.rectified:
            # Multiplying the two layers out would hide their rounding: z = relu(z) − relu(−z).
            self.layers[-1] = Layer(*(np.concatenate([x, -x]) for x in self.layers[-1]))
            weight = np.hstack([weight, -weight])
        self.layers.append(Layer(weight, bias))
        self.width, self.rectified = len(bias), False

    def _connect(self, name: str, inputs: int) -> None:
        if self.features is None:
            self.features = self.width = inputs
        if inputs != self.width:
            raise InputError(
                f"{name} reads {inputs} values, but the layer before it gives {self.width}."
            )


def _array(tensor: Tensor) -> NDArray:
    return tensor.numpy(force=True).copy()


def _run(module: nn.Module, X: NDArray) -> NDArray:
    like = next(chain(module.parameters(), module.buffers()))
    with torch.no_grad(), torch.autocast(like.device.type, enabled=False):
        return module(torch.tensor(X, dtype=like.dtype, device=like.device)).numpy(force=True)


def _cross_check(network: Network, run: Callable[[NDArray], NDArray]) -> None:
    """Refuse a module that differs from its reading, on a few rows, by more than rounding."""
    X = np.random.default_rng(0).integers(2, size=(_PROBES, network.relation.in_features))
    X[::2] = X[::2, network.relation.groups()]
    try:
        outputs = run(X)
    except RuntimeError as error:
        raise InputError(f"The model fails on rows of {X.shape[1]} bits: {error}") from error
    with np.errstate(all="ignore"):
        expected = network.logits(X, np.float64)
        if (
            outputs.shape == expected.shape
            and not (abs(outputs - expected) > _slack(network)).any()
        ):
            return
    raise InputError(
        "The model's forward pass does not give what its layers compute. Remove whatever changes "
        "it, such as a patched function or reduced-precision matrix products."
    )


def _slack(network: Network) -> NDArray | float:
    """Return more than float32 can add to each output: infinity, if it may overflow."""
    bits = np.array([[0], [1]]).repeat(network.relation.in_features, axis=1)
    size = inputs = np.abs(network.scaling.apply(bits) if network.scaling else bits).max(axis=0)
    limits, roundings = np.finfo(np.float32), 0
    for index, (weight, bias) in enumerate(network.layers):
        if index == network.fused_layer:
            size = np.append(size, np.full(network.relation.comparisons, 2 * inputs.max()))
        if not (size < limits.max / 2).all():
            return np.inf
        size = (np.abs(weight) + 2.0**-100) @ size.astype(float) + np.abs(bias) + 2.0**-100
        roundings += weight.shape[1] + 4
    return np.where(size < limits.max / 2, roundings * float(limits.eps) * size, np.inf)
