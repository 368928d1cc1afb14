"""The paper's default matrix D: the weights with which a ReLU layer compares its inputs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def default_matrix(
    left: Sequence[int], right: Sequence[int], in_features: int, hidden: int
) -> NDArray[np.float32]:
    """Return D, of shape (hidden, in_features), with two rows for each comparison and then zeros.

    (Dx)[2i] = x[left[i]] − x[right[i]] and (Dx)[2i + 1] is its negative, so the two ReLUs add up
    to the absolute difference.
    """
    D = np.zeros((hidden, in_features), dtype=np.float32)
    rows = 2 * np.arange(len(left))
    D[rows, left] = D[rows + 1, right] = 1
    D[rows, right] = D[rows + 1, left] = -1
    return D
