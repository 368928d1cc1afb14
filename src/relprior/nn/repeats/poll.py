"""All that the head learns: a voter for each view of the sequence, and the gate on their votes."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relprior.nn.hugging_face import SelfInitialising
from relprior.nn.prior import Term, set_prior
from relprior.nn.repeats.ballots import Ballot, Weighed, count_votes
from relprior.nn.repeats.matches import NOTHING, Likeness
from relprior.nn.repeats.voter import RANKS, Voter

HIGHEST = 1 << 56
"""A token from here up has an identity but no height, so no step leads to it or from it."""

_GATE_UNITS = 32
_GAIN = 3.0  # The gate's outputs are several nats, which plain weights would be slow to reach.
# The gate's inputs are scaled down, the state most: it differs on items that training never showed.
_STATE, _TALLY = 0.1, 0.3
_TINY = 1e-4


class Gate(nn.Module):
    """Reads the network's state and the tally of the votes, and says how far to trust each rank.

    For each view it gives a power a, and factors b and c for each rank. An item with the votes v
    gets boost = a·log(1 + b·v) and copy = c·v. By default all are 1.
    """

    def __init__(self, hidden_size: int, views: int) -> None:
        super().__init__()
        self.state = nn.Linear(hidden_size, _GATE_UNITS)
        self.tally = nn.Linear(2 * RANKS * views, _GATE_UNITS, bias=False)
        self.weight = nn.Parameter(torch.empty((2 * RANKS + 1) * views, _GATE_UNITS))
        self.bias = nn.Parameter(torch.empty((2 * RANKS + 1) * views))

    def defaults(self) -> dict[str, Tensor]:
        return {"weight": torch.zeros(self.weight.shape), "bias": torch.zeros(self.bias.shape)}

    def reset_parameters(self) -> None:
        self.state.reset_parameters()
        self.tally.reset_parameters()

    def forward(self, states: Tensor, ballots: list[Ballot]) -> list[Weighed]:
        tally = torch.cat([_tally(votes) for _, votes in ballots], 2)
        states = F.layer_norm(states, states.shape[-1:])
        dtype = self.weight.dtype
        hidden = _STATE * self.state(states.to(dtype)) + _TALLY * self.tally(tally.to(dtype))
        trust = _GAIN * F.linear(hidden.tanh(), self.weight, self.bias).float()
        trust = trust.clamp(max=10).exp()
        weighed = []
        for (items, votes), factors in zip(ballots, trust.chunk(len(ballots), 2), strict=True):
            a, by_rank = factors.split([1, 2 * RANKS], 2)
            u, copy = (by_rank.unflatten(2, (2, RANKS)) @ votes).unbind(2)
            weighed.append(Weighed(items, (2 * a / (1 + a) * u.log1p()).clamp(max=60), copy))
        return weighed


class Poll(SelfInitialising):
    """From tokens, and a network's states at the last of them, to those steps' weighed ballots."""

    def __init__(
        self, hidden_size: int, window: int, steps: bool, embedding_dim: int | None, strength: float
    ) -> None:
        super().__init__()
        self.window = window
        self.items = Voter()
        self.steps = Voter() if steps else None
        self.likeness = Likeness(embedding_dim) if embedding_dim else None
        self.gate = Gate(hidden_size, views=1 + steps)
        for part in self._parts():
            with torch.device("cpu"):  # The defaults need values, also on the meta device.
                terms = {name: Term(default) for name, default in part.defaults().items()}
            set_prior(part, terms, strength, "l2")
        self.reset_parameters()
        self._keep_start()

    @torch.no_grad()
    def reset_parameters(self) -> None:
        for part in self._parts():
            for name, default in part.defaults().items():
                getattr(part, name).copy_(default)
            if part is not self.likeness:
                part.reset_parameters()

    def _parts(self) -> list[Voter | Likeness | Gate]:
        parts = self.items, self.steps, self.likeness, self.gate
        return [part for part in parts if part is not None]

    def forward(
        self, tokens: Tensor, states: Tensor, embeddings: Tensor | None = None
    ) -> list[Weighed]:
        last = states.shape[1]
        if self.likeness is not None and embeddings is not None:
            embeddings = self.likeness(embeddings.to(self.likeness.weight.dtype)).float()
            embeddings = embeddings.masked_fill((tokens == NOTHING)[..., None], 0)
        ballots = [count_votes(self.items, tokens, last, self.window, embeddings)]
        if self.steps is not None:
            steps, votes = count_votes(self.steps, steps_between(tokens), last, self.window)
            here = tokens[:, -last:, None]
            there = (steps != NOTHING) & has_height(here)
            ballots.append(
                Ballot(torch.where(there, here + steps, NOTHING), votes * there[:, :, None])
            )
        return self.gate(states, ballots)


def _tally(votes: Tensor) -> Tensor:
    """Return, on a log scale, each rank's total and how far its votes agree on one item."""
    total = (votes.sum(3) + _TINY).log()
    agreement = (votes.square().sum(3) + _TINY**2).log() - 2 * total
    return torch.cat([total, 3 * agreement], 2)


def has_height(tokens: Tensor) -> Tensor:
    """Return which tokens are numbers that can be subtracted."""
    return (tokens != NOTHING) & (tokens < HIGHEST)


def steps_between(tokens: Tensor) -> Tensor:
    """Return each token less the one before it, or NOTHING."""
    before = F.pad(tokens[:, :-1], (1, 0), value=NOTHING)
    return torch.where(has_height(tokens) & has_height(before), tokens - before, NOTHING)
