import numpy as np
import pytest

import relprior as rp
from relprior.tasks.catalogue import draw


def distances(X):
    n = X.shape[1] // 2
    return (X[:, :n] != X[:, n:]).sum(axis=1)


@pytest.mark.parametrize(
    ("n", "train", "test"), [(1, 3, 1), (3, 12, 4), (8, 384, 128), (9, 750, 250), (200, 750, 250)]
)
def test_the_data_is_balanced_distinct_and_split_as_in_the_paper(n, train, test):
    data = rp.tasks.equality(n, seed=1)
    X, y = np.vstack([data.X_train, data.X_test]), np.concatenate([data.y_train, data.y_test])
    assert (len(data.X_train), len(data.X_test)) == (train, test)
    assert len(np.unique(X, axis=0)) == len(X)
    assert y.mean() == 0.5
    assert (y == (distances(X) > 0)).all()


def test_the_seed_alone_decides_the_data():
    first, again, other = (rp.tasks.equality(10, seed=seed).X_train for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("train_size", "rows"), [(20, 20), (0.1, 100), (1501, 1501)])
def test_train_size_leaves_the_test_rows_alone(train_size, rows):
    data = rp.tasks.equality(12, train_size=train_size)
    assert len(np.unique(np.vstack([data.X_train, data.X_test]), axis=0)) == rows + 250
    assert np.array_equal(data.X_test, rp.tasks.equality(12).X_test)


@pytest.mark.parametrize("share", [0.25, 1])
def test_the_asked_share_of_training_negatives_are_near_misses(share):
    data = rp.tasks.equality(30, near_miss_share=share)
    assert (distances(data.X_train[data.y_train == 1]) == 1).mean() == pytest.approx(share, 0.01)
    assert (distances(data.X_train[data.y_train == 0]) == 0).all()
    assert np.array_equal(data.X_test, rp.tasks.equality(30).X_test)


@pytest.mark.parametrize("n", [2, 3, 10])
def test_near_misses_differ_in_one_bit_and_were_not_trained_on(n):
    problem = draw("equality", n, seed=0, near_miss_share=1)
    assert (distances(problem.near_misses) == 1).all()
    both = np.vstack([problem.X_train, problem.near_misses])
    assert len(np.unique(both, axis=0)) == len(both)


@pytest.mark.parametrize(
    ("task", "order"), [("reversal", [4, 3, 2, 1, 0]), ("permutation", [1, 2, 3, 4, 0])]
)
def test_a_reordered_task_has_its_own_labels_and_near_misses(task, order):
    def wrong_bits(X):
        return (X[:, :5] != X[:, 5:][:, order]).sum(axis=1)

    problem = draw(task, 5, seed=0, near_miss_share=1)
    assert (wrong_bits(problem.X_train) == problem.y_train).all()
    assert ((wrong_bits(problem.X_test) > 0) == problem.y_test).all()
    assert (problem.relation.holds(problem.X_test) == (problem.y_test == 0)).all()
    assert (wrong_bits(problem.near_misses) == 1).all()
    both = np.vstack([problem.X_train, problem.near_misses])
    assert len(np.unique(both, axis=0)) == len(both)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rp.tasks.equality(3, train_size=13), "only 12 rows"),
        (lambda: rp.tasks.equality(3, near_miss_share=2), "at most 1, but it is 2"),
        (lambda: rp.tasks.equality(100, train_size=10**9), "more than the limit"),
        (lambda: rp.tasks.near_misses(3, 25), "only 24 near misses"),
    ],
)
def test_more_than_exists_is_refused(call, message):
    with pytest.raises(rp.InputError, match=message):
        call()
