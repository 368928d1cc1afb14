"""The time of a training step with the head, over that of the same network without.

A step is the forward pass, the loss with its penalty, the backward pass and Adam, for 128 units and
a batch of 1,024 tokens drawn by Zipf's law. The two networks take turns in shuffled order, and a
figure is the median over the turns of the ratio of CPU times.
"""

import time
from argparse import ArgumentParser, Namespace
from itertools import product
from statistics import median

import numpy as np
import torch

from sequence.generated import zipf
from sequence.networks import BODIES, Network, step
from sequence.results import Results

HIDDEN, TOKENS, FEWEST_TURNS = 128, 1024, 5


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=BODIES, default=list(BODIES))
    parser.add_argument("--items", nargs="+", type=int, default=[50, 30_000])
    parser.add_argument("--lengths", nargs="+", type=int, default=[64, 512], help="up to 1,024")
    parser.add_argument("--seconds", type=float, default=2, help="the least for each figure")


def turns(body: str, items: int, length: int, seconds: float, seed: int) -> np.ndarray:
    """Return the seconds of a step without the head and with it, (turns, 2), after a warm-up."""
    rng = np.random.default_rng(seed)
    networks = [Network(body, items, seed, HIDDEN), Network(body, items, seed, HIDDEN).add_head()]
    optimizers = [torch.optim.Adam(network.parameters()) for network in networks]
    times = []
    while len(times) <= FEWEST_TURNS or np.sum(times[1:]) < seconds:
        tokens = torch.tensor(zipf(rng, items, (TOKENS // length, length + 1)))
        times.append([0.0, 0.0])
        for which in rng.permutation(2):
            start = time.process_time()
            step(networks[which], optimizers[which], tokens)
            times[-1][which] = time.process_time() - start
    return np.array(times[1:])


def run(options: Namespace) -> None:
    results = Results("step with the head / without", digits=2)
    cases = product(range(options.seeds), options.items, options.lengths, options.only)
    for seed, items, length, body in cases:
        plain, head = turns(body, items, length, options.seconds, seed).T
        note = f"({1000 * median(plain):.0f} ms without)"
        results.add(body, f"{items:,} items, length {length}", seed, median(head / plain), note)
    results.print_table()
