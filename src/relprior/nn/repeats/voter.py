"""The second level: from the matches of two contexts to the size of a vote.

For a step t and a lag δ, let mᵢ say whether item t − i matches item t − δ − i. The item that
followed step t − δ gets the vote

    exp(W₂·relu(W₁·m + b₁) + recency(δ)).

By default, hidden unit k is relu(m₀ + … + mₖ − k), which is 1 if the last k + 1 items all match,
and each such unit multiplies the vote alike. Nothing here depends on what an item is.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CONTEXT = 8
"""How many items of two contexts are compared. Their matches fill one byte."""
RUNS = (1, 2, 4)
RANKS = len(RUNS) + 1
"""Votes are summed apart by how many of these runs of matches they rest on: their rank."""
LONGEST_LAG = 1 << 14

_SPARE_UNITS = 24
# The default vote is 4.5 times larger for each further match, and falls as 1/√δ. With no match
# at all, a window of 256 then holds votes of 0.2, against the network's 1.
_PER_MATCH, _DECAY, _LEVEL = 1.5, 0.5, -5.0
_LARGEST = 20.0  # On the log scale. Keeps sums and their powers within float32.
_KNOTS_PER_OCTAVE = 3
_KNOTS = _KNOTS_PER_OCTAVE * int(math.log2(LONGEST_LAG)) + 2


class Voter(nn.Module):
    """The small network that all steps and lags share."""

    def __init__(self) -> None:
        super().__init__()
        units = CONTEXT + _SPARE_UNITS
        self.W1 = nn.Parameter(torch.empty(units, CONTEXT))
        self.b1 = nn.Parameter(torch.empty(units))
        self.W2 = nn.Parameter(torch.empty(units))
        # recency(δ) is a line in log δ, plus a bend that is linear between knots.
        self.line = nn.Parameter(torch.empty(2))
        self.bend = nn.Parameter(torch.empty(_KNOTS))

    def defaults(self) -> dict[str, Tensor]:
        """Return the mean of the prior. The spare units are free to read, and start unheard."""
        return {
            "W1": F.pad(torch.ones(CONTEXT, CONTEXT).tril(), (0, 0, 0, _SPARE_UNITS)),
            "b1": F.pad(-torch.arange(float(CONTEXT)), (0, _SPARE_UNITS)),
            "W2": F.pad(torch.full((CONTEXT,), _PER_MATCH), (0, _SPARE_UNITS)),
            "line": torch.tensor([_LEVEL, -_DECAY]),
            "bend": torch.zeros(_KNOTS),
        }

    def reset_parameters(self) -> None:
        """Draw the spare units, which at their default of 0 would get no gradient."""
        nn.init.normal_(self.W1[CONTEXT:], std=0.5)
        nn.init.normal_(self.b1[CONTEXT:], std=0.5)

    def forward(self, most_lags: int) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """Return a function of matches, having done what all blocks of steps share.

        It maps (batch, CONTEXT − 1 + steps, lags) to votes and their ranks, (batch, steps, lags).
        """
        every = torch.arange(1 << CONTEXT, device=self.W1.device)
        table = self._size(every[:, None] >> every[:CONTEXT] & 1)
        recency = self._recency(most_lags)

        def votes(matches: Tensor) -> tuple[Tensor, Tensor]:
            if matches.dtype == torch.bool:  # There are few patterns, so each is scored only once.
                code = _patterns(matches)
                sizes = table.gather(0, code.flatten().long()).view(code.shape)
            else:
                code = _patterns(matches > 0.5)
                sizes = self._size(matches.unfold(1, CONTEXT, 1).flip(-1))
            return sizes * recency[-matches.shape[2] :], _ranks(code)

        return votes

    def _size(self, m: Tensor) -> Tensor:
        hidden = F.linear(m.float(), self.W1.float(), self.b1.float()).relu()
        return (hidden @ self.W2.float()).clamp(-_LARGEST, _LARGEST).exp()

    def _recency(self, lags: int) -> Tensor:
        lag = torch.arange(lags, 0, -1, device=self.line.device).float()
        place = _KNOTS_PER_OCTAVE * lag.log2()
        (level, slope), bend, knot = self.line.float(), self.bend.float(), place.long()
        bent = bend.gather(0, knot).lerp(bend.gather(0, knot + 1), place.frac())
        return (level + slope * lag.log() + bent).clamp(-_LARGEST, 5).exp()


def _patterns(matches: Tensor) -> Tensor:
    """Return each step's last CONTEXT matches as one number, in which bit i is mᵢ."""
    bits, span = matches.to(torch.uint8), 1
    while span < CONTEXT:
        bits, span = bits[:, span:].add(bits[:, :-span], alpha=1 << span), 2 * span
    return bits


def _ranks(patterns: Tensor) -> Tensor:
    """Return how many of RUNS each pattern's latest matches fill."""
    ranks = torch.zeros_like(patterns)
    for run in RUNS:
        ranks += ((patterns & (1 << run) - 1) + 1) >> run  # The carry out of `run` bits.
    return ranks
