"""Accuracy on repeated motifs, where the past decides the next token.

Each sequence has 96 tokens, and four motifs of its own, of 3 to 10 tokens. They recur in random
order, with up to four tokens of filler between. A motif's first token comes nowhere else in the
sequence. Its others, and the filler, are drawn from the same twelve, so the last token alone does
not tell the next.

The past decides every token but the first of a motif that has already come in full in that
sequence, and only those are scored. Training uses tokens 0 to 99; "unseen" are 100 to 199.
"""

from argparse import ArgumentParser, Namespace

import numpy as np
import torch

import relprior as rp
from sequence.generated import Motifs, motifs
from sequence.networks import Network, fit, percent_right
from sequence.results import Results

POOLS = {"seen tokens": range(100), "unseen tokens": range(100, 200)}
MODELS = ["GRU", "Transformer", "SequenceModel"]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--sequences", type=int, default=1000, help="to train a stock network")
    parser.add_argument("--model-sequences", type=int, default=200, help="to fit SequenceModel")
    parser.add_argument("--steps", type=int, default=400, help="the most for a stock network")


def model_percent_right(model, test: Motifs) -> float:
    expected = model.expect(test.tokens.astype(str).tolist())
    guesses = np.array([each.items for each in expected], dtype=object)
    return 100 * float((guesses == test.tokens.astype(str))[test.decided].mean())


def run(options: Namespace) -> None:
    results = Results("% right", digits=2)
    for seed in range(options.seeds):
        rng = np.random.default_rng(seed)
        tests = {name: motifs(rng, 200, pool) for name, pool in POOLS.items()}
        train = motifs(rng, options.sequences, POOLS["seen tokens"]).tokens
        for name in options.only:
            if name == "SequenceModel":
                words = train[: options.model_sequences].astype(str).tolist()
                model = rp.SequenceModel(random_state=seed).fit(words)
                for column, test in tests.items():
                    results.add(name, column, seed, model_percent_right(model, test))
                continue
            for row, network in {
                name: Network(name, 200, seed),
                f"{name} with the head": Network(name, 200, seed).add_head(),
            }.items():
                fit(network, torch.tensor(train), options.steps, seed)
                for column, test in tests.items():
                    right = percent_right(network, *map(torch.tensor, (test.tokens, test.decided)))
                    results.add(row, column, seed, right)
    results.print_table()
