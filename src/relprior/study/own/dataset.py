"""A task's training rows and named test sets, and the part of them that one fit sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.study.own.fingerprints import fingerprint
from relprior.tables.inputs import array_names
from relprior.tables.table import listed
from relprior.training.folds import splits_of

HELD_OUT = "held out"
"""The name of the test set of a task that has none of its own."""


class Rows(NamedTuple):
    """Inputs of shape (rows, features), their labels, and one or two groups for each row."""

    X: NDArray
    y: NDArray
    groups: NDArray | None = None

    def at(self, chosen: NDArray) -> "Rows":
        """Return the rows at these positions, or under this mask."""
        groups = None if self.groups is None else self.groups[chosen]
        return Rows(self.X[chosen], self.y[chosen], groups)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training rows, any test sets, and the names of the inputs."""

    train: Rows
    tests: Mapping[str, Rows]
    columns: tuple[str, ...]
    near_misses: NDArray | None = None
    """As in a built-in task's `Problem`."""
    shared_groups: Mapping[str, int] = field(default_factory=dict)
    """For a test set that names its groups, how many of them the training rows have too."""

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """For each test set, a hash of all the rows that its scores depend on."""
        train = fingerprint(self.train)
        tests = {name: fingerprint(train, rows.X, rows.y) for name, rows in self.tests.items()}
        return tests or {HELD_OUT: train}

    @property
    def size(self) -> int:
        """The number of input values."""
        return sum(rows.X.size for rows in (self.train, *self.tests.values()))

    def parts(self, seed: int, train_size: float) -> tuple[Rows, Mapping[str, Rows]]:
        """Return the rows that a fit trains on, and its test sets."""
        taught, held = self.positions(seed, train_size)
        return self.train.at(taught), self.tests or {HELD_OUT: self.train.at(held)}

    def positions(self, seed: int, train_size: float) -> tuple[NDArray, NDArray]:
        """Return the positions of the training rows to train on, and of those held out.

        `train_size` is a count, or a share up to 1. A smaller sample lies within a larger one.
        """
        labels = np.unique(self.train.y, return_inverse=True)[1]
        taught, held = np.arange(len(labels)), np.arange(0)
        if not self.tests:
            taught, held = map(np.flatnonzero, _split(labels, seed, self.train.groups))
        count = int(train_size) if train_size > 1 else max(2, round(train_size * len(taught)))
        if count > len(taught):
            raise InputError(
                f"train_size is {count:,}, but there are only {len(taught):,} rows to train on"
                f"{'' if self.tests else ', once some are held out'}. Lower it, or give shares "
                "such as [0.1, 0.5, 1.0]."
            )
        return np.sort(taught[_dealt(labels[taught], seed)[:count]]), held


def dataset_of(train: Rows, tests: Mapping[str, Rows], columns: tuple[str, ...] = ()) -> Dataset:
    """Check that the test sets go with the training rows, and number the groups of those."""
    classes, features = np.unique(train.y).tolist(), train.X.shape[1]
    if len(classes) < 2 or features < 2:
        raise InputError(
            f"The training rows need two classes and two inputs or more, but have {len(classes)} "
            f"and {features}. Check which columns are the target and the inputs."
        )
    if train.y.dtype.kind == "f" and (train.y % 1).any():
        raise InputError(
            f"The labels are measurements such as {train.y[train.y % 1 != 0][0]:g}, not classes. "
            "Give whole numbers or text."
        )
    for name, rows in tests.items():
        if rows.X.shape[1] != features:
            raise InputError(
                f"The test set {name!r} has {rows.X.shape[1]:,} inputs, but the training rows "
                f"have {features:,}. Give both the same columns."
            )
        known = set(classes)
        if unseen := [label for label in np.unique(rows.y).tolist() if label not in known]:
            raise InputError(
                f"The test set {name!r} has the label {unseen[0]!r}, which no training row has. "
                f"Theirs are {str(classes[:12])[1:-1]}. Correct it, or leave out its rows."
            )
    shared = {}
    if train.groups is not None:
        groups, numbers = np.unique(train.groups, return_inverse=True)
        train = train._replace(groups=numbers.reshape(train.groups.shape))
        shared = {
            name: len(set(groups.tolist()).intersection(rows.groups.ravel().tolist()))
            for name, rows in tests.items()
            if rows.groups is not None
        }
    return Dataset(train, tests, columns or array_names(features), shared_groups=shared)


