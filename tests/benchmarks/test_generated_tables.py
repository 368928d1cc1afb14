import importlib
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def generated():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        return importlib.import_module("table_sets.generated")


def readings(kind, table):
    """Every outcome that a comparison of this kind could have, read from its columns alone."""
    a, b, *rest = (table[name] for name in table)
    match kind:
        case "equal":
            return [a == b]
        case "after":
            return [a > b]
        case "near":
            return [(a - b).abs().round(2) <= tolerance for tolerance in (0.5, 1, 2)]
        case "in_proportion":
            return [np.log(a / b).abs() <= tolerance for tolerance in (0.02, 0.05, 0.1)]
        case "total":
            return [(a + b - rest[0]).abs() < 0.005]
        case "count" if pd.api.types.is_numeric_dtype(a):
            return [sum(table[i] == table[j] for i, j in combinations(table, 2)) > 0]
    return [(table == level).sum(axis=1) >= 2 for level in a.unique()]


@pytest.mark.parametrize(("width", "seed"), list(product([10, 30], range(4))))
def test_the_true_comparisons_decide_the_label_and_the_classes_are_even(generated, width, seed):
    made = generated.generate(width, seed, test_rows=300)
    X, y = pd.concat(made.split[::2]), pd.concat(made.split[1::2]).to_numpy()
    candidates = [readings(kind, X[list(columns)]) for kind, columns in made.truth.items()]

    def decide(outcomes):
        cells = np.array([1, 2, 4]) @ np.array(outcomes)
        return pd.Series(y).groupby(cells).nunique().max() == 1

    assert X.shape == (900, width)
    assert any(map(decide, product(*candidates)))
    assert 0.4 < y.mean() < 0.6


def test_two_seeds_have_every_kind_and_test_rows_have_new_codes(generated):
    first, second = (generated.generate(10, seed) for seed in (0, 1))
    assert len(first.truth | second.truth) == 6
    made = first if "equal" in first.truth else second
    column = made.truth["equal"][0]
    assert 0.4 < made.split.X_test[column].isin(made.split.X_train[column]).mean() < 0.6


def test_random_labels_change_nothing_but_the_labels(generated):
    true, random = (generated.generate(10, 0, random_labels=flag).split for flag in (False, True))
    assert true.X_train.equals(random.X_train)
    assert 0.4 < (true.y_train == random.y_train).mean() < 0.6


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (["ba", "cde", "xy"], True),
        (["ab", "cd", "cde"], True),
        (["ab", "xy", "cde"], False),
        (["ab", "cd"], False),
        (["ab", "cdex"], False),
        ([], False),
    ],
)
def test_true_comparisons_rank_first_only_if_all_lead_every_distractor(generated, found, expected):
    truth = {"equal": tuple("ab"), "total": tuple("cde")}
    assert generated.ranked_first(truth, list(map(tuple, found))) is expected
