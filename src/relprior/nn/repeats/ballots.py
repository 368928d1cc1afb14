"""The votes that each step casts, summed by item, and how they join a network's logits."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from relprior.nn.repeats.matches import NOTHING, exact_matches, number, soft_matches
from relprior.nn.repeats.voter import CONTEXT, RANKS, Voter

_SHORTEST_BLOCK, _LONGEST_BLOCK, _BLOCK_PAIRS = 64, 256, 1 << 17
"""Steps are counted in blocks, each of which has only the items within its reach as candidates."""
_FLOOR = 0.25
"""The boost acts on p plus this share of an even chance. Else it would miss the items that
training never showed, whose p is near 0, and nothing in training would reveal that."""
_LEAST_LOG_P = -40.0
"""An item that the network rules out more firmly than this, as with −inf, is not copied back in."""


class Ballot(NamedTuple):
    """The candidates of each step, which are at most the distinct items within its reach."""

    items: Tensor  # (batch, steps, candidates). NOTHING fills the unused places.
    votes: Tensor  # (batch, steps, RANKS, candidates)


class Weighed(NamedTuple):
    """A ballot after the gate. An item of probability p gets about p·exp(boost) + copy."""

    items: Tensor
    boost: Tensor
    copy: Tensor


def count_votes(
    voter: Voter, symbols: Tensor, steps: int, window: int, embeddings: Tensor | None = None
) -> Ballot:
    """Return the ballots of the last `steps` of symbols (batch, length)."""
    length = symbols.shape[1]
    block = min(max(_BLOCK_PAIRS // (len(symbols) * window), _SHORTEST_BLOCK), _LONGEST_BLOCK)
    votes_of, ballots = voter(min(window, length)), []
    for start in range(length - steps, length, block):
        end = min(start + block, length)
        lags = min(window, end)
        first = start - lags - CONTEXT + 1
        missing, kept = max(-first, 0), slice(max(first, 0), end)
        numbers, items = number(F.pad(symbols[:, kept], (missing, 0), value=NOTHING))
        if embeddings is None:
            matches = exact_matches(numbers, lags)
        else:
            matches = soft_matches(F.pad(embeddings[:, kept], (0, 0, missing, 0)), lags)
        votes, ranks = votes_of(matches)
        followers, width = numbers[:, CONTEXT:].unfold(1, lags, 1), items.shape[1]
        sums = votes.new_zeros(*votes.shape[:2], RANKS * width)
        sums.scatter_add_(2, ranks.long().mul_(width).add_(followers), votes)
        sums = sums.unflatten(2, (RANKS, width))
        ballots.append(Ballot(items[:, None, 1:].expand(-1, end - start, -1), sums[..., 1:]))
    if len(ballots) == 1:
        return ballots[0]
    return Ballot(
        _joined([ballot.items for ballot in ballots], NOTHING),
        _joined([ballot.votes for ballot in ballots], 0),
    )


def join(
    logits: Tensor, ballots: Sequence[Weighed], column_of: Callable[[Tensor], Tensor]
) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
    """Return the logits with the votes in them, and the candidates that have no logit.

    `column_of` maps items to their place among the logits, or to −1. Each ballot's candidates
    without a place come back with their weights, on the scale of exp(logits).
    """
    outside: list[tuple[Tensor, Tensor]] = []
    for items, boost, copy in ballots:
        columns = column_of(items)
        inside, columns = columns >= 0, columns.clamp(min=0)
        if outside:
            logits, log_p = logits.clone(), logits.gather(2, columns)
        else:
            logits, log_p = _LogSoftmaxAt.apply(logits, columns)
        odds = (-log_p.float().clamp(min=_LEAST_LOG_P)).exp()
        raised = boost.expm1()
        copy = copy.add(raised, alpha=_FLOOR / logits.shape[2])
        gain = raised.addcmul(copy, odds).log1p() * inside
        logits.scatter_add_(2, columns, gain.to(logits.dtype))
        outside.append((items, copy * ~inside))
    return logits, outside


class _LogSoftmaxAt(torch.autograd.Function):
    """log_softmax, which may then be changed in place, and its values at some columns.

    Written out, this takes five tensors as large as the logits, and with 30,000 words they cost
    more than half a training step. Here it takes two.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(logits, columns)
        log_p = logits.log_softmax(2)
        return log_p, log_p.gather(2, columns)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, of_all: Tensor, of_some: Tensor) -> tuple[Tensor, None]:
        logits, columns = ctx.saved_tensors
        total = of_all.sum(2, keepdim=True) + of_some.sum(2, keepdim=True)
        p = logits.softmax(2)
        return torch.addcmul(of_all, p, -total, out=p).scatter_add_(2, columns, of_some), None


def _joined(blocks: list[Tensor], filling: int) -> Tensor:
    """Join blocks along their steps, with as many candidates in each as in the fullest."""
    most = max(block.shape[-1] for block in blocks)
    return torch.cat([F.pad(b, (0, most - b.shape[-1]), value=filling) for b in blocks], dim=1)
