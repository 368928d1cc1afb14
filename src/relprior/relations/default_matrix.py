"""The paper's default matrix D: the weights with which a ReLU layer compares its inputs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relprior.relations.forms import Form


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


def matrix_of_forms(forms: Sequence[Form], in_features: int, hidden: int) -> NDArray[np.float32]:
    """Return D for comparisons of any kind: the weights of each one's two units, then zeros."""
    D = np.zeros((hidden, in_features), dtype=np.float32)
    for i, form in enumerate(forms):
        for row, (sign, _) in enumerate(form.units, start=2 * i):
            D[row, form.positions] = sign * np.array(form.weights)
    return D


def bias_of_forms(forms: Sequence[Form], hidden: int) -> NDArray[np.float32]:
    """Return the biases that go with D: those of each form's two units, then zeros."""
    bias = np.zeros(hidden, dtype=np.float32)
    bias[: 2 * len(forms)] += [
        sign * form.offset + shift for form in forms for sign, shift in form.units
    ]
    return bias
