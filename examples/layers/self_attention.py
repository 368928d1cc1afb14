"""Which of four symbols came again? The task of attention.py, for whole Transformers."""

from functools import partial

import contest
import torch
from attention import CHOICES, lookup
from torch import nn
from transformers_in_use import MODELS, WIDTH

import relprior as rp

SYMBOL = contest.WIDTH  # A token's first features are its symbol, and the others mark its place.
SAME_SYMBOL = rp.compare(range(SYMBOL), range(WIDTH, WIDTH + SYMBOL), 2 * WIDTH)


class Finder(nn.Module):
    def __init__(self, prior, kind):
        super().__init__()
        self.transformer, self.readout = MODELS[kind](causal=False), nn.Linear(WIDTH, CHOICES)
        if prior is not None:
            rp.attach(self.transformer.attention, SAME_SYMBOL, copy=False, **prior)

    def forward(self, X):
        places = 4 * torch.eye(X.shape[1], WIDTH - SYMBOL).expand(len(X), -1, -1)
        return self.readout(self.transformer(torch.cat([X, places], dim=-1))[:, -1])


if __name__ == "__main__":
    for kind in MODELS:
        print(kind)
        contest.report(partial(Finder, kind=kind), lookup)
