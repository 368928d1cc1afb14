"""Training and test rows, and how many of each."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.errors import InputError

ROWS = 1000
"""The size of the paper's data sets."""
TEST_SHARE = 0.25
MAX_CELLS = 200_000_000


class Split(NamedTuple):
    """Training and test rows with their labels. In a task on bits, no row occurs twice."""

    X_train: NDArray[np.float32]
    y_train: NDArray[np.intp]
    X_test: NDArray[np.float32]
    y_test: NDArray[np.intp]


def split_sizes(available: int, features: int, train_size: float | None) -> tuple[int, int]:
    """Return the numbers of training and test rows, for a task of `available` distinct rows.

    The test set is a quarter of min(available, 1000) rows. `train_size` is a count, or a share of
    that same total; by default the other three quarters.
    """
    total = min(available, ROWS)
    test = round(TEST_SHARE * total)
    if train_size is None:
        train = total - test
    elif isinstance(train_size, Integral):
        train = whole_number("train_size", train_size)
    else:
        share = real_number("train_size, as a share,", train_size, positive=True, most=1)
        train = max(1, round(share * total))
    if train + test > available:
        raise InputError(
            f"train_size is {train_size}, but this task has only {available - test:,} rows beside "
            f"its {test} test rows. Train on fewer, or raise n."
        )
    require_room(train + test, features)
    return train, test


def require_room(rows: int, features: int) -> None:
    """Refuse a data set too large to hold."""
    if rows * features > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {features:,} features are more than the limit of {MAX_CELLS:,} "
            "values. Lower n or the number of rows."
        )
