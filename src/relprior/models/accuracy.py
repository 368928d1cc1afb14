"""A classifier's accuracy on rows that are held out of its training."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.training.folds import folds_of, splits_of

HELD_OUT_EVERY = 5
ENOUGH_UNSEEN = 200
"""Rows to judge on, for a standard error of about three points."""


class Accuracy(NamedTuple):
    """Counts of rows: held out, labelled rightly, of the commonest class, and trained on."""

    rows: int
    right: int
    commonest: int
    trained: int

    @property
    def is_trivial(self) -> bool:
        """Whether always answering the commonest class does as well, short of perfection."""
        return self.right <= self.commonest and self.right < self.rows


def held_out_accuracy(
    predict_held: Callable[[NDArray], NDArray], y: NDArray, seed: int, groups: NDArray | None = None
) -> Accuracy | None:
    """Return the accuracy on a fifth of the rows, or None if no class has a row to spare.

    `predict_held` takes a mask, trains on the rows outside it, and labels those inside. With
    `groups`, a quarter of them is held out, whole.
    """
    codes = np.unique(y, return_inverse=True)[1]
    held = held_out_rows(y, seed) if groups is None else folds_of(codes, seed, groups)[0]
    if not held.any():
        return None
    with _quietly():
        return _counted(predict_held(held), y[held], int((~held).sum()))


def unseen_accuracy(
    predict: Callable[[NDArray, NDArray], NDArray], y: NDArray, seed: int, groups: NDArray
) -> Accuracy | None:
    """Return the accuracy on unseen groups, one a row or one a side, or None if none can be spared.

    `predict` takes two masks, trains on the rows of the first, and labels those of the second.
    One split of a small table holds few rows, so several are used, and each row is judged once.
    """
    predicted, judged, trained = np.empty_like(y), np.zeros(len(y), bool), []
    with _quietly():
        for taught, held in splits_of(np.unique(y, return_inverse=True)[1], seed, groups):
            if judged.sum() < ENOUGH_UNSEEN and (new := held & ~judged).any():
                predicted[new] = predict(taught, new)
                judged |= new
                trained.append(taught.sum())
    return _counted(predicted[judged], y[judged], int(np.mean(trained))) if trained else None


def _quietly() -> warnings.catch_warnings:
    """The fit to all the rows gives the same warnings."""
    return warnings.catch_warnings(action="ignore", category=RelpriorWarning)


def _counted(predicted: NDArray, truth: NDArray, trained: int) -> Accuracy:
    commonest = np.unique(truth, return_counts=True)[1].max()
    right = (predicted == truth).sum()
    return Accuracy(len(truth), int(right), int(commonest), trained)


def held_out_rows(y: NDArray, seed: int) -> NDArray[np.bool_]:
    """Mark a random fifth of each class, rounded down so that every class is trained on."""
    order = np.random.default_rng(seed).permutation(len(y))
    held = np.zeros(len(y), dtype=bool)
    classes, codes = np.unique(y[order], return_inverse=True)
    for code in range(len(classes)):
        held[order[codes == code][HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]] = True
    return held
