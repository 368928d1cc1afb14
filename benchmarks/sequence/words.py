"""Perplexity on WikiText-2 by words: an LSTM alone, with a unigram cache, and with the head.

DATA has a folder `wikitext-2/`. Training is on `valid.txt`, less its last tenth of articles, which
choose the epoch and the cache. The test is on `test.txt`, and a word that training did not see is
<unk>. So the figures do not compare with published ones.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from sequence.articles import read_corpus
from sequence.results import Results
from sequence.unigram_cache import tuned_cache
from sequence.word_lstm import fit, perplexity, probabilities

NETWORKS = {"plain": "LSTM", "head": "with the head"}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--window", type=int, default=2000, help="the head's")
    parser.add_argument("--articles", type=int, help="read only so many of each file")
    parser.add_argument("--no-test", action="store_true", help="for choosing settings")


def run(options: Namespace) -> None:
    corpus = read_corpus(options.data / "wikitext-2", options.articles)
    parts = {"held out": corpus.held_out} | ({} if options.no_test else {"test": corpus.test})
    results = Results("perplexity", digits=1)
    for seed in range(options.seeds):
        for kind in options.only:
            network = fit(corpus, options.window if kind == "head" else 0, options.epochs, seed)
            p = {part: [probabilities(network, each) for each in parts[part]] for part in parts}
            for part in parts:
                results.add(part, NETWORKS[kind], seed, perplexity(p[part]))
            if kind == "plain":
                words = {part: [each.numpy() for each in parts[part]] for part in parts}
                cache = tuned_cache(words["held out"], np.concatenate(p["held out"]))
                for part in parts:
                    mixed = list(map(cache.mixed, words[part], p[part]))
                    results.add(part, "with a unigram cache", seed, perplexity(mixed), str(cache))
    results.print_table()
