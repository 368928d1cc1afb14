import numpy as np
import pytest

import relprior as rp

NEAR = rp.compare([0], [1], 3, tolerance=0.5)
BEFORE = rp.order([0], [1], 3)
SUM = rp.linear([1, 1, -1], offset=2)


@pytest.mark.parametrize(
    ("relation", "D", "bias"),
    [
        (NEAR, [[1, -1, 0], [-1, 1, 0]], [-0.5, -0.5]),
        (BEFORE, [[1, -1, 0], [1, -1, 0]], [0, 1]),
        (SUM, [[1, 1, -1], [-1, -1, 1]], [2, -2]),
        (rp.compare([0], [1], 3), [[1, -1, 0], [-1, 1, 0]], [0, 0]),
    ],
)
def test_each_kind_has_its_default_matrix_and_biases(relation, D, bias):
    assert relation.default_matrix(3).tolist() == [*D, [0, 0, 0]]
    assert relation.default_bias(3).tolist() == [*bias, 0]


def test_a_mixed_sum_keeps_the_order_of_its_terms_and_its_units_add_up_to_the_differences():
    relation = BEFORE + rp.compare([1], [2], 3) + SUM + NEAR
    X = np.random.default_rng(0).integers(-4, 5, (200, 3))
    a, b, c = X.T
    late = np.where(a < b, 0, 2 * (a - b) + 1)
    expected = np.c_[late, abs(b - c), abs(a + b - c + 2), np.maximum(abs(a - b) - 0.5, 0)]
    units = np.maximum(X @ relation.default_matrix().T + relation.default_bias(), 0)
    np.testing.assert_array_equal(relation.differences(X), expected)
    np.testing.assert_array_equal(units[:, ::2] + units[:, 1::2], expected)
    assert relation.holds([[-2, 5, 5], [5, 5, 5]]).tolist() == [False, False]
    assert (BEFORE + SUM).holds([[1, 2, 5], [2, 1, 5], [1, 2, 3]]).tolist() == [True, False, False]


def test_an_order_is_strict_and_exact():
    assert BEFORE.holds([[1, 1 + 1e-15, 0], [1, 1, 0], [2, 1, 0]]).tolist() == [True, False, False]
    assert BEFORE.holds(np.array([[0, 1, 0], [1, 0, 0]], np.uint8)).tolist() == [True, False]
    assert BEFORE.holds([2**62, 2**62 + 1, 0])


def test_a_step_sets_the_gap_from_which_an_order_has_no_difference():
    differences = rp.order([0], [1], 2, step=0.25).differences([[1, 1.25], [1, 1], [2, 1]])
    assert differences.ravel().tolist() == [0, 0.25, 2.25]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_breaks_no_sum_or_tolerance_but_a_cent_does(dtype):
    cents = np.random.default_rng(0).integers(100_000, size=(1000, 2))
    for miss in (0, 1):
        total = np.c_[cents, cents.sum(axis=1) + miss] / 100
        apart = np.c_[cents[:, 0], cents[:, 0] + 10 + miss] / 100
        assert set(rp.linear([1, 1, -1]).holds(total.astype(dtype))) == {not miss}
        assert set(rp.compare([0], [1], 2, 0.1).holds(apart.astype(dtype))) == {not miss}


@pytest.mark.parametrize("relation", [NEAR, BEFORE, SUM])
def test_nothing_holds_of_a_nan_or_of_an_infinite_miss(relation):
    assert not relation.holds([[np.nan, 0, 0], [np.inf, 0, 0]]).any()


def test_a_tolerance_of_zero_is_plain_equality():
    assert rp.compare([0], [1], 2, tolerance=0) == rp.equality(1) != rp.compare([0], [1], 2, 1)
    each = rp.compare([0, 1], [2, 3], 4, tolerance=[0, 1])
    assert each.holds([[0.3, 5, 0.3, 6], [0.3, 5, 0.1 + 0.2, 6]]).tolist() == [True, False]
    assert each.groups().tolist() == [0, 1, 0, 3]


def test_a_relation_is_named_by_the_call_that_makes_it():
    assert repr(NEAR + BEFORE + SUM) == (
        "compare([0], [1], 3, tolerance=0.5) + order([0], [1], 3) + linear([[1, 1, -1]], offset=2)"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rp.compare([0], [1], 2, -1), "tolerance must not be negative, but it is -1"),
        (lambda: rp.compare([0], [1], 2, np.nan), "but it holds nan"),
        (lambda: rp.compare([0], [1], 2, "1"), "only numbers.* it is '1'"),
        (lambda: rp.compare([0], [1], 2, [1, 2]), r"has shape \(2,\)"),
        (lambda: rp.order([0], [0], 2), "compared with itself"),
        (lambda: rp.order([0], [1], 2, step=0), "step must be above 0"),
        (lambda: rp.linear([[1, 1], [0, 0]]), "Row 1 of A is all 0"),
        (lambda: rp.linear([[1, 1], [1]]), "rows of one length"),
        (lambda: rp.linear([]), r"shape \(0,\)"),
        (lambda: rp.linear([1, 1e40]), r"holds 1e\+40"),
        (lambda: rp.linear([1, 1], offset=[1, 2]), "offset must be one number"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(rp.InputError, match=message):
        call()


def test_a_relation_pickled_without_forms_is_an_equality():
    old = object.__new__(rp.Relation)
    vars(old).update(left=(0,), right=(2,), in_features=3, name="old", matches=())
    assert old == rp.compare([0], [2], 3)
    assert (old + BEFORE).holds([[1, 2, 1], [1, 2, 3]]).tolist() == [True, False]
