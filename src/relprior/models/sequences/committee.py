"""Several networks, trained apart, whose probabilities are averaged."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from relprior.models.sequences.network import Forecast, Network

MOST_NETWORKS = 32


class Committee(nn.ModuleList):
    """Networks of one shape, which answer as one."""

    def __init__(self, networks: Iterable[Network]) -> None:
        super().__init__(members := list(networks))
        self.known, self.window = members[0].known, members[0].window

    def forward(self, tokens: Tensor, read: int, steps: int) -> Forecast:
        """Return the mean of the networks' forecasts."""
        with torch.autocast("cpu", enabled=False):
            forecasts = [network(tokens, read, steps) for network in self]
        if len(forecasts) == 1:
            return forecasts[0]
        log_p, others, p_others = zip(*forecasts, strict=True)
        mean = torch.stack(log_p).logsumexp(0) - math.log(len(self))
        return Forecast(mean, others[0], torch.stack(p_others).mean(0))
