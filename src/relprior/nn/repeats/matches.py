"""The first level: whether the item at a step is the item some steps before.

Matches have the shape (batch, steps, lags), with the lags falling from the longest to 1, as the
earlier items lie in memory.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NOTHING = torch.iinfo(torch.int64).min
"""Stands for padding, and for any item or step that is not there."""

REACH = 0.2
"""The match falls by e for this much cosine: unrelated embeddings, at a right angle, get 0.007."""


def number(symbols: Tensor) -> tuple[Tensor, Tensor]:
    """Give each row's distinct symbols the numbers 1, 2, ..., and NOTHING the number 0.

    Return the numbers, and for each row the symbol of each number. Votes are counted by these
    numbers, so their size follows the window and not the vocabulary.
    """
    ordered, order = F.pad(symbols, (1, 0), value=NOTHING).sort()
    rank = F.pad((ordered[:, 1:] != ordered[:, :-1]).cumsum(1), (1, 0))
    distinct = symbols.new_full((len(symbols), max(int(rank.max()), 1) + 1), NOTHING)
    return rank.scatter(1, order, rank)[:, 1:], distinct.scatter_(1, rank, ordered)


def exact_matches(numbers: Tensor, lags: int) -> Tensor:
    """Return, for each step but the first `lags`, which earlier items equal its own."""
    numbers = numbers.int()
    own = numbers[:, lags:, None]
    return numbers[:, :-1].unfold(1, lags, 1) == own.masked_fill(own == 0, -1)


def soft_matches(embeddings: Tensor, lags: int) -> Tensor:
    """Return exp((cosine − 1) / REACH) in place of equality. A zero vector matches nothing."""
    unit = F.normalize(embeddings, dim=-1)
    cosines = unit[:, lags:] @ unit.transpose(1, 2)
    steps = torch.arange(cosines.shape[1], device=unit.device)
    band = steps[:, None] + torch.arange(lags, device=unit.device)
    there = embeddings.any(dim=-1)
    both = there[:, :-1].unfold(1, lags, 1) & there[:, lags:, None]
    return ((cosines.gather(2, band.expand(len(unit), -1, -1)) - 1) / REACH).exp() * both


class Likeness(nn.Linear):
    """The map under which embeddings are compared. Its default is the identity."""

    def __init__(self, embedding_dim: int) -> None:
        super().__init__(embedding_dim, embedding_dim, bias=False)

    def defaults(self) -> dict[str, Tensor]:
        return {"weight": torch.eye(self.in_features)}
