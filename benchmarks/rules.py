"""Accuracy on unseen symbols, for the rule tasks and for rules that the library does not ship."""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

import relprior as rp
from relprior.tasks.rule_patterns import RULES, Rule
from relprior.tasks.rule_vectors import vectors

WIDTH = 32
LETTERS = 5


def stated(label: Callable[[list[int]], int], slots: int, examples: int, classes: int = 2) -> Rule:
    """Return the rule with this label, on rows whose items are otherwise drawn at random."""

    def pattern(rng: Generator, answer: int, turn: int) -> list[int]:
        while label(row := rng.integers(LETTERS, size=slots).tolist()) != answer:
            pass
        return row

    return Rule(pattern, slots, classes, LETTERS, examples)


OTHERS = {
    "the second of six is the fifth": stated(lambda s: s[1] == s[4], 6, 48),
    "a palindrome of five": stated(lambda s: s == s[::-1], 5, 360),
    "how many of four are distinct": stated(lambda s: len(set(s)) - 1, 4, 360, classes=4),
    "the last of five came before": stated(lambda s: s[-1] in s[:-1], 5, 360),
}


def accuracy(rule: Rule, seeds: int, noise: float = 0.0, method: str = "tied") -> str:
    scores = []
    for seed in range(seeds):
        X, y, X_test, y_test = vectors(rule, WIDTH, seed=seed, noise=noise)
        # A standard network gets a usual width, in place of two units a comparison.
        hidden = None if method == "tied" else 256
        relation = rp.slots(rule.slots, WIDTH)
        clf = rp.RelationalClassifier(relation, method=method, hidden=hidden, random_state=seed)
        scores.append(100 * clf.fit(X, y).score(X_test, y_test))
    return f"{np.mean(scores):.1f} ({min(scores):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds
    print("| rule | examples | default | with 5% noise | standard |\n|---|---|---|---|---|")
    for name, rule in (RULES | OTHERS).items():
        ours = [accuracy(rule, seeds, noise) for noise in (0, 0.05)]
        cells = [name, str(rule.examples), *ours, accuracy(rule, seeds, method="standard")]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
