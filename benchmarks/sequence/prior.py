"""What is due to the head's being a prior, and not fixed wiring or one more layer.

Tunes: a stock GRU, trained on 20 tunes of a file and on all, with the head as it is, frozen at its
default, started there with no penalty, and started at random with no penalty. The first note of a
tune is not predicted, so the bits do not compare with those of `essen`.

Synonyms: the motifs of `motifs`, of 2 to 4 tokens, whose opening has four spellings. Only training
can tell which tokens are synonyms, so the data must move the comparison. Accuracy is that on the
token after a new spelling of a motif that has come before.
"""

from argparse import ArgumentParser, Namespace
from itertools import product

import numpy as np
import torch
from torch import nn

import relprior as rp
from sequence.generated import motifs
from sequence.networks import Network, bits, fit, padded, percent_right
from sequence.results import Results
from sequence.tunes import add_tune_options, split_tunes

HEADS = ["no head", "prior", "frozen", "no penalty", "random"]
COMPARISONS = {
    "no head": ("no head", False),
    "exact": ("prior", False),
    "embeddings, prior": ("prior", True),
    "embeddings, frozen": ("frozen", True),
}
PITCHES, FEW, DROPOUT = 128, 20, 0.3
MEANINGS, SPELLINGS = 24, 4


def add_options(parser: ArgumentParser) -> None:
    add_tune_options(parser, ["kinder0", "ballad30"])
    parser.add_argument("--only", nargs="+", choices=HALVES, default=list(HALVES))
    parser.add_argument("--steps", type=int, default=1000, help="the most for a network")


def with_head(network: Network, head: str, **options) -> Network:
    """Give the network one of the HEADS."""
    if head == "no head":
        return network
    network.add_head(**options)
    if head != "prior":
        rp.detach(network)
        network.penalised = False
    for parameter in network.head.parameters():
        parameter.requires_grad_(head != "frozen")
        if head == "random":
            bound = torch.atleast_1d(parameter).shape[-1] ** -0.5  # As nn.Linear starts
            nn.init.uniform_(parameter, -bound, bound)
    return network


def on_tunes(options: Namespace) -> Results:
    results = Results("bits a note")
    for seed, name in product(range(options.seeds), options.files):
        train, test = map(padded, split_tunes(name, options.cache, seed))
        for tunes, head in product((train[:FEW], train), HEADS):
            network = with_head(Network("GRU", PITCHES, seed, dropout=DROPOUT), head, steps=True)
            fit(network, tunes, options.steps, seed)
            results.add(f"{name}, {len(tunes)} tunes", head, seed, bits(network, test))
    return results


def on_synonyms(options: Namespace) -> Results:
    results = Results("synonyms", digits=2)
    for seed in range(options.seeds):
        rng = np.random.default_rng(seed)
        train, test = (
            motifs(rng, count, range(MEANINGS), 48, range(2, 5), SPELLINGS) for count in (2000, 400)
        )
        tokens, respelt = torch.tensor(test.tokens), torch.tensor(test.respelt)
        for row, (head, embedded) in COMPARISONS.items():
            network = Network("GRU", MEANINGS * SPELLINGS, seed)
            width = network.embedding.embedding_dim if embedded else None
            with_head(network, head, embedding_dim=width)
            fit(network, torch.tensor(train.tokens), options.steps, seed)
            results.add(row, "bits a token", seed, bits(network, tokens))
            results.add(row, "% right", seed, percent_right(network, tokens, respelt))
    return results


HALVES = {"tunes": on_tunes, "synonyms": on_synonyms}


def run(options: Namespace) -> None:
    for results in [HALVES[half](options) for half in options.only]:
        results.print_table()
