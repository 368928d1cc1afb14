"""Checking what comes with each row of a table: its label, its weight and its group."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.tables.labels import MAX_CLASSES


def classes_of(y: Any, rows: int) -> tuple[NDArray, NDArray[np.intp]]:
    """Return the distinct labels in order, and each row's place among them."""
    if y is None:
        raise InputError(
            "TableClassifier requires y to be passed, but the target y is None. "
            "Give each row's class."
        )
    # As objects, a list's NaN does not turn into the text "nan".
    labels = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.shape[1:] == (1,):
        labels = column_or_1d(labels, warn=True)
    _check_shape("y", labels, rows)
    classes, codes = _distinct("y", labels)
    if classes.dtype == object and not all(isinstance(label, str) for label in classes):
        classes = _of_one_type(classes)
    if classes.dtype.kind in "fc" and len(
        odd := classes[np.isinf(classes) | (classes != classes.real.round())]
    ):
        raise InputError(
            f"Unknown label type: continuous. y holds {odd[0]}, which is not a class. "
            "Give whole numbers or names, such as those of ranges."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Merge the rare ones, or choose another target."
        )
    classes, places = np.unique(classes, return_inverse=True)
    return classes, places[codes]


def weights_of(
    sample_weight: Any, class_weight: Any, classes: NDArray, y: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return each row's weight times its class's, scaled so that the largest is 1."""
    weights = np.ones(len(y)) if sample_weight is None else _sample_weights(sample_weight, len(y))
    weights /= weights.max() or 1
    weights *= _class_weights(class_weight, classes, np.bincount(y, weights))[y]
    weighed = classes[np.bincount(y, weights) > 0].tolist()
    if not weighed:
        raise InputError("Every row's weight is zero. Give some rows a weight above zero.")
    if len(weighed) == 1:
        which = " with a weight above 0" * (len(classes) > 1)
        raise InputError(
            f"y has only one class{which}, {weighed[0]!r}. Give rows of at least two classes."
        )
    return weights / weights.max()


def groups_of(groups: Any, rows: int) -> NDArray[np.intp]:
    """Return a number for each row's group. Any labels that can be hashed will do, tuples too."""
    listed = isinstance(groups, list | tuple)
    labels = np.fromiter(groups, object) if listed else np.asarray(groups)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    _check_shape("groups", labels, rows)
    return _distinct("groups", labels)[1]


def sides_of(groups: Any, rows: int) -> NDArray[np.intp]:
    """Return numbers for one group a row, or for two, of shape (rows, 2), in one series."""
    labels = np.asarray(groups, object)
    if labels.shape == (2, rows) and rows != 2:
        labels = labels.T
    if labels.shape not in ((rows,), (rows, 1), (rows, 2)):
        raise InputError(
            f"groups has the shape {labels.shape}, but X has {rows:,} rows. Give one label for "
            "each row, or two: one for each side."
        )
    if labels.shape != (rows, 2):
        return groups_of(labels, rows)
    for side in labels.T:
        _distinct("groups", side)  # Names the row of a blank.
    return _distinct("groups", labels.ravel())[1].reshape(rows, 2)


def _check_shape(name: str, values: NDArray, rows: int) -> None:
    if values.shape != (rows,):
        raise InputError(
            f"{name} has the shape {values.shape}, but X has {rows:,} rows. "
            "Give one value for each row."
        )


def _distinct(name: str, labels: NDArray) -> tuple[NDArray, NDArray[np.intp]]:
    """Return the distinct labels and each row's place among them. None may be blank."""
    if labels.dtype == object:
        places: dict[Any, int] = {}
        try:
            codes = np.array([places.setdefault(label, len(places)) for label in labels])
        except TypeError as error:
            raise InputError(f"{name} must hold a single label for each row: {error}.") from None
        distinct = np.fromiter(places, object)
    else:
        distinct, codes = np.unique(labels, return_inverse=True)
    blank = np.array([_is_blank(label) for label in distinct.tolist()])
    if len(rows := np.flatnonzero(blank[codes])):
        others = f", and in {len(rows) - 1:,} more" * (len(rows) > 1)
        raise InputError(
            f"{name} is blank in row {rows[0]}, counted from 0{others}. "
            "Fill in each blank, or leave out its row."
        )
    return distinct, codes


def _is_blank(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    # NaN and NaT are unequal to themselves, and pandas' NA answers with itself.
    return label is None or str(label == label) != "True"


def _of_one_type(classes: NDArray) -> NDArray:
    """Return objects as an array of their own type, which scikit-learn's scores need."""
    try:
        np.sort(classes)
    except TypeError:
        types = " and ".join(sorted({type(label).__name__ for label in classes}))
        raise InputError(
            f"y holds labels of type {types}, which cannot be put in order. Make them all text."
        ) from None
    return np.array(classes.tolist()) if all(map(np.isscalar, classes)) else classes


def _sample_weights(given: Any, rows: int) -> NDArray[np.float64]:
    try:
        weights = np.asarray(given).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold a number for each row: {error}.") from None
    weights = weights if weights.ndim else np.full(rows, weights)
    _check_shape("sample_weight", weights, rows)
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"sample_weight must be finite and at least 0, but it is {weights[wrong[0]]:g} "
            f"in row {wrong[0]}, counted from 0."
        )
    return weights


def _class_weights(given: Any, classes: NDArray, totals: NDArray) -> NDArray[np.float64]:
    """Return each class's weight. `totals` is what its rows weigh together."""
    if isinstance(given, str) and given == "balanced":
        return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        raise InputError(
            f"class_weight must be 'balanced', None or a dict by class, but it is {given!r}."
        )
    labels = classes.tolist()
    # A fold may lack a class. So a stray key is a slip only if some class then has no weight.
    if (strays := [key for key in given if key not in labels]) and set(labels) - set(given):
        raise InputError(
            f"class_weight names {strays[0]!r}, which is not in y, and lacks "
            f"{next(label for label in labels if label not in given)!r}. Spell classes as y does."
        )
    return np.array([real_number(f"class_weight[{c!r}]", given.get(c, 1)) for c in labels])
