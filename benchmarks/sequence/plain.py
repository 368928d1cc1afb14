"""Bits with and without the head, on sequences with no repeats to use.

Each sequence has 50 items, out of 50. In independent draws and in a first-order Markov chain, what
came earlier says nothing more of the next item. In a permutation nothing repeats, which a head may
learn to use: there the ratio can be well under 1.
"""

from argparse import ArgumentParser, Namespace
from itertools import product

import numpy as np
import torch

import relprior as rp
from sequence.generated import independent, markov, permutations
from sequence.networks import BODIES, Network, bits, fit
from sequence.results import Results

ITEMS, TEST = 50, 400
SOURCES = {"independent draws": independent, "Markov chain": markov, "permutations": permutations}


def add_options(parser: ArgumentParser) -> None:
    models = [*BODIES, "SequenceModel"]
    parser.add_argument("--only", nargs="+", choices=models, default=["GRU", "SequenceModel"])
    parser.add_argument("--sequences", type=int, default=400, help="to train on")
    parser.add_argument("--steps", type=int, default=600, help="the most for a stock network")


def measure(name: str, head: bool, tokens: np.ndarray, steps: int, seed: int) -> float:
    test, train = np.split(tokens, [TEST])
    if name == "SequenceModel":
        model = rp.SequenceModel(random_state=seed, repeats=head).fit(train.astype(str).tolist())
        return float(np.mean(model.surprise(test.astype(str).tolist())))
    network = Network(name, ITEMS, seed)
    fit(network.add_head() if head else network, torch.tensor(train), steps, seed)
    return bits(network, torch.tensor(test))


def run(options: Namespace) -> None:
    results = Results("bits an item")
    for seed, source, name in product(range(options.seeds), SOURCES, options.only):
        tokens = SOURCES[source](np.random.default_rng(seed), TEST + options.sequences, ITEMS)
        plain, head = (measure(name, head, tokens, options.steps, seed) for head in (False, True))
        for column, figure in {
            "plain": plain,
            "with the head": head,
            "ratio": head / plain,
        }.items():
            results.add(f"{source}, {name}", column, seed, figure)
    results.print_table()
