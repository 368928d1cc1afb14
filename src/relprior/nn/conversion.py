"""Converting a `Network` of plain arrays to a PyTorch module, and back."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from relprior.network import Layer, Network
from relprior.nn.fusion import EarlyFusion, MidFusion
from relprior.nn.tied import TiedReadout
from relprior.relations.scaling import Scaling


class Rescale(nn.Module):
    """A classifier's preprocessing: x ↦ (x − shift) / scale, computed in float64."""

    shift: Tensor
    scale: Tensor
    output: Tensor

    def __init__(self, scaling: Scaling) -> None:
        super().__init__()
        self.register_buffer("shift", torch.tensor(scaling.shift))
        self.register_buffer("scale", torch.tensor(scaling.scale))
        # Empty, and only here to follow the dtype of the layers after it.
        self.register_buffer("output", torch.empty(0, dtype=torch.float32), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.shift) / self.scale).to(self.output.dtype)

    def _load_from_state_dict(self, *arguments: Any) -> None:
        super()._load_from_state_dict(*arguments)
        # No state_dict holds `output`, so assign=True would leave it on the meta device.
        self.output = torch.empty_like(self.output, device=self.shift.device)


def to_module(network: Network) -> nn.Sequential:
    """Return a Sequential with a copy of the network's weights."""
    first, *others = (_linear(layer) for layer in network.layers)
    modules: list[nn.Module] = [Rescale(network.scaling)] if network.scaling else []
    if network.fusion == "early":
        modules.append(EarlyFusion(network.relation))
    if network.fusion == "mid":
        modules.append(MidFusion(network.relation, first))
    else:
        modules += [first, nn.ReLU()]
    for layer in others:
        modules += [layer, nn.ReLU()]
    return nn.Sequential(*modules[:-1])


def linear_layers(module: nn.Module) -> list[nn.Linear]:
    """Return the Linear layers of a module made by `to_module`, first to last."""
    return [layer for layer in module.modules() if isinstance(layer, nn.Linear)]


def with_weights_of(module: nn.Module, like: Network) -> Network:
    """Return the network `like` with the weights of `module`, which `to_module` made from it."""
    layers = [
        Layer(layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy())
        for layer in module.modules()
        if isinstance(layer, nn.Linear | TiedReadout)
    ]
    return replace(like, layers=tuple(layers))


def _linear(layer: Layer) -> nn.Linear:
    # On the meta device, Linear draws no starting weights from the user's global generator.
    linear = nn.Linear(layer.weight.shape[1], layer.weight.shape[0], device="meta")
    linear.weight = nn.Parameter(torch.tensor(layer.weight))
    linear.bias = nn.Parameter(torch.tensor(layer.bias))
    return linear
