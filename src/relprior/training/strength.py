"""Choosing the strength of the prior from the training rows alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from relprior.errors import InputError
from relprior.network import Network
from relprior.training.settings import Settings

Trainer = Callable[[Settings, NDArray, NDArray], Network]

FOLDS = 4
FEWEST_ROWS = 32
"""With fewer rows than this, none is held out."""
ENOUGH_HELD_OUT = 2000
"""Once this many rows have been held out, the remaining folds are skipped."""
NEGLIGIBLE_LOSS = 0.001
NEGLIGIBLE_ON_ITEMS = 0.03
"""Held-out rows show the training items again, which flatters a network that memorises them."""
MISLABELLED = 1 / 8
"""The share of a few rows of items that may go unfitted, sooner than learn their items by heart."""
STUCK = 0.01

ERROR, BRIER = range(2)


def train_with_chosen_strength(
    settings: Settings, X: NDArray, y: NDArray, train: Trainer
) -> tuple[Settings, Network]:
    """Train under the strongest prior that the rows do not argue against.

    That is the strongest candidate whose cross-validated loss is within one standard error of the
    best. With too few rows to hold any out, it is the strongest that fits them.
    """
    method = settings.definition
    candidates = [replace(settings, strength=each * settings.divisor) for each in method.strengths]
    tolerated = MISLABELLED if method.levels else 0.0
    runner_up = np.sort(np.bincount(y, minlength=2))[-2]
    if len(y) >= FEWEST_ROWS and runner_up >= FOLDS:
        first, held_out_error = _cross_validate(candidates, X, y, train)
        # A run that does worse on its own rows than its folds did on unseen ones has been stuck
        # by the prior, so the next weaker candidate gets a turn.
        candidates, tolerated = candidates[first:], held_out_error + STUCK
    tried = []
    for candidate in candidates:
        network = train(candidate, X, y)
        error = _losses(network, X, y)[ERROR].mean()
        tried.append((error, candidate, network))
        if error <= tolerated:
            return candidate, network
    return min(tried, key=lambda outcome: outcome[0])[1:]


def _cross_validate(
    candidates: list[Settings], X: NDArray, y: NDArray, train: Trainer
) -> tuple[int, float]:
    """Return the index of the strongest candidate within noise of the best, and its error rate."""
    held_out = folds_of(y, candidates[0].seed)
    negligible = NEGLIGIBLE_ON_ITEMS if candidates[0].two_level else NEGLIGIBLE_LOSS
    tried = []
    for candidate in candidates:
        by_fold = [_losses(train(candidate, X[~out], y[~out]), X[out], y[out]) for out in held_out]
        tried.append(np.concatenate(by_fold, axis=1))
        if tried[-1].mean(axis=1).max() <= negligible:  # Nothing weaker can be much better.
            break
    losses, standing = np.array(tried), np.arange(len(tried))
    for kind in (ERROR, BRIER):
        standing = standing[_within_noise(losses[standing, kind], negligible)]
    return int(standing[0]), float(losses[standing[0], ERROR].mean())


def _within_noise(losses: NDArray, negligible: float) -> NDArray[np.bool_]:
    excess = losses - losses[losses.mean(axis=1).argmin()]
    standard_error = excess.std(axis=1, ddof=1) / np.sqrt(excess.shape[1])
    return excess.mean(axis=1) <= np.maximum(standard_error, negligible)


def folds_of(y: NDArray, seed: int, groups: NDArray | None = None) -> list[NDArray[np.bool_]]:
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


def _losses(network: Network, X: NDArray, y: NDArray) -> NDArray[np.float64]:
    """Return two losses from 0 to 1 for each row: whether it is wrong, and half its Brier score.

    Errors alone are too coarse to part two good candidates, and the Brier score alone prefers a
    network that never commits to one that is right more often. Cross entropy is unbounded, so one
    confident mistake would drown every difference in noise.
    """
    logits = network.logits(X)
    if not np.isfinite(logits).all():
        return np.ones((2, len(y)))
    residual = softmax(logits.astype(np.float64), axis=1)
    residual[np.arange(len(y)), y] -= 1
    return np.array([logits.argmax(axis=1) != y, (residual**2).sum(axis=1) / 2])
