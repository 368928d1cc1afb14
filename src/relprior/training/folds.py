"""Which rows are held out, so that a choice is judged on what training did not see."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted

FOLDS = 4
ENOUGH_HELD_OUT = 2000
"""Once this many rows have been held out, the remaining folds are skipped."""
_HELD_GROUPS, _DRAWS, _MOST_DRAWS = 0.4, 6, 50

Mask = NDArray[np.bool_]


class Split(NamedTuple):
    """The rows to train on, and those to judge on. Some may be in neither."""

    taught: Mask
    held: Mask


def splits_of(y: NDArray, seed: int, groups: NDArray | None = None) -> list[Split]:
    """Return splits that keep groups apart: one number for each row, or one for each of its sides.

    A split is left out if it has nothing to tell apart in training.
    """
    if groups is not None and groups.ndim == 2:
        return _splits_of_pairs(y, seed, groups)
    return [Split(~held, held) for held in folds_of(y, seed, groups) if np.ptp(y[~held])]


def folds_of(y: NDArray, seed: int, groups: NDArray | None = None) -> list[Mask]:
    """Return a mask of held-out rows for each fold. The rows of one of the `groups` stay together.

    The rows of each class are dealt out to the folds in turn, which works for a class of any size.
    So are the groups, each by the last of its classes.
    """
    if groups is not None:
        names, groups = np.unique(groups, return_inverse=True)
        if len(names) < 2:
            raise InputError("groups has one value, so no group can be held out. Give two or more.")
    groups = np.arange(len(y)) if groups is None else groups
    labels = np.zeros(groups.max() + 1, np.intp)
    np.maximum.at(labels, groups, y)
    order = np.lexsort((np.random.default_rng([seed, 4]).random(len(labels)), labels))
    fold = (np.argsort(order) % FOLDS)[groups]
    needed = min(FOLDS, len(labels), -(-ENOUGH_HELD_OUT * FOLDS // len(y)))
    return [fold == number for number in range(needed)]


def _splits_of_pairs(y: NDArray, seed: int, groups: NDArray) -> list[Split]:
    """Hold out some groups. A pair with one side among them is in neither part.

    That loses more unlike pairs than like ones, so each part is thinned to the shares of the whole.
    """
    rng, count, shares = np.random.default_rng([seed, 4]), groups.max() + 1, np.bincount(y)
    splits, drawn = [], set()
    for _ in range(_MOST_DRAWS):
        chosen = np.sort(rng.choice(count, min(max(round(_HELD_GROUPS * count), 2), count), False))
        sides = np.isin(groups, chosen).sum(axis=1)
        parts = sides == 0, sides == 2
        if chosen.tobytes() not in drawn and all(len(np.unique(y[part])) > 1 for part in parts):
            splits.append(Split(*(_thinned(part, y, shares, rng) for part in parts)))
        drawn.add(chosen.tobytes())
        if len(splits) == _DRAWS:
            break
    if not splits:
        warnings.warn(
            f"With {counted(count, 'group')}, no split has pairs of two classes in both its parts, "
            "so the strongest prior that fits the rows is taken. Give pairs among more groups.",
            RelpriorWarning,
            stacklevel=5,
        )
    return splits


def _thinned(rows: Mask, y: NDArray, shares: NDArray, rng: np.random.Generator) -> Mask:
    found = np.bincount(y[rows], minlength=len(shares))
    wanted = np.ceil(shares * (found / shares)[found > 0].min() - 1e-9).astype(int)
    kept = np.zeros_like(rows)
    for label, count in enumerate(wanted):
        kept[rng.permutation(np.flatnonzero(rows & (y == label)))[:count]] = True
    return kept
