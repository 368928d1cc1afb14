"""The reference trainer: the paper's loop in plain PyTorch, which the others are tested against."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import nn
from torch.nn.functional import cross_entropy

from relprior.errors import InputError
from relprior.network import Network
from relprior.nn.conversion import linear_layers, to_module, with_weights_of
from relprior.nn.norms import group_shrink, l2_shrink
from relprior.nn.penalty import penalty, proximal_step
from relprior.nn.prior import Term, set_prior
from relprior.nn.tied import TiedReadout
from relprior.prior.layer_prior import LOOSE_SHARE, LayerPrior
from relprior.training import cancelling
from relprior.training.start import Descent, Progress, Start

_OPTIMIZERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}


def train(run: Descent, progress: Progress | None = None, device: str = "cpu") -> Iterator[Network]:
    """Train from the start of a run, and yield the network after each checkpoint's epoch."""
    require_device(device)
    settings, start, X, y, checkpoints, row_weights = run
    model, penalised, shrinks = _with_priors(start, device)
    optimizer = _OPTIMIZERS[settings.optimizer](model.parameters(), lr=settings.lr)
    inputs, labels, weights = (torch.tensor(array, device=device) for array in (X, y, row_weights))
    shuffler = settings.shuffler()

    for epoch, lr in enumerate(settings.rates(0, checkpoints[-1]).tolist(), start=1):
        cancelling.check()
        optimizer.param_groups[0]["lr"] = lr
        order = torch.tensor(shuffler.permutation(len(X)), device=device)
        for batch in order.split(settings.batch_size):
            with torch.enable_grad():
                losses = cross_entropy(model(inputs[batch]), labels[batch], reduction="none")
                loss = sum(map(penalty, penalised), (weights[batch] * losses).mean())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            for shrink in shrinks:
                shrink(lr)
        if progress:
            progress(epoch / checkpoints[-1])
        if epoch in checkpoints:
            yield with_weights_of(model, start.network)


def _with_priors(
    start: Start, device: str
) -> tuple[nn.Sequential, list[nn.Module], list[Callable[[float], None]]]:
    """Return the model, its layers whose priors are in the loss, and the others' proximal steps."""
    model = to_module(start.network).to(device)
    penalised: list[nn.Module] = []
    shrinks: list[Callable[[float], None]] = []
    for layer, prior in zip(linear_layers(model), start.priors, strict=False):
        if prior.norm in ("group", "decay"):
            shrinks.append(_shrink_of(layer.weight.detach(), prior))
            continue
        module: nn.Module = layer
        if prior.tied:
            module = TiedReadout._like(layer, prior.tied, prior.strength[0] / LOOSE_SHARE)
            model[2] = module
        else:
            share = torch.tensor(prior.strength)
            weight, bias = map(torch.tensor, prior.default)
            terms = {"weight": Term(weight, share[:, None]), "bias": Term(bias, share)}
            set_prior(layer, terms, 1.0, "l2" if prior.norm == "l2" else "l1")
        if prior.norm == "proximal":
            shrinks.append(partial(proximal_step, module))
        else:
            penalised.append(module)
    return model.to(device), penalised, shrinks


def _shrink_of(W: torch.Tensor, prior: LayerPrior) -> Callable[[float], None]:
    D, strength = (
        W.new_tensor(prior.default.weight),
        W.new_tensor(prior.strength_by_weight().weight),
    )
    if prior.norm == "decay":
        return lambda lr: l2_shrink(W, D, lr * strength / 2)
    groups = torch.tensor(prior.groups, device=W.device)
    return lambda lr: group_shrink(W, groups, lr * strength[0])


def require_device(device: str) -> None:
    """Refuse a device that this PyTorch cannot compute on."""
    try:
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(
            f"PyTorch cannot use the device {device!r}: {reason}. Choose another, such as 'cpu'."
        ) from error
