"""The prior on gated layers and on Transformers, against the same model without it.

    OMP_NUM_THREADS=1 python benchmarks/layers.py [gates] [matching] [copying]

The models and tasks are those of examples/layers. It needs the dev extra, for Transformers.
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import mean

from torch import nn

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "layers"))

import contest
import copying
import gates
import self_attention
from transformers_in_use import MODELS

SEEDS = (0, 1, 2)
TUNING_SEED = 100  # A seed also draws the symbols.
RATES = (0.003, 0.01)
STARTED = {"start_at_default": True}
STOCK = next(iter(MODELS))


def show(model, contestant, runs):
    """Print the mean and the lowest accuracy on each test."""
    scores = {test: [run[test] for run in runs] for test in runs[0]}
    cells = [f"{test} {mean(s):6.1%} ({min(s):6.1%})" for test, s in scores.items()]
    print(f"{model:42}{contestant:20}", *cells, sep="   ", flush=True)


def gated():
    warnings.filterwarnings("ignore", "This .* is far from its default")
    for kind in (nn.LSTM, nn.GRU, nn.LSTMCell, nn.GRUCell):
        trial = partial(contest.trial, partial(gates.Listener, kind=kind), task=gates.patterns)
        contestants = {"standard": None, "started": STARTED}
        if issubclass(kind, nn.RNNBase):
            contestants["not started"] = {}
        for name, prior in contestants.items():
            show(kind.__name__, name, [trial(prior, seed=s, rates=RATES) for s in SEEDS])


def matching():
    for kind in MODELS:
        build = partial(self_attention.Finder, kind=kind)
        trial = partial(contest.trial, build, task=self_attention.lookup, rates=RATES, steps=100)
        for name, prior in {"standard": None, "started": STARTED}.items():
            show(kind, name, [trial(prior, seed=s) for s in SEEDS])


def repeats():
    def compete(label, kind, contestants, **options):
        for name, prior in contestants.items():
            trial = partial(copying.trial, kind, prior, **options)
            lr = max(RATES, key=lambda lr: trial(TUNING_SEED, lr)["unseen"])
            show(label, name, [trial(seed, lr) for seed in SEEDS])
        runs = [copying.trial(kind, STARTED | {"copy": True}, seed, **options) for seed in SEEDS]
        show(label, "copy, started", runs)

    others = {"no copy, started": STARTED | {"copy": False}, "copy, not started": {"copy": True}}
    for kind in MODELS:
        compete(kind, kind, {"standard": None} | (others if kind == STOCK else {}))
    compete(f"{STOCK}, 200 symbols", STOCK, {"standard": None}, seen=200, steps=1000)


if __name__ == "__main__":
    parts = {"gates": gated, "matching": matching, "copying": repeats}
    for part in sys.argv[1:] or parts:
        print(part)
        parts[part]()
