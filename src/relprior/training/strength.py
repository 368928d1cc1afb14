"""Choosing the strength of the prior from the training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from relprior.network import Network
from relprior.prior.methods import HELD, Method
from relprior.training.folds import FOLDS, Split, splits_of
from relprior.training.settings import Settings

Trainer = Callable[[Settings, NDArray, NDArray], Network]

FEWEST_ROWS = 32
"""With fewer rows than this, none is held out."""
NEGLIGIBLE_LOSS = 0.001
NEGLIGIBLE_ON_ITEMS = 0.03
"""Held-out rows show the training items again, which flatters a network that memorises them."""
MISLABELLED = 1 / 8
"""The share of a few rows of items that may go unfitted, sooner than learn their items by heart."""
STUCK = 0.01
OVERLAP = 1 / 4
"""The share of a few noisy pairs that a distance may get wrong, sooner than they are memorised."""

ERROR, BRIER = range(2)


def train_with_chosen_strength(
    settings: Settings,
    X: NDArray,
    y: NDArray,
    train: Trainer,
    groups: NDArray | None = None,
    stronger: Sequence[Method] = (),
) -> tuple[Settings, Network]:
    """Train under the strongest prior that the rows do not argue against.

    That is the strongest candidate whose cross-validated loss is within one standard error of the
    best. With too few rows to hold any out, it is the strongest that fits them. `groups` are held
    out whole, and the `stronger` methods, which are solved and not trained, are tried first.
    """
    method = settings.definition
    candidates = [replace(settings, method=each, strength=HELD) for each in stronger]
    candidates += [replace(settings, strength=each * settings.divisor) for each in method.strengths]
    tolerated, solved_tolerated = MISLABELLED if method.levels else 0.0, OVERLAP
    runner_up = np.sort(np.bincount(y, minlength=2))[-2]
    enough = len(y) >= FEWEST_ROWS and runner_up >= FOLDS
    if enough and (splits := splits_of(y, settings.seed, groups)):
        first, held_out_error = _cross_validate(candidates, X, y, train, splits, groups is not None)
        # A run that does worse on its own rows than its folds did on unseen ones has been stuck
        # by the prior, so the next weaker candidate gets a turn. What is solved cannot be stuck.
        candidates, tolerated, solved_tolerated = candidates[first:], held_out_error + STUCK, 1
    tried = []
    for candidate in candidates:
        network = _fitted(candidate, X, y, train)
        error = _losses(network, X, y)[ERROR].mean()
        tried.append((error, candidate, network))
        if error <= (solved_tolerated if candidate.definition.solve else tolerated):
            return candidate, network
    return min(tried, key=lambda outcome: outcome[0])[1:]


def _fitted(candidate: Settings, X: NDArray, y: NDArray, train: Trainer) -> Network:
    solve = candidate.definition.solve
    return solve(candidate.relation, X, y) if solve else train(candidate, X, y)


def _cross_validate(
    candidates: list[Settings],
    X: NDArray,
    y: NDArray,
    train: Trainer,
    splits: list[Split],
    grouped: bool,
) -> tuple[int, float]:
    """Return the index of the strongest candidate within noise of the best, and its error rate."""
    negligible = NEGLIGIBLE_ON_ITEMS if candidates[0].two_level else NEGLIGIBLE_LOSS
    tried = []
    for candidate in candidates:
        by_split = [
            _losses(_fitted(candidate, X[taught], y[taught], train), X[held], y[held])
            for taught, held in splits
        ]
        tried.append(np.concatenate(by_split, axis=1))
        if tried[-1].mean(axis=1).max() <= negligible:  # Nothing weaker can be much better.
            break
    sizes = [int(split.held.sum()) for split in splits] if grouped else []
    losses, standing = np.array(tried), np.arange(len(tried))
    for kind in (ERROR, BRIER):
        standing = standing[_within_noise(losses[standing, kind], negligible, sizes)]
    return int(standing[0]), float(losses[standing[0], ERROR].mean())


def _within_noise(losses: NDArray, negligible: float, sizes: list[int]) -> NDArray[np.bool_]:
    """The rows of a group succeed or fail together, so with `sizes`, splits are compared too."""
    excess = losses - losses[losses.mean(axis=1).argmin()]
    noise = excess.std(axis=1, ddof=1) / np.sqrt(excess.shape[1])
    if len(sizes) > 1:
        # Splits share their few groups, so more of them do not shrink this: it is not divided.
        by_split = np.add.reduceat(excess, np.cumsum(sizes) - sizes, axis=1) / sizes
        noise = np.maximum(noise, by_split.std(axis=1, ddof=1))
    return excess.mean(axis=1) <= np.maximum(noise, negligible)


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
