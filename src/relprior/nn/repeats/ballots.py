"""The votes that each step casts, summed by item, and how they join a network's logits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from relprior.nn.repeats.matches import NOTHING, exact_matches, number, soft_matches
from relprior.nn.repeats.voter import CONTEXT, KINDS, Voter

_SHORTEST_BLOCK, _LONGEST_BLOCK = 64, 256
"""Steps are counted in blocks, so that time and memory grow with steps × window."""
_LEAST_LOG_P = -40.0
"""An item that the network rules out more firmly than this, as with −inf, is not copied back in."""


class Ballot(NamedTuple):
    """The candidates of each step, which are at most the distinct items within its reach."""

    items: Tensor  # (batch, steps, candidates). NOTHING fills the unused places.
    votes: Tensor  # (KINDS, batch, steps, candidates)


class Weighed(NamedTuple):
    """A ballot after the gate. An item of probability p gets the weight p·exp(boost) + copy."""

    items: Tensor
    boost: Tensor
    copy: Tensor


def count_votes(
    voter: Voter, symbols: Tensor, steps: int, window: int, embeddings: Tensor | None = None
) -> Ballot:
    """Return the ballots of the last `steps` of symbols (batch, length)."""
    length = symbols.shape[1]
    block = min(max(window // 4, _SHORTEST_BLOCK), _LONGEST_BLOCK)
    ballots = []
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
        votes = voter(matches)
        followers = numbers[:, CONTEXT:].unfold(1, lags, 1).expand(KINDS, -1, -1, -1)
        sums = votes.new_zeros(*votes.shape[:3], items.shape[1]).scatter_add_(3, followers, votes)
        ballots.append(Ballot(items[:, None, 1:].expand(-1, end - start, -1), sums[..., 1:]))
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
    logits, outside = logits.log_softmax(-1), []
    for items, boost, copy in ballots:
        columns = column_of(items)
        inside = columns >= 0
        columns = columns.clamp(min=0)
        log_p = logits.gather(2, columns).float().clamp(min=_LEAST_LOG_P)
        gain = (boost.exp() + copy * (-log_p).exp()).log() * inside
        logits = logits.scatter_add(2, columns, gain.to(logits.dtype))
        outside.append((items, copy * ~inside))
    return logits, outside


def _joined(blocks: list[Tensor], filling: int) -> Tensor:
    """Join blocks along their steps, with as many candidates in each as in the fullest."""
    most = max(block.shape[-1] for block in blocks)
    return torch.cat([F.pad(b, (0, most - b.shape[-1]), value=filling) for b in blocks], dim=-2)
