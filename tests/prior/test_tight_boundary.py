"""Exact equality where the rows show it, and tolerance where they show noise."""

from pathlib import Path

import numpy as np
import pytest

import relprior as rp
from relprior.prior.methods import HELD
from relprior.relations.scaling import comparison_steps

STEPS = np.array([1, 0.01, 0.001])
"""Of an order's quantity, price and weight."""


def fitted(X, y, **options):
    return rp.RelationalClassifier(random_state=0, **options).fit(X, y)


def orders(rows, seed=0, sign=1):
    """Half of the orders have one field changed, by 1 to 1,000 of its steps, all the same way."""
    rng = np.random.default_rng(seed)
    placed = rng.integers(1001, [1500, 200_000, 50_000], (rows, 3))
    changed, size = rng.random(rows) < 0.5, (1000 ** rng.random(rows)).astype(int)
    invoiced = placed + sign * (changed * size)[:, None] * np.eye(3)[rng.integers(3, size=rows)]
    return np.hstack([placed * STEPS, invoiced * STEPS]), np.where(changed, "changed", "same")


def one_step_off(rows, steps):
    """Return each row with each column that has a step moved by it, up and down."""
    moves = np.diag(np.tile(steps, 2))
    moves = moves[moves.any(axis=1)]
    return (rows[:, None] + np.vstack([moves, -moves])).reshape(-1, rows.shape[1])


@pytest.mark.parametrize(("n", "depth"), [(10, 1), (30, 1), (100, 1), (10, 3)])
def test_the_default_is_proved_from_the_papers_own_data(n, depth):
    X, y, _, _ = rp.tasks.equality(n)
    assert rp.verify(fitted(X, y, depth=depth)).status == "proved"


def test_a_few_wrong_labels_do_not_open_the_boundary_even_on_the_nearest_row():
    X, y, _, _ = rp.tasks.equality(30)
    distance = rp.equality(30).differences(X).sum(axis=1)
    y[[*range(8), np.where(y == 1, distance, np.inf).argmin()]] ^= 1
    assert rp.verify(fitted(X, y)).status == "proved"


def test_a_few_repeats_that_are_one_bit_off_keep_it_open():
    X, y, _, _ = rp.tasks.equality(30)
    near = rp.tasks.near_misses(30, 100)
    clf = fitted(np.vstack([X, near[:6]]), np.append(y, [0] * 6))
    assert (clf.predict(near[6:]) == 0).all()


@pytest.mark.parametrize("options", [{"method": "erbp-l1", "strength": 0.01}, {"strength": 0}])
def test_the_papers_prior_and_no_prior_leave_the_boundary_where_descent_put_it(options):
    X, y, _, _ = rp.tasks.equality(30)
    assert rp.verify(fitted(X, y, epochs=20, **options)).status == "refuted"


def test_a_cent_either_way_is_a_change_although_the_examples_prices_are_far_apart():
    table = np.loadtxt(Path(__file__).parents[2] / "examples/orders.csv", str, delimiter=",")[1:]
    X, y = table[:, :-1].astype(float), table[:, -1]
    clf = fitted(X, y)
    assert clf.score(X, y) == 1
    assert set(clf.predict(one_step_off(X[y == "same"], [1, 0.01, 0.01, 1]))) == {"changed"}
    assert not clf.deviation_.any()


def marked_up(rows, seed=0, sign=1):
    """Changes so plain that a network without a prior learns them, but only the way they went."""
    rng = np.random.default_rng(seed)
    quantity, price = rng.integers(1, 50, rows), rng.uniform(5, 500, rows).round(2)
    placed = np.column_stack([quantity, price, rng.integers(1, 30, rows)])
    changed = rng.random(rows) < 0.5
    rise = [
        rng.integers(1, 5, rows),
        price * rng.uniform(0.05, 0.5, rows),
        rng.integers(1, 5, rows),
    ]
    rise = changed[:, None] * np.column_stack(rise) * np.eye(3)[rng.integers(3, size=rows)]
    return np.hstack([placed, (placed + sign * rise).round(2)]), changed


@pytest.mark.parametrize("orders", [orders, marked_up])
def test_the_prior_is_kept_on_many_orders_that_only_rise_and_sees_them_fall(orders):
    clf = fitted(*orders(3000))
    assert clf.strength_ == HELD
    assert clf.score(*orders(1000, seed=1)) == 1
    assert clf.score(*orders(600, seed=2, sign=-1)) == 1


def test_it_is_kept_too_when_the_label_says_more_than_whether_they_changed():
    def graded(X, y):
        return X, np.where((y == "changed") & (X[:, 0] != X[:, 3]), "recounted", y)

    clf = fitted(*graded(*orders(3000)))
    X, y = graded(*orders(600, seed=2, sign=-1))
    assert clf.strength_ > 0
    assert np.array_equal(clf.predict(X) == "same", y == "same")


def test_a_column_that_shows_noise_stays_tolerant_beside_exact_ones():
    def weighed_again(seed):
        X, _ = orders(1000, seed)
        rng = np.random.default_rng([seed, 1])
        swapped = rng.random(1000) < 0.2
        X[:, 5] = (X[:, 2] + rng.normal(0, 0.05, 1000) + 10 * swapped).round(3)
        return X, np.where(swapped | (X[:, :2] != X[:, 3:5]).any(axis=1), "changed", "same")

    clf, (X, y) = fitted(*weighed_again(0)), weighed_again(1)
    assert clf.score(X, y) == 1
    assert set(clf.predict(one_step_off(X[y == "same"], [1, 0.01, 0]))) == {"changed"}


def test_the_rounding_of_a_computed_price_is_no_change():
    X, y = orders(400)
    X[:, 4] = X[:, 4] * 1.1 / 1.1
    assert (X[y == "same", 1] != X[y == "same", 4]).sum() > 5
    assert fitted(X, y).score(X, y) == 1


def test_ids_of_fifteen_digits_are_told_apart_by_their_last():
    ids = np.random.default_rng(0).integers(10**14, 10**15, (200, 2))
    ids[::2, 1] = ids[::2, 0]
    clf = fitted(ids, ids[:, 0] == ids[:, 1])
    assert clf.predict(ids[::2]).all()
    assert not clf.predict(one_step_off(ids[::2], [1])).any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("values", "step"),
    [([0, 1], 1), ([100, 300], 1), ([4.95, 7.45], 0.01), ([1e-9 / 3, 1e-9], 2e-9 / 3)],
)
def test_a_step_is_the_last_decimal_place_or_else_the_least_gap(values, step, dtype):
    (found,) = comparison_steps(rp.equality(1), np.array([values], dtype))
    assert found == pytest.approx(step, rel=1e-6)
