"""The L1 and L2 distances from weights W to their default D, and their proximal steps.

Each temporary of W's size costs more than the arithmetic on it, so there are as few as PyTorch's
own operators allow. Those, unlike a custom autograd function, work under both torch.compile and
every transform of torch.func.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import mse_loss


class NormFunctions(NamedTuple):
    size: Callable[[Tensor, Tensor, Tensor | None], Tensor]
    shrink: Callable[[Tensor, Tensor, Tensor | float], None]


def l1_size(W: Tensor, D: Tensor, share: Tensor | None) -> Tensor:
    """Return Σ share·|W − D|, as a dot product with share·sign(W − D), which is its gradient."""
    offset = W - D
    slope = offset.detach().sign()
    if share is not None:
        slope.mul_(share)
    return torch.dot(offset.ravel(), slope.ravel())


def l2_size(W: Tensor, D: Tensor, share: Tensor | None) -> Tensor:
    """Return Σ share·(W − D)²."""
    squares = mse_loss(W, D, reduction="none")
    return squares.sum() if share is None else (share * squares.sum_to_size(share.shape)).sum()


def l1_shrink(W: Tensor, D: Tensor, t: Tensor | float) -> None:
    """Move W, in place, to the point within t of it that is nearest to D."""
    highest = W + t
    torch.clamp(D, W.sub_(t), highest, out=W)


def l2_shrink(W: Tensor, D: Tensor, t: Tensor | float) -> None:
    """Divide W − D by 1 + 2t, in place."""
    W.lerp_(D, 2 * t / (1 + 2 * t))


def group_shrink(W: Tensor, groups: Tensor, t: Tensor) -> None:
    """Shorten each group of W's columns by t, in place, or set it to 0 if it is shorter.

    W has shape (..., units, inputs), and `groups` and t have shape (..., inputs).
    """
    squares = W.square().sum(dim=-2)
    length = torch.zeros_like(squares).scatter_add_(-1, groups, squares).gather(-1, groups).sqrt_()
    W.mul_(torch.where(length > t, 1 - t / length, 0).unsqueeze(-2))


NORMS = {"l1": NormFunctions(l1_size, l1_shrink), "l2": NormFunctions(l2_size, l2_shrink)}
