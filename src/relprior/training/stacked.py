"""The reference trainer's computation, for many networks at once: what keeps a GPU busy.

Each network is one row of a matrix. A step is one batched product for each layer, and a few
elementwise operations on that matrix. No operation mixes two rows, so a network that diverges
leaves the others as they would have been.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from relprior.network import Network
from relprior.nn.norms import group_shrink, l1_shrink, l2_shrink
from relprior.training import cancelling
from relprior.training.flat_weights import flatten, layers_of, unflatten
from relprior.training.reference import require_device
from relprior.training.settings import ADAM_BETAS, ADAM_EPSILON
from relprior.training.start import Descent

STACK_BYTES = 2**29
"""About the most memory that a stack takes, unless a single network needs more."""


def train(runs: Sequence[Descent], device: str = "cpu") -> list[list[Network]]:
    """Return, for each run, the network after each of its checkpoints."""
    require_device(device)
    found: list[list[Network]] = [[] for _ in runs]
    for members in stacks(runs):
        stack = [runs[index] for index in members]
        for epoch, weights in enumerate(descend(stack, device), start=1):
            if any(epoch in run.checkpoints for run in stack):
                for index, run, row in zip(members, stack, weights.cpu(), strict=True):
                    if epoch in run.checkpoints:
                        found[index].append(unflatten(row, run))
    return found


def stacks(runs: Sequence[Descent]) -> Iterator[list[int]]:
    """Yield the indices of runs that take the same steps on the same shapes, and fit in memory."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, (settings, start, X, _, checkpoints, _) in enumerate(runs):
        network = start.network
        shapes = tuple(layer.weight.shape for layer in network.layers)
        steps = min(settings.batch_size, len(X)), settings.optimizer, checkpoints[-1]
        groups[shapes, network.fusion, start.tied, X.shape, X.dtype, steps].append(index)
    for group in groups.values():
        size = max(1, STACK_BYTES // _bytes(runs[group[0]]))
        yield from (group[first : first + size] for first in range(0, len(group), size))


def descend(stack: Sequence[Descent], device: str) -> Iterator[Tensor]:
    """Yield the weights, of shape (networks, parameters), after each epoch.

    Within an epoch, nothing passes between the host and the device.
    """

    def placed(arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device)

    first, flats = stack[0], [flatten(run) for run in stack]
    W, D = placed([flat.weights for flat in flats]), placed([flat.default for flat in flats])
    strength = {
        norm: placed([flat.strength.get(norm, np.zeros_like(flat.default)) for flat in flats])
        for norm in {norm for flat in flats for norm in flat.strength}
    }
    groups = placed([flat.groups for flat in flats])
    X, y = placed([_with_units(run) for run in stack]), placed([run.y for run in stack])
    row_weights = placed([run.weights for run in stack])
    epochs = first.checkpoints[-1]
    rates = placed([run.settings.rates(0, epochs).astype(run.X.dtype) for run in stack])
    shufflers = [run.settings.shuffler() for run in stack]
    networks = torch.arange(len(stack), device=device)[:, None]
    direction = _Adam(W) if first.settings.optimizer == "adam" else None

    for lr in rates.split(1, dim=1):
        cancelling.check()
        order = placed([shuffler.permutation(len(first.y)) for shuffler in shufflers])
        t = {norm: lr * strength[norm] for norm in strength.keys() - {"l1", "l2"}}
        for batch in order.split(first.settings.batch_size, dim=1):
            rows = networks, batch
            gradient = _gradient(W, X[rows], y[rows], row_weights[rows], first)
            if "l1" in strength:
                gradient.addcmul_(strength["l1"], (W - D).sign_())
            if "l2" in strength:
                gradient.addcmul_(strength["l2"], W - D, value=2)
            W.addcmul_(lr, direction(gradient) if direction else gradient, value=-1)
            if "proximal" in t:
                l1_shrink(W, D, t["proximal"])
            if "decay" in t:
                l2_shrink(W, D, t["decay"] / 2)
            if "group" in t:
                group_shrink(layers_of(W, first)[0][0], groups, t["group"][:, : groups.shape[1]])
        yield W


class _Adam:
    """Adam's step at a learning rate of 1: torch.optim takes only one rate for a whole tensor."""

    def __init__(self, W: Tensor) -> None:
        self.m, self.v, self.t = torch.zeros_like(W), torch.zeros_like(W), 0

    def __call__(self, gradient: Tensor) -> Tensor:
        beta1, beta2 = ADAM_BETAS
        self.t += 1
        self.m.lerp_(gradient, 1 - beta1)
        self.v.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        spread = torch.div(self.v, 1 - beta2**self.t, out=gradient).sqrt_().add_(ADAM_EPSILON)
        return torch.div(self.m, spread.mul_(1 - beta1**self.t), out=gradient)


@torch.enable_grad()
def _gradient(W: Tensor, X: Tensor, y: Tensor, row_weights: Tensor, like: Descent) -> Tensor:
    """Return the gradient of each network's mean cross entropy on its own batch."""
    W = W.detach().requires_grad_()
    activity, units = X.tensor_split([like.X.shape[1]], dim=2)
    for index, (weight, bias) in enumerate(layers_of(W, like)):
        if index > 0:
            activity = activity.relu()
        if index == like.start.network.fused_layer:
            activity = torch.cat([activity, units], dim=2)
        # In this order, the weight's gradient comes out laid as the weight is.
        activity = torch.baddbmm(bias[:, :, None], weight, activity.mT).mT
    losses = cross_entropy(activity.flatten(0, 1), y.flatten(), reduction="none")
    loss = (row_weights.flatten() * losses).sum() / y.shape[1]
    return torch.autograd.grad(loss, W)[0]


def _with_units(run: Descent) -> np.ndarray:
    """Append the DR units of a fusion, which no weight affects."""
    network = run.start.network
    return np.hstack([run.X, network.relation.differences(run.X)]) if network.fusion else run.X


def _bytes(run: Descent) -> int:
    """Estimate a network's share: its weights, priors, moments and gradients, rows and batch."""
    layers = run.start.network.layers
    weights = sum(weight.size + bias.size for weight, bias in layers)
    activity = min(run.settings.batch_size, len(run.X)) * sum(sum(w.shape) for w, _ in layers)
    numbers = 12 * weights + 4 * activity + _with_units(run).size + run.checkpoints[-1]
    return numbers * run.X.itemsize + 2 * run.y.nbytes + run.weights.nbytes
