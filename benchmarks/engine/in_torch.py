"""The job in PyTorch: one network at a time, or all of them stacked."""

import numpy as np
import torch
from job import STRENGTH, Job, Trainer, Weights
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

torch.set_num_threads(1)


def eager(job: Job) -> Trainer:
    X, y, D = _data(job)
    norm = torch.abs if job.norm == "l1" else torch.square
    start, orders = job.first_weights(), job.orders()

    def one(network: int) -> list[Tensor]:
        W1, b1, W2, b2 = weights = [torch.tensor(w[network], requires_grad=True) for w in start]
        optimizer = _optimizer(job, weights)
        for row in orders[:, network].tolist():
            loss = cross_entropy(linear(linear(X[row], W1, b1).relu(), W2, b2), y[row])
            optimizer.zero_grad()
            (loss + STRENGTH * (norm(W1 - D).sum() + norm(b1).sum())).backward()
            optimizer.step()
        return [w.detach() for w in weights]

    return lambda: [np.stack(each) for each in zip(*map(one, range(job.count)), strict=True)]


def stacked(job: Job) -> Trainer:
    """The gradients are written out, which spares autograd's passes over the stack."""
    X, y, D = _data(job)
    start, orders, targets = job.first_weights(), torch.tensor(job.orders()), torch.eye(2)[y]

    def pull(offset: Tensor) -> Tensor:
        return offset.sign_().mul_(STRENGTH) if job.norm == "l1" else offset.mul_(2 * STRENGTH)

    def run() -> Weights:
        W1, b1, W2, b2 = weights = [torch.tensor(w) for w in start]
        optimizer = _optimizer(job, weights)
        for rows in orders:
            x = X[rows][:, None]
            hidden = torch.baddbmm(b1[:, None], x, W1.mT).relu_()
            logits = torch.baddbmm(b2[:, None], hidden, W2.mT)
            error = logits.softmax(2) - targets[rows][:, None]
            delta = error @ W2 * (hidden > 0)
            W1.grad, b1.grad = pull(W1 - D).addcmul_(delta.mT, x), pull(b1.clone()) + delta[:, 0]
            W2.grad, b2.grad = error.mT * hidden, error[:, 0]
            optimizer.step()
        return [w.numpy() for w in weights]

    return run


def _data(job: Job) -> tuple[Tensor, ...]:
    return tuple(map(torch.tensor, (*job.data[:2], job.default_matrix)))


def _optimizer(job: Job, weights: list[Tensor]) -> torch.optim.Optimizer:
    torch.set_flush_denormal(True)
    kind = torch.optim.Adam if job.optimizer == "adam" else torch.optim.SGD
    return kind(weights, lr=job.lr, fused=True)
