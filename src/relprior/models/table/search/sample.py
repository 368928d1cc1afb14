"""The rows on which the search weighs its evidence, and how far that evidence can be trusted."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.measures import Values

MOST_ROWS = 40_000
"""A sorted measure numbers its rows in 16 bits."""


class Sample(NamedTuple):
    """Rows that take the classes in turn, so that any start of them holds the rare ones."""

    V: Values
    y: NDArray[np.intp]
    caution: float
    """How many of these rows are worth one independent row."""

    def first(self, rows: int) -> "Sample":
        return self._replace(V=self.V[:, :rows].copy(), y=self.y[:rows])


def sample_of(
    V: Values, y: NDArray[np.intp], weights: NDArray, groups: NDArray | None, seed: int
) -> Sample:
    """Draw from rows in random order. A row lighter than its class's mean is the less likely."""
    usual = (np.bincount(y, weights) / np.bincount(y))[y]
    (rows,) = np.nonzero(np.random.default_rng([seed, 8]).random(len(y)) * usual <= weights)
    rows = rows[np.argsort(y[rows], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(y[rows], y[rows])
    rows = rows[np.argsort(turn, kind="stable")[:MOST_ROWS]]
    return Sample(
        V[:, rows], y[rows], 1 if groups is None else _design_effect(y[rows], groups[rows])
    )


def _design_effect(y: NDArray[np.intp], groups: NDArray) -> float:
    """Return how much more the classes' counts vary between groups than independent rows would.

    It is 1 where groups say nothing of the label, and their size where they decide it.
    """
    _, group = np.unique(groups, return_inverse=True)
    shares, sizes = np.bincount(y) / len(y), np.bincount(group)
    _, together = np.unique(group * len(shares) + y, return_counts=True)
    expected = sizes[group] * shares[y]
    between = (together**2).sum() - 2 * expected.sum() + (sizes**2).sum() * (shares**2).sum()
    return max(1.0, float(between / (len(y) * (1 - (shares**2).sum()))))
