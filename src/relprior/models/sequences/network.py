"""The network of a SequenceModel, and the distribution that it gives to each next item."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from relprior.nn.repeats.ballots import join
from relprior.nn.repeats.matches import NOTHING
from relprior.nn.repeats.poll import Poll, has_height, steps_between

DROPOUT = 0.4


class Shape(NamedTuple):
    """All that a network is built from. Both lists of tokens ascend."""

    known: Tensor  # The items that have an embedding and a logit.
    steps: Tensor  # The common steps between numbers, which have them too.
    hidden: int
    window: int  # 0 leaves the head out.


class Forecast(NamedTuple):
    """The next item's distribution at each step: (batch, steps, ...)."""

    log_p: Tensor  # Of each known item, and last of any new one.
    others: Tensor  # Tokens that have votes and no logit. One may stand twice.
    p_others: Tensor

    def log_p_of(self, tokens: Tensor, columns: Tensor, new_share: Tensor | float = 1.0) -> Tensor:
        """Return log p of tokens (batch, steps), whose columns are −1 where they are not known.

        Such a token has its votes or, if it got none, `new_share` of what is kept for new items.
        """
        own = self.log_p.gather(2, (columns % self.log_p.shape[2])[..., None])[..., 0]
        votes = (self.p_others * (self.others == tokens[..., None])).sum(2)
        unknown = torch.where(votes > 0, votes, new_share * own.exp())
        return torch.where(columns >= 0, own, (unknown + 1e-30).log())


class Network(nn.Module):
    """An embedding, one recurrent layer, logits by item and by step, and the repeats' votes."""

    known: Tensor
    steps: Tensor

    def __init__(self, shape: Shape, strength: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("known", shape.known)
        self.register_buffer("steps", shape.steps)
        self.window = shape.window
        width, size = shape.hidden, len(shape.known)
        self.embedding = nn.Embedding(size + 2, width)  # The last two: a new item, and the start.
        self.step_embedding = nn.Embedding(len(shape.steps) + 1, width)
        nn.init.normal_(self.embedding.weight, std=0.3)
        nn.init.normal_(self.step_embedding.weight, std=0.3)
        self.recurrence = nn.LSTM(width, width, batch_first=True)
        self.readout = nn.Linear(width, size + 1)
        self.step_readout = nn.Linear(width, len(shape.steps)) if len(shape.steps) else None
        self.poll = None
        if shape.window:
            self.poll = Poll(width, shape.window, len(shape.steps) > 0, None, strength)
            self.again = nn.Linear(width, 1)
            nn.init.constant_(self.again.bias, -3.0)

    def columns(self, tokens: Tensor, as_new: Tensor | None = None) -> Tensor:
        """Return each token's place among the known ones, or −1.

        `as_new` (batch, known) marks items that a row is to treat as if they were new.
        """
        columns = index_in(self.known, tokens)
        if as_new is None:
            return columns
        gone = as_new.gather(1, columns.flatten(1).clamp(min=0)).view_as(columns)
        return columns.masked_fill(gone, -1)

    def forward(
        self,
        tokens: Tensor,
        read: int,
        steps: int,
        as_new: Tensor | None = None,
        noise: torch.Generator | None = None,
    ) -> Forecast:
        """Return what follows each of the last `steps` tokens of (batch, length).

        The recurrent layer reads the last `read` tokens, and the head all. NOTHING is the start.
        `noise` draws the dropout, and is None outside training.
        """
        recent, size = tokens[:, -read:], len(self.known)
        rows = (self.columns(recent, as_new) % (size + 1)).masked_fill(recent == NOTHING, size + 1)
        x = self.embedding(rows)
        if self.step_readout is not None:
            x = x + self.step_embedding(index_in(self.steps, steps_between(tokens)[:, -read:]) + 1)
        states = self.recurrence(_thinned(x, noise))[0][:, -steps:]
        thinned = _thinned(states, noise)
        logits = self.readout(thinned)
        if self.step_readout is not None:
            here = tokens[:, -steps:, None]
            reached = index_in(self.known, here + self.steps).masked_fill(~has_height(here), -1)
            by_step = self.step_readout(thinned) * (reached >= 0)
            logits = logits.scatter_add(2, reached.clamp(min=0), by_step)
        if self.poll is None:
            return Forecast(
                logits.log_softmax(2), tokens.new_empty(*states.shape[:2], 0), logits[..., :0]
            )
        logits, outside = join(logits, self.poll(tokens, states), lambda t: self.columns(t, as_new))
        # An unknown item has no logit by which to be expected, as an id is after "close". So all
        # those in the window have one between them, which they divide as the votes do.
        items, copies = outside[0]
        again = self.again(thinned).clamp(max=20).exp() / (copies.sum(2, keepdim=True) + 1e-12)
        outside[0] = items, copies * (1 + again)
        others, weights = (torch.cat(parts, 2) for parts in zip(*outside, strict=True))
        total = logits.logsumexp(2, keepdim=True)
        total = total + (weights.sum(2, keepdim=True) * (-total).exp()).log1p()
        return Forecast(logits - total, others, weights * (-total).exp())


def _thinned(x: Tensor, noise: torch.Generator | None) -> Tensor:
    if noise is None:
        return x
    kept = torch.rand(x.shape, generator=noise, device=x.device) >= DROPOUT
    return x * (kept.to(x.dtype) / (1 - DROPOUT))


def index_in(ascending: Tensor, tokens: Tensor) -> Tensor:
    """Return each token's place in an ascending list, or −1."""
    found = torch.searchsorted(ascending, tokens.contiguous()).clamp(max=len(ascending) - 1)
    return found.masked_fill(ascending[found] != tokens, -1)
