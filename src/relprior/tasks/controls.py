"""Tasks on rows (u, v) of 2n bits whose answer is not equality, or not quite.

A prior for equality should do no harm on the first six, and help on the last three. Label 0 means
that the stated condition is true, as it means "equal" in the paper's task. The sizes, and the
meaning of `train_size`, are those of `equality`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.relations import MAX_COMPARISONS
from relprior.tasks.bit_pairs import Bits, Sampler, distinct_rows, equality
from relprior.tasks.split import Split, split_sizes

Condition = Callable[[NDArray, NDArray], NDArray[np.bool_]]


def one_bit(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """The first bit is 1."""
    return _draw(lambda u, v: u[:, 0] == 1, _uniform, n, seed, train_size)


def majority(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """More than half of the 2n bits are 1."""
    return _draw(lambda u, v: (u + v).sum(axis=1) > n, _uniform, n, seed, train_size)


def xor(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """The first two bits of u differ. The prior compares neither with the other."""
    whole_number("For xor, n", n, least=2)
    return _draw(lambda u, v: u[:, 0] != u[:, 1], _uniform, n, seed, train_size)


def numeric_comparison(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """u > v, as binary numbers with the highest digit first."""

    def greater(u: NDArray, v: NDArray) -> NDArray[np.bool_]:
        return (u > v)[np.arange(len(u)), (u != v).argmax(axis=1)]

    return _draw(greater, _uniform, n, seed, train_size)


def digit_sum(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """u has a larger sum of digits than v."""
    return _draw(lambda u, v: u.sum(axis=1) > v.sum(axis=1), _uniform, n, seed, train_size)


def conditional_equality(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """u = v and the first bit is 1. Two rows in three are drawn equal."""

    def both(u: NDArray, v: NDArray) -> NDArray[np.bool_]:
        return (u == v).all(axis=1) & (u[:, 0] == 1)

    return _draw(both, _agreeing(n, share=2 / 3), n, seed, train_size)


def tolerant_equality(
    n: int, *, seed: int = 0, train_size: float | None = None, tolerance: int = 2
) -> Split:
    """u and v differ in at most `tolerance` bits. Most rows are drawn near that distance."""
    tolerance = whole_number("tolerance", tolerance, least=0, most=whole_number("n", n) - 1)

    def near(rng: np.random.Generator, count: int, n: int) -> Bits:
        X = _uniform(rng, count, n)
        distance = rng.integers(2 * tolerance + 2, size=(count, 1))
        flips = rng.random((count, n)).argsort(axis=1) < distance
        return np.where(rng.random((count, 1)) < 0.9, np.hstack([X[:, :n], X[:, :n] ^ flips]), X)

    return _draw(lambda u, v: (u != v).sum(axis=1) <= tolerance, near, n, seed, train_size)


def partial_equality(n: int, *, seed: int = 0, train_size: float | None = None) -> Split:
    """u and v agree on the first half of their positions. Half the rows are drawn so."""
    half = whole_number("For partial equality, n", n, least=2) // 2
    sample = _agreeing(half, share=1 / 2)
    return _draw(lambda u, v: (u == v)[:, :half].all(axis=1), sample, n, seed, train_size)


def noisy_equality(
    n: int, *, seed: int = 0, train_size: float | None = None, noise: float = 0.1
) -> Split:
    """u = v, but each training label is wrong with probability `noise`. Test labels are true."""
    data = equality(n, seed=seed, train_size=train_size)
    chance = np.random.default_rng([seed, 5]).random(len(data.y_train))
    return data._replace(y_train=data.y_train ^ (chance < real_number("noise", noise, most=1)))


def _draw(
    condition: Condition, sample: Sampler, n: int, seed: int, train_size: float | None
) -> Split:
    """Return distinct rows from `sample`, with label 0 where `condition` is true.

    `sample` must be able to give any row, or a small task would never get enough distinct ones.
    """
    n = whole_number("n", n, most=MAX_COMPARISONS)
    rng = np.random.default_rng([whole_number("seed", seed, least=0), 0])
    train, test = split_sizes(4**n, 2 * n, train_size)
    # Shuffled, since where rows are scarce, those that the sampler favours come first.
    usual = sum(split_sizes(4**n, 2 * n, None))
    X = rng.permutation(distinct_rows(sample, rng, usual, n, taken=np.empty((0, 0), np.uint8)))
    X = np.vstack([X, distinct_rows(sample, rng, max(0, test + train - usual), n, taken=X)])
    X = X[: test + train].astype(np.float32)
    y = (~condition(X[:, :n], X[:, n:])).astype(np.intp)
    return Split(X[test:], y[test:], X[:test], y[:test])


def _uniform(rng: np.random.Generator, count: int, n: int) -> Bits:
    return rng.integers(2, size=(count, 2 * n), dtype=np.uint8)


def _agreeing(positions: int, share: float) -> Sampler:
    def sample(rng: np.random.Generator, count: int, n: int) -> Bits:
        X, copied = _uniform(rng, count, n), rng.random(count) < share
        X[copied, n : n + positions] = X[copied, :positions]
        return X

    return sample
