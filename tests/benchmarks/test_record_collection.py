import importlib
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_fscore_support

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def collection():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks" / "records")
        return importlib.import_module("collection")


def case_of(collection, sizes, entities):
    """A case whose records each state their entity."""
    parts = np.split(entities, np.cumsum(sizes)[:-1])
    tables = (pl.DataFrame({"id": map(str, range(len(part))), "entity": part}) for part in parts)
    return collection.Case("case", "people", tuple(tables), entities)


@pytest.mark.parametrize("sizes", [(30,), (12, 18)])
def test_scores_are_those_of_every_unlabelled_pair_counted_one_by_one(collection, sizes):
    rng = np.random.default_rng(0)
    entities, clusters = rng.integers(4, size=(2, 30))
    every = np.array(list(combinations(range(30), 2)))
    counted = every if len(sizes) == 1 else list(product(range(12), range(12, 30)))
    labelled, rest = np.split(rng.permutation(counted), [40])
    truth, called = (np.equal(*groups[rest].T) for groups in (entities, clusters))
    expected = 100 * np.array(precision_recall_fscore_support(truth, called, average="binary")[:3])
    case, matches = case_of(collection, sizes, entities), every[np.equal(*clusters[every].T)]
    assert collection.cluster_scores(case, clusters, labelled[:, ::-1]) == pytest.approx(expected)
    assert collection.match_scores(case, matches, labelled) == pytest.approx(expected)


def test_calibration_error_weighs_each_bins_gap_by_its_pairs(collection):
    probability, match = np.array([0.25] * 4 + [1.0]), np.array([1, 1, 0, 0, 0], bool)
    assert collection.calibration_error(probability, match) == pytest.approx(0.8 * 25 + 0.2 * 100)


@pytest.mark.parametrize("sizes", [(30,), (12, 18)])
def test_shuffled_records_keep_their_entities(collection, sizes):
    case = collection.shuffled(case_of(collection, sizes, np.arange(30)))
    assert pl.concat(case.tables)["entity"].to_list() == case.entities.tolist() != list(range(30))


def test_generated_cases_are_not_in_the_order_of_their_entities(collection):
    for case in collection.generated():
        assert 1000 <= sum(map(len, case.tables)) == len(case.entities) <= 12_000
        first = case.entities[: len(case.tables[0])]
        assert abs(np.corrcoef(first, np.arange(len(first)))[0, 1]) < 0.2
