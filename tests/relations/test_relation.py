from itertools import product

import numpy as np
import pytest

import relprior as rp


def test_default_matrix_has_the_rows_of_the_paper():
    expected = [[1, 0, -1, 0], [-1, 0, 1, 0], [0, 1, 0, -1], [0, -1, 0, 1], [0, 0, 0, 0]]
    assert rp.equality(2).default_matrix(5).tolist() == expected


def test_rectified_default_rows_add_up_to_the_absolute_differences():
    X = np.random.default_rng(0).normal(size=(20, 5))
    hidden = np.maximum(X @ rp.compare([0, 4], [3, 1], 5).default_matrix().T, 0)
    np.testing.assert_allclose(hidden[:, ::2] + hidden[:, 1::2], abs(X[:, [0, 4]] - X[:, [3, 1]]))


def test_a_narrow_layer_is_refused_with_both_widths():
    with pytest.raises(ValueError, match=r"equality\(30\) needs 60 hidden units.* has 30"):
        rp.equality(30).default_matrix(30)


def test_holds_needs_every_comparison_to_be_equal():
    assert rp.equality(2).holds([[1, 0, 1, 0], [1, 0, 1, 1]]).tolist() == [True, False]


def test_differences_of_unsigned_values_do_not_wrap_around():
    assert rp.equality(1).differences(np.array([[0, 1]], np.uint8)).tolist() == [[1]]


def test_relations_with_the_same_comparisons_are_equal():
    assert rp.compare([0, 1], [2, 3], 4) == rp.equality(2)


def test_reversal_holds_on_a_mirror_image():
    assert rp.reversal(3).holds([[1, 2, 3, 3, 2, 1], [1, 2, 3, 1, 2, 3]]).tolist() == [True, False]


def test_permutation_says_where_each_position_went():
    rows = [[7, 8, 9, 8, 9, 7], [7, 8, 9, 9, 7, 8]]
    assert rp.permutation([2, 0, 1]).holds(rows).tolist() == [True, False]


def test_slots_compares_every_pair_of_items_in_order():
    differences = rp.slots(3, 2).differences([[0, 0, 1, 2, 10, 20]])
    assert differences.tolist() == [[1, 2, 10, 20, 9, 18]]


def test_a_sum_holds_where_both_terms_do_and_stacks_their_matrices():
    a, b = rp.equality(3), rp.reversal(3)
    X = np.array(list(product([0, 1], repeat=6)))
    assert (a + b).holds(X).tolist() == (a.holds(X) & b.holds(X)).tolist()
    assert (a + b).holds(X).sum() == 4
    stacked = np.vstack([a.default_matrix(), b.default_matrix()])
    np.testing.assert_array_equal((a + b).default_matrix(), stacked)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rp.equality(0), "it is 0"),
        (lambda: rp.equality(2.5), "it is 2.5"),
        (lambda: rp.equality(True), "it is True"),
        (lambda: rp.equality(10**12), "1,000,000"),
        (lambda: rp.compare([0], [4], 4), "from 0 to 3, but it is 4"),
        (lambda: rp.compare([0, 1], [2], 4), "left has 2 positions and right has 1"),
        (lambda: rp.compare([1], [1], 4), "Position 1 is compared with itself"),
        (lambda: rp.permutation([0, 0, 1]), "lacks 2"),
        (lambda: rp.slots(1, 4), "it is 1"),
        (lambda: rp.slots(10**6, 10**6), "limit is 1,000,000"),
        (lambda: rp.equality(2) + rp.reversal(3), r"4 features and reversal\(3\) reads 6"),
        (lambda: rp.compare([], [], 4), "must list from 1"),
        (lambda: rp.equality(2).holds([[1, 0, 1]]), r"4 features, but X has shape \(1, 3\)"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(rp.InputError, match=message):
        call()
