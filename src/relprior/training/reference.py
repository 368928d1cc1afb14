"""The reference trainer: the paper's loop in plain PyTorch, which the others are tested against."""

from collections.abc import Iterator, Sequence

import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import cross_entropy

from relprior.errors import InputError
from relprior.network import Network
from relprior.nn.conversion import linear_layers, to_module, with_weights_of
from relprior.nn.penalty import penalty, proximal_step
from relprior.nn.prior import Term, set_prior
from relprior.nn.tied import TiedReadout
from relprior.prior.layer_prior import LOOSE_SHARE
from relprior.training import cancelling
from relprior.training.settings import Settings
from relprior.training.start import Start

_OPTIMIZERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}


def train(
    settings: Settings,
    start: Start,
    X: NDArray,
    y: NDArray,
    checkpoints: Sequence[int],
    device: str = "cpu",
) -> Iterator[Network]:
    """Train from the weights of `start`, and yield the network after each checkpoint's epoch."""
    require_device(device)
    model = _with_priors(start).to(device)
    norms = {prior.norm for prior in start.priors}
    optimizer = _OPTIMIZERS[settings.optimizer](model.parameters(), lr=settings.lr)
    inputs, labels = torch.tensor(X, device=device), torch.tensor(y, device=device)
    shuffler = settings.shuffler()

    for epoch, lr in enumerate(settings.rates(0, checkpoints[-1]).tolist(), start=1):
        cancelling.check()
        optimizer.param_groups[0]["lr"] = lr
        order = torch.tensor(shuffler.permutation(len(X)), device=device)
        for batch in order.split(settings.batch_size):
            with torch.enable_grad():
                loss = cross_entropy(model(inputs[batch]), labels[batch])
                if norms & {"l1", "l2"}:
                    loss = loss + penalty(model)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if "proximal" in norms:
                proximal_step(model, lr)
        if epoch in checkpoints:
            yield with_weights_of(model, start.network)


def _with_priors(start: Start) -> nn.Sequential:
    model = to_module(start.network)
    for layer, prior in zip(linear_layers(model), start.priors, strict=False):
        if prior.tied:
            model[2] = TiedReadout._like(layer, prior.tied, prior.strength[0] / LOOSE_SHARE)
            continue
        share = torch.tensor(prior.strength)
        weight, bias = map(torch.tensor, prior.default)
        terms = {"weight": Term(weight, share[:, None]), "bias": Term(bias, share)}
        set_prior(layer, terms, 1.0, "l2" if prior.norm == "l2" else "l1")
    return model


def require_device(device: str) -> None:
    """Refuse a device that this PyTorch cannot compute on."""
    try:
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(
            f"PyTorch cannot use the device {device!r}: {reason}. Choose another, such as 'cpu'."
        ) from error
