"""The paper's task: are two binary vectors equal? And the same with one of them reordered."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior import relations
from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.relations import MAX_COMPARISONS
from relprior.tasks.split import ROWS, Split, require_room, split_sizes

EQUAL, UNEQUAL = 0, 1

Bits = NDArray[np.uint8]
Sampler = Callable[[np.random.Generator, int, int], Bits]


def equality(
    n: int, *, seed: int = 0, near_miss_share: float = 0.0, train_size: float | None = None
) -> Split:
    """Return the paper's data: rows (u, v) of 2n bits, labelled 0 if u = v and 1 if not.

    There are min(2ⁿ, 500) equal pairs and as many random unequal ones, all distinct, shuffled and
    split 75/25. `train_size`, a count or a share, changes the training rows alone, and so does
    `near_miss_share`, the share of their unequal pairs that are drawn to differ in just one bit.
    """
    n = whole_number("n", n, most=MAX_COMPARISONS)
    share = real_number("near_miss_share", near_miss_share, most=1)
    rng = np.random.default_rng([whole_number("seed", seed, least=0), 0])
    train, test = split_sizes(2 * 2**n, 2 * n, train_size)

    # The paper's rows are drawn first, so that the test set is the same for any train_size.
    X, y = np.empty((0, 2 * n), np.uint8), np.empty(0, np.intp)
    for pairs in (min(2**n, ROWS // 2), -(-(train + test) // 2)):
        X, y = _extended(X, y, pairs, rng)
    X, y = X[: test + train], y[: test + train]

    negatives = test + np.flatnonzero(y[test:] == UNEQUAL)
    replaced = negatives[: round(share * len(negatives))]
    kept = np.delete(X, replaced, axis=0)
    X[replaced] = distinct_rows(_near_miss_pairs, rng, len(replaced), n, taken=kept)
    features = X.astype(np.float32)
    return Split(features[test:], y[test:], features[:test], y[:test])


def reversal(
    n: int, *, seed: int = 0, near_miss_share: float = 0.0, train_size: float | None = None
) -> Split:
    """Return the data of `equality`, but with label 0 if v is u backwards."""
    order = np.arange(whole_number("n", n, most=MAX_COMPARISONS))[::-1]
    return permutation(order, seed=seed, near_miss_share=near_miss_share, train_size=train_size)


def permutation(
    order: ArrayLike,
    *,
    seed: int = 0,
    near_miss_share: float = 0.0,
    train_size: float | None = None,
) -> Split:
    """Return the data of `equality`, but with label 0 if u[i] = v[order[i]] for every i."""
    relation = relations.permutation(order)
    data = equality(
        relation.comparisons, seed=seed, near_miss_share=near_miss_share, train_size=train_size
    )
    places = np.argsort(relation.left + relation.right)
    return data._replace(X_train=data.X_train[:, places], X_test=data.X_test[:, places])


def near_misses(
    n: int, count: int | None = None, *, seed: int = 0, exclude: NDArray | None = None
) -> NDArray[np.float32]:
    """Return distinct rows (u, v) in which v differs from u in exactly one bit.

    None of them is a row of `exclude`. By default there are 500, or as many as exist.
    """
    n = whole_number("n", n, most=MAX_COMPARISONS)
    rng = np.random.default_rng([whole_number("seed", seed, least=0), 3])
    taken = np.empty((0, 2 * n)) if exclude is None else np.asarray(exclude)
    if taken.ndim != 2 or taken.shape[1] != 2 * n:
        raise InputError(f"exclude needs rows of {2 * n} bits, but it has shape {taken.shape}.")
    is_near_miss = (taken[:, :n] != taken[:, n:]).sum(axis=1) == 1
    taken = taken[is_near_miss & np.isin(taken, (0, 1)).all(axis=1)].astype(np.uint8)
    available = n * 2**n - len({row.tobytes() for row in taken})
    count = min(ROWS // 2, available) if count is None else whole_number("count", count)
    require_room(count, 2 * n)
    if count > available:
        raise InputError(f"count is {count:,}, but n = {n} leaves only {available:,} near misses.")
    return distinct_rows(_near_miss_pairs, rng, count, n, taken).astype(np.float32)


def near_misses_of(
    relation: relations.Relation, *, seed: int, exclude: NDArray
) -> NDArray[np.float32]:
    """Return the near misses of a relation that pairs each bit of u with one of v."""
    aligned = np.array(relation.left + relation.right)
    rows = near_misses(relation.comparisons, seed=seed, exclude=exclude[:, aligned])
    return rows[:, np.argsort(aligned)]


def distinct_rows(
    sample: Sampler, rng: np.random.Generator, count: int, n: int, taken: Bits
) -> Bits:
    """Draw until there are `count` rows that differ from each other and from those of `taken`."""
    seen = {row.tobytes() for row in taken}
    rows: list[Bits] = []
    while len(rows) < count:
        for row in sample(rng, count, n):
            if (key := row.tobytes()) not in seen:
                seen.add(key)
                rows.append(row)
    return np.array(rows[:count], np.uint8).reshape(count, 2 * n)


def _extended(X: Bits, y: NDArray, pairs: int, rng: np.random.Generator) -> tuple[Bits, NDArray]:
    """Append shuffled rows until there are `pairs` of each label."""
    count, n = max(0, pairs - len(X) // 2), X.shape[1] // 2
    rows = [distinct_rows(sample, rng, count, n, X) for sample in (_equal_pairs, _unequal_pairs)]
    order = rng.permutation(2 * count)
    labels = np.repeat([EQUAL, UNEQUAL], count)
    return np.vstack([X, np.vstack(rows)[order]]), np.concatenate([y, labels[order]])


def _equal_pairs(rng: np.random.Generator, count: int, n: int) -> Bits:
    return np.tile(rng.integers(2, size=(count, n), dtype=np.uint8), 2)


def _unequal_pairs(rng: np.random.Generator, count: int, n: int) -> Bits:
    X = rng.integers(2, size=(count, 2 * n), dtype=np.uint8)
    return X[(X[:, :n] != X[:, n:]).any(axis=1)]


def _near_miss_pairs(rng: np.random.Generator, count: int, n: int) -> Bits:
    X = _equal_pairs(rng, count, n)
    X[np.arange(count), n + rng.integers(n, size=count)] ^= 1
    return X
