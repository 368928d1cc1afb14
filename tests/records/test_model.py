from itertools import product

import numpy as np
import pytest

from relprior.records.model import LOWEST_THRESHOLD, best_threshold


@pytest.mark.parametrize("seed", range(10))
def test_no_choice_of_pairs_has_a_higher_expected_f1_than_those_over_the_threshold(seed):
    p = np.random.default_rng(seed).uniform(size=10)

    def f1(called):
        """Of the expected counts."""
        return 2 * (called @ p) / (called.sum(axis=-1) + p.sum())

    best = f1(np.array(list(product([0, 1], repeat=len(p))))).max()
    assert f1(p >= best_threshold(p)) == pytest.approx(best)
    assert best_threshold(p) == pytest.approx(max(best / 2, LOWEST_THRESHOLD), abs=5e-4)


@pytest.mark.parametrize("count", [0, 1000])
def test_hopeless_pairs_do_not_lower_the_threshold_to_themselves(count):
    assert best_threshold(np.full(count, 0.01)) == LOWEST_THRESHOLD
