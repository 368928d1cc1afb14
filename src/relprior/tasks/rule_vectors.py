"""The rule tasks as data: each symbol of a pattern becomes a vector, and the test has new ones."""

from functools import lru_cache
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.tasks.rule_patterns import RULES, Rule
from relprior.tasks.split import Split, require_room

TEST_ROWS = 500


class Options(TypedDict, total=False):
    """The keywords of `vectors`."""

    seed: int
    train_size: int | None
    noise: float
    train_symbols: int
    test_symbols: int


def vectors(
    rule: Rule,
    width: int = 32,
    *,
    seed: int = 0,
    train_size: int | None = None,
    noise: float = 0.0,
    train_symbols: int = 5,
    test_symbols: int = 95,
) -> Split:
    """Return rows of `rule.slots` items, one after another, for `relprior.slots`.

    A symbol is `width` standard normal numbers, and each showing of it adds normal noise of
    deviation `noise`. Training and test rows share no symbol.
    """
    width, seed = whole_number("width", width), whole_number("seed", seed, least=0)
    examples = rule.examples if train_size is None else whole_number("train_size", train_size)
    noise = real_number("noise", noise)
    require_room(examples + TEST_ROWS, rule.slots * width)

    taught = whole_number("train_symbols", train_symbols)
    unseen = whole_number("test_symbols", test_symbols)
    train = _part(rule, width, noise, (seed, 7), taught, examples)
    test = _test_part(rule, width, noise, (seed, 8), unseen, TEST_ROWS)
    return Split(*train, *(array.copy() for array in test))


def _part(
    rule: Rule, width: int, noise: float, stream: tuple[int, int], symbols: int, count: int
) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(stream)
    require_room(symbols, width)
    codes = rng.normal(size=(symbols, width))
    problems, answers = rule.draw(rng, symbols, count)
    X = codes[problems].reshape(count, -1)
    return (X + noise * rng.normal(size=X.shape)).astype(np.float32), answers


_test_part = lru_cache(maxsize=1)(_part)
"""Each size of training set has the same test rows, which are most of the drawing."""


def same_different(width: int = 32, **options: Unpack[Options]) -> Split:
    """Two items: label 0 if they are the same, and 1 if not."""
    return vectors(RULES["same-different"], width, **options)


def aba_abb(width: int = 32, **options: Unpack[Options]) -> Split:
    """Three items: label 0 for ABA and 1 for ABB (Marcus et al., 1999)."""
    return vectors(RULES["aba-abb"], width, **options)


def aab_abb(width: int = 32, **options: Unpack[Options]) -> Split:
    """Three items: label 0 for AAB and 1 for ABB (Marcus et al., 1999)."""
    return vectors(RULES["aab-abb"], width, **options)


def hierarchical_equality(width: int = 32, **options: Unpack[Options]) -> Split:
    """Four items: label 0 if (a = b) = (c = d), and 1 if not (Geiger et al., 2020)."""
    return vectors(RULES["hierarchical-equality"], width, **options)


def match_to_sample(width: int = 32, **options: Unpack[Options]) -> Split:
    """Three pairs: which of the last two has the first one's relation? (Webb et al., 2021)"""
    return vectors(RULES["match-to-sample"], width, **options)


def distribution_of_three(width: int = 32, **options: Unpack[Options]) -> Split:
    """Three items, two of them again, and four choices: which is the third? (Webb et al., 2021)"""
    return vectors(RULES["distribution-of-three"], width, **options)


def identity_rules(width: int = 32, **options: Unpack[Options]) -> Split:
    """A row ABA, ABB or AAA, and four choices: which ends a second row? (Webb et al., 2021)"""
    return vectors(RULES["identity-rules"], width, **options)