def rows_of(source: str, X: Any, y: Any, groups: Any = None) -> Rows:
    """Return copies of some arrays, once checked. `source` says whose they are."""
    inputs = _inputs(source, X)
    labels = _labels(source, "y", y, len(inputs), 1)
    if groups is None:
        return Rows(inputs, labels)
    return Rows(inputs, labels, _labels(source, "groups", groups, len(inputs), 2))


def returned(given: object) -> Dataset:
    """Return the data set that a task function gave."""
    if isinstance(given, tuple | list) and len(given) == 4:
        if np.ndim(given[1]) == 2 and np.ndim(given[2]) == 1:
            raise InputError(
                "The function returned X_train, X_test, y_train, y_test, as train_test_split does. "
                "Return X_train, y_train, X_test, y_test."
            )
        given = {"train": given[:2], "test": given[2:]}
    if not (
        isinstance(given, Mapping)
        and "train" in given
        and all(isinstance(part, tuple | list) and len(part) in (2, 3) for part in given.values())
    ):
        raise InputError(
            'A task function must return {"train": (X, y), "a test set": (X, y), ...}, with '
            "groups after y if there are any, or else X_train, y_train, X_test, y_test. "
            f"It returned {given!r:.80}."
        )
    names = {name: tuple(map(str, getattr(part[0], "columns", ()))) for name, part in given.items()}
    sets = {name: rows_of(f"the set {name!r}", *part) for name, part in given.items()}
    train, columns = sets.pop("train"), names["train"]
    for name, rows in sets.items():
        if columns and names[name] not in ((), columns):
            if odd := sorted(set(columns) ^ set(names[name])):
                raise InputError(
                    f"Only one of the training rows and the test set {name!r} has {listed(odd)}. "
                    "Give both the same columns."
                )
            sets[name] = rows._replace(X=rows.X[:, [names[name].index(c) for c in columns]])
    return dataset_of(train, sets, columns)


def _inputs(source: str, X: Any) -> NDArray:
    try:
        given = np.asarray(X)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its type is {given.dtype}")
        # The classifier judges how values are rounded by their type, so float32 stays.
        inputs = np.array(given, np.float32 if given.dtype == np.float32 else float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"In {source}, X must be a dense array of real numbers, but: {error}. Convert it."
        ) from error
    if inputs.ndim != 2 or not inputs.size:
        raise InputError(
            f"In {source}, X must have shape (rows, features), but it has {inputs.shape}. "
            "Give each example one row."
        )
    if not (finite := np.isfinite(inputs)).all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        raise InputError(
            f"In {source}, X[{row}, {column}] is {inputs[row, column]}. "
            "Fill it in, or leave out its row."
        )
    return inputs


def _labels(source: str, name: str, given: Any, rows: int, most_columns: int) -> NDArray:
    labels = np.array(given)
    if labels.shape == (rows, 1):
        labels = labels[:, 0]
    if labels.shape not in ((rows,), (rows, most_columns)) or labels.dtype.kind in "cV":
        raise InputError(
            f"In {source}, {name} must have one {'or two labels' if most_columns > 1 else 'label'} "
            f"for each of the {rows:,} rows of X, but it has shape {labels.shape} and type "
            f"{labels.dtype}. Give it numbers or text, row for row."
        )
    if labels.dtype.kind == "S":
        labels = np.strings.decode(labels, "utf-8", "replace")
    if len(blank := np.argwhere(np.vectorize(_is_blank, otypes=[bool])(labels))):
        raise InputError(
            f"In {source}, {name}[{blank[0, 0]}] is blank. Fill it in, or leave out its row."
        )
    return np.array(labels.tolist()) if labels.dtype.hasobject else labels


def _is_blank(label: object) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return str(label) in ("nan", "inf", "-inf", "None", "<NA>", "NaT")


def _split(labels: NDArray, seed: int, groups: NDArray | None) -> tuple[NDArray, NDArray]:
    if not (splits := splits_of(labels, seed, groups)):
        raise InputError(
            "No rows can be held out so that two classes are left on both sides. Name a test set, "
            f"or give more {'rows' if groups is None else 'groups'}."
        )
    return splits[0]


def _dealt(labels: NDArray, seed: int) -> NDArray[np.intp]:
    """Return a random order in which every start has each class, in about its share."""
    order = np.random.default_rng([seed, 5]).permutation(len(labels))
    turn = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels[order] == label
        turn[members] = np.arange(members.sum()) / members.sum()
    return order[np.argsort(turn, kind="stable")]
