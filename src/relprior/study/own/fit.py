"""One fit of an estimator, scored on each test set."""

import inspect
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import DivergedError, InputError
from relprior.study.own.dataset import Dataset, Rows
from relprior.study.own.fingerprints import fingerprint
from relprior.study.results import FAILED, OWN, Key
from relprior.study.run import Scores

MAX_ERROR = 300


class Candidate(NamedTuple):
    """An unfitted estimator and its fingerprint. `named` says that it is one of our methods."""

    estimator: Any
    fingerprint: str
    named: bool = False


@dataclass(frozen=True)
class Fit:
    """Fit a candidate on `train_size` of a data set. `cell` is its settings, as in runs.csv."""

    cell: tuple[Any, ...]
    seed: int
    candidate: Candidate = field(compare=False)
    data: Dataset = field(compare=False)
    train_size: float = field(compare=False)


def fit_keys(fit: Fit) -> list[Key]:
    """Return the key of the scores on each test set. Its last part is the fingerprint."""
    return [
        (OWN, *fit.cell, fit.seed, name, fingerprint(rows, fit.candidate.fingerprint))
        for name, rows in fit.data.fingerprints.items()
    ]


def fitted_scores(fit: Fit, device: str | None) -> list[tuple[object, ...]]:
    """Return the rest of the row for each test set. An estimator that raises gets a status."""
    train, tests = fit.data.parts(fit.seed, fit.train_size)
    count, error = len(train.y), None
    try:
        model = _fitted(fit, train, device)
        fitted = Scores("ok", False, count, _accuracy(model, train.X, train.y))
        if getattr(model, "strength", None) == "auto" and fit.candidate.named:
            fitted = fitted._replace(chosen_strength=model.strength_)
        scores = [_tested(fitted, model, rows, fit.data.near_misses) for rows in tests.values()]
    except Exception as raised:  # A researcher's estimator may raise anything.
        status = "diverged" if isinstance(raised, DivergedError) else FAILED
        scores = [Scores(status, False, count)] * len(tests)
        words = "".join(c if c.isprintable() else " " for c in f"{type(raised).__name__}: {raised}")
        error = " ".join(words.split())[:MAX_ERROR]
    return [(*s, len(rows.y), error) for s, rows in zip(scores, tests.values(), strict=True)]


def _fitted(fit: Fit, train: Rows, device: str | None) -> Any:
    from sklearn.base import clone  # A study of our own tasks need not wait for scikit-learn.

    model = clone(fit.candidate.estimator)
    seeded = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    if seeded:
        model.set_params(**dict.fromkeys(seeded, fit.seed))
    if device is not None and fit.candidate.named:
        model.set_params(backend="torch", device=device)
    keyword = None if train.groups is None else _groups_keyword(model, train.groups)
    # Copies, since an estimator may write to its arguments.
    model.fit(train.X.copy(), train.y.copy(), **({keyword: train.groups} if keyword else {}))
    return model


def _groups_keyword(model: Any, groups: NDArray) -> str | None:
    """Return the argument of `fit` that takes groups: its own, its last step's or its search's."""
    if steps := getattr(model, "steps", None):
        name, last = steps[-1]
        return (keyword := _groups_keyword(last, groups)) and f"{name}__{keyword}"
    searches_by_group = "Group" in type(getattr(model, "cv", None)).__name__
    if searches_by_group and groups.ndim == 2:
        raise InputError(
            f"{type(model.cv).__name__} takes one group for each row, but the task has one for "
            "each side. Give the task one column of groups, or the search another cv."
        )
    takes = "groups" in inspect.signature(model.fit).parameters
    return "groups" if takes or searches_by_group else None


def _tested(fitted: Scores, model: Any, rows: Rows, near_misses: NDArray | None) -> Scores:
    scores = fitted._replace(test_accuracy=_accuracy(model, rows.X, rows.y))
    if near_misses is None:
        return scores
    equal = rows.at(rows.y == 0)
    return scores._replace(
        near_miss_accuracy=_accuracy(model, near_misses, np.ones(len(near_misses), int)),
        equal_accuracy=_accuracy(model, equal.X, equal.y),
    )


def _accuracy(model: Any, X: NDArray, y: NDArray) -> float | None:
    if not len(y):
        return None
    predicted = np.asarray(model.predict(X.copy())).reshape(y.shape)
    return int(np.count_nonzero(predicted == y)) / len(y)
