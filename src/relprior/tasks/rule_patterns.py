"""Rules about which items are the same, as patterns of symbols.

A problem is first written with letters 0, 1, 2, ..., which then stand for distinct random symbols.
The answers come in rotation, so that even a few problems are balanced.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from relprior.checks import whole_number

A, B, C, D, E = range(5)

Pattern = Callable[[Generator, int, int], list[int]]
"""`pattern(rng, answer, turn)` gives the letters of the `turn`-th problem with that answer."""


@dataclass(frozen=True)
class Rule:
    """A task on rows of `slots` items, which show up to `letters` distinct symbols.

    `examples` is its default number of training rows.
    """

    pattern: Pattern
    slots: int
    classes: int
    letters: int
    examples: int

    def draw(
        self, rng: Generator, symbols: int, count: int
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return problems of shape (count, slots), made of range(symbols), and their answers."""
        whole_number("For this rule, the number of symbols", symbols, least=self.letters)
        turns, answers = np.divmod(np.arange(count), self.classes)
        problems = [
            rng.choice(symbols, self.letters, replace=False)[self.pattern(rng, answer, turn)]
            for answer, turn in zip(answers.tolist(), turns.tolist(), strict=True)
        ]
        order = rng.permutation(count)
        return np.array(problems, np.intp)[order], answers[order]


def _either(*patterns: list[int]) -> Pattern:
    return lambda rng, answer, turn: patterns[answer]


def _equal_pairs(rng: Generator, answer: int, turn: int) -> list[int]:
    first_differs = turn % 2
    return [A, A + first_differs, C, C + (first_differs ^ answer)]


def _match_to_sample(rng: Generator, answer: int, turn: int) -> list[int]:
    differs = turn % 2
    same, different = [C, C], [D, E]
    return [A, A + differs, *(same + different if answer == differs else different + same)]


def _distribution_of_three(rng: Generator, answer: int, turn: int) -> list[int]:
    *shown, missing = rng.permutation([A, B, C]).tolist()
    return [A, B, C, *shown, *_choices(rng, missing, answer)]


def _identity_rules(rng: Generator, answer: int, turn: int) -> list[int]:
    first = ([A, B, A], [A, B, B], [A, A, A])[turn % 3]
    *shown, missing = (letter + 2 for letter in first)
    return [*first, *shown, *_choices(rng, missing, answer)]


def _choices(rng: Generator, right: int, answer: int) -> list[int]:
    """Return A to D in random order, but with the right one at `answer`."""
    wrong = rng.permutation([letter for letter in (A, B, C, D) if letter != right]).tolist()
    return [*wrong[:answer], right, *wrong[answer:]]


RULES = {
    "same-different": Rule(_either([A, A], [A, B]), slots=2, classes=2, letters=2, examples=4),
    "aba-abb": Rule(_either([A, B, A], [A, B, B]), slots=3, classes=2, letters=2, examples=16),
    "aab-abb": Rule(_either([A, A, B], [A, B, B]), slots=3, classes=2, letters=2, examples=16),
    "hierarchical-equality": Rule(_equal_pairs, slots=4, classes=2, letters=4, examples=16),
    "match-to-sample": Rule(_match_to_sample, slots=6, classes=2, letters=5, examples=48),
    "distribution-of-three": Rule(
        _distribution_of_three, slots=9, classes=4, letters=4, examples=360
    ),
    "identity-rules": Rule(_identity_rules, slots=9, classes=4, letters=4, examples=360),
}
