from random import Random

import numpy as np
import polars as pl
import pytest

from relprior.records.features import hashing
from relprior.records.features.text import plain
from relprior.records.features.views import VIEWS


def hash_of(feature):
    state = 0xCBF29CE484222325
    for character in feature:
        state = (state ^ ord(character)) * 0x100000001B3 % 2**64
    return (state ^ state >> 32) * 0x9E3779B97F4A7C15 % 2**64 >> 32


@pytest.mark.parametrize("view", VIEWS)
def test_a_views_keys_are_the_hashes_of_the_features_that_it_defines(view, monkeypatch):
    monkeypatch.setattr(hashing, "_CHARACTERS_AT_ONCE", 500)
    rng = Random(0)
    cells = ["".join(rng.choices("ab00017-.  東京𠮷שकि", k=rng.randrange(14))) for _ in range(1500)]
    values = [*map(plain, cells), "1-0-0", "v7-00x", "1971-06-24", ""]
    expected = {
        row << 32 | hash_of(f) for row, each in enumerate(values) for f in VIEWS[view](each)
    }
    assert len(expected) > 500
    assert hashing.feature_keys(pl.Series(values), view).tolist() == sorted(expected)


@pytest.mark.parametrize("size", [0, 1, 500])
def test_hashes_are_numbered_as_numpy_numbers_them(size):
    hashes = np.random.default_rng(0).integers(2**32 - 90, 2**32, size, np.uint32)
    np.testing.assert_equal(hashing.numbered(hashes), np.unique(hashes, return_inverse=True))
