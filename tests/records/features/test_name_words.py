from functools import cache
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

from relprior.records.features.name_words import EDIT, name_words


def closeness(*pairs):
    names = sorted({name for pair in pairs for name in pair})
    numbers = np.array([[names.index(name) for name in pair] for pair in pairs], np.int32)
    return name_words(pl.Series(names)).closeness(numbers).tolist()


@cache
def edits(a, b):
    """Damerau and Levenshtein's distance, by its definition."""
    if not a or not b:
        return len(a + b)
    ways = [edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0])]
    if min(len(a), len(b)) > 1 and a[:2] == b[1::-1]:
        ways.append(edits(a[2:], b[2:]) + 1)
    return min(ways)


def test_words_of_one_length_are_as_close_as_their_edits_allow():
    pairs = list(combinations(map("".join, product("qxz", repeat=4)), 2))
    expected = [max(0, 1 - EDIT * edits(a, b) / 4) for a, b in pairs]
    assert closeness(*pairs) == pytest.approx(expected)
    assert len(set(expected)) == 3


def test_a_nickname_is_closer_than_an_initial_and_a_relative_is_not_close():
    others = "robert smith", "bob smith", "r smith", "mary smith", "m smith"
    same, nickname, initial, wife, her_initial = closeness(*(("robert smith", b) for b in others))
    assert 1 == same > nickname > initial > 0.5
    assert wife == her_initial == 0


@pytest.mark.parametrize("other", ["smith john", "john paul smith", "john smith-jones"])
def test_the_order_of_words_and_a_further_word_cost_nothing(other):
    assert closeness(("john smith", other), (other, "john smith")) == [1, 1]


def test_a_name_is_as_close_as_its_worst_word():
    both, given, family = closeness(
        ("john smith", "jhon smyth"), ("john", "jhon"), ("smith", "smyth")
    )
    assert both == given < family < 1
