"""All that the head learns: a voter for each view of the sequence, and the gate on their votes."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relprior.nn.hugging_face import SelfInitialising
from relprior.nn.prior import Term, set_prior
from relprior.nn.repeats.ballots import Ballot, Weighed, count_votes
from relprior.nn.repeats.matches import NOTHING, Likeness
from relprior.nn.repeats.voter import KINDS, Voter

HIGHEST = 1 << 56
"""A token from here up has an identity but no height, so no step leads to it or from it."""

_GATE_UNITS = 32
_GAIN = 3.0  # The gate's outputs are several nats, which plain weights would be slow to reach.
_SCALE = 0.3  # Keeps the gate's units off the flat ends of tanh.
_TINY = 1e-6


class Gate(nn.Module):
    """Reads the network's state and the size of the votes, and says how far to trust each kind.

    For each view it gives three factors a, b and c. An item with the votes u and v gets
    boost = 2a / (1 + a)·log(1 + b·u) and copy = c·v. By default a = b = c = 1.
    """

    def __init__(self, hidden_size: int, views: int) -> None:
        super().__init__()
        self.state = nn.Linear(hidden_size, _GATE_UNITS)
        self.tally = nn.Linear(KINDS * views, _GATE_UNITS, bias=False)
        self.weight = nn.Parameter(torch.empty(3 * views, _GATE_UNITS))
        self.bias = nn.Parameter(torch.empty(3 * views))

    def defaults(self) -> dict[str, Tensor]:
        return {"weight": torch.zeros(self.weight.shape), "bias": torch.zeros(self.bias.shape)}

    def reset_parameters(self) -> None:
        self.state.reset_parameters()
        self.tally.reset_parameters()

    def forward(self, states: Tensor, ballots: list[Ballot]) -> list[Weighed]:
        tally = (torch.cat([votes.sum(-1) for _, votes in ballots]).movedim(0, -1) + _TINY).log()
        states = F.layer_norm(states, states.shape[-1:])
        dtype = self.weight.dtype
        hidden = (_SCALE * (self.state(states.to(dtype)) + self.tally(tally.to(dtype)))).tanh()
        trust = (_GAIN * F.linear(hidden, self.weight, self.bias).float()).clamp(max=10).exp()
        weighed = []
        for (items, (u, v)), factors in zip(ballots, trust.split(3, -1), strict=True):
            a, b, c = factors.split(1, -1)
            boost = 2 * a / (1 + a) * (b * u).log1p()
            weighed.append(Weighed(items, boost.clamp(max=60), c * v))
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
            ballots.append(Ballot(torch.where(there, here + steps, NOTHING), votes * there))
        return self.gate(states, ballots)


def has_height(tokens: Tensor) -> Tensor:
    """Return which tokens are numbers that can be subtracted."""
    return (tokens != NOTHING) & (tokens < HIGHEST)


def steps_between(tokens: Tensor) -> Tensor:
    """Return each token less the one before it, or NOTHING."""
    before = F.pad(tokens[:, :-1], (1, 0), value=NOTHING)
    return torch.where(has_height(tokens) & has_height(before), tokens - before, NOTHING)
