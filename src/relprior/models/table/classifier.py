"""The scikit-learn estimator for any table."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from relprior.errors import InputError
from relprior.models.relational_classifier import seed_of
from relprior.models.table.comparisons import Comparison, outcomes
from relprior.models.table.model import TableModel, learn
from relprior.models.table.model_file import TableState, encode
from relprior.storage.model_file import write_model
from relprior.tables.encoder import Encoder
from relprior.tables.inputs import as_inputs


class TableClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A network that finds which of a table's columns to compare, and reads the others too.

    X is a pandas or Polars frame, or an array, whose columns are then x0, x1, ... They may hold
    numbers, dates, times, categories, codes, booleans and blanks.

    Parameters
    ----------
    compare : bool
        False leaves the same network with single columns alone, to see what comparing gains.
    class_weight : dict, "balanced" or None
        As in scikit-learn. The probabilities are then those of the weighted rows.
    device : str
        "cpu" trains with the compiled engine, and any other device with PyTorch.
    random_state : int, RandomState or None
        Seeds the held-out rows, the starting weights and the order of the rows.

    Attributes
    ----------
    classes_ : the labels, in the order of the outputs.
    comparisons_ : the comparisons that it kept, the most important first.
    """

    def __init__(
        self,
        *,
        compare: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.compare = compare
        self.class_weight = class_weight
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Callable[[str, float | None], object] | None = None,
    ) -> Self:
        """Train on rows X with labels y of any kind.

        Rows of one of the `groups`, such as a customer's, are held out together. `progress` is
        called with the name of a stage and the share of it that is done, from any thread.
        """
        vars(self).pop("_model", None)  # If this fit fails, an earlier one must not answer.
        encoder, V = Encoder.fit(X)
        labels = _labels(y)
        check_consistent_length(V.T, labels, groups)
        weights = _weights(sample_weight, self.class_weight, labels)
        classes, codes = np.unique(labels[kept := weights > 0], return_inverse=True)
        if len(classes) < 2:
            raise InputError(
                f"y has only one class, {classes.tolist()[0]!r}. Give rows of at least two classes."
            )
        model = learn(
            encoder,
            V if kept.all() else np.ascontiguousarray(V[:, kept]),
            codes,
            weights[kept],
            None
            if groups is None
            else np.unique(column_or_1d(groups)[kept].astype(str), False, True)[1],
            compare=bool(self.compare),
            seed=seed_of(self.random_state),
            device=self.device,
            stage=lambda name: partial(progress or (lambda *_: None), name),
        )
        return self._adopt(model, classes, named=as_inputs(X).named)

    def predict(self, X: Any) -> NDArray:
        """Return the likeliest label of each row."""
        logits = self._logits(X)
        return self.classes_[logits.argmax(axis=1)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability, in the order of `classes_`."""
        return softmax(self._logits(X), axis=1)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return a column for each of `comparisons_`.

        A condition is 1 or 0, and 0.5 on a blank. A difference or a count is its value, and its
        training median on a blank.
        """
        check_is_fitted(self)
        V = self._model.encode(X)
        columns = np.empty((V.shape[1], len(self.comparisons_)))
        for i, comparison in enumerate(self.comparisons_):
            columns[:, i] = np.nan_to_num(outcomes(comparison, V), nan=comparison._fill)
        return columns

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the comparisons in words, as the names of the columns of `transform`."""
        check_is_fitted(self)
        return np.array([str(comparison) for comparison in self.comparisons_], dtype=object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and the commands read."""
        write_model(path, encode(self._state()))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _adopt(self, model: TableModel, classes: NDArray, *, named: bool) -> Self:
        self._model, self.classes_ = model, classes
        self.comparisons_: list[Comparison] = list(model.comparisons)
        self.n_features_in_ = len(model.encoder.columns)
        vars(self).pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array([c.name for c in model.encoder.columns], dtype=object)
        return self

    def _state(self) -> TableState:
        check_is_fitted(self)
        named = hasattr(self, "feature_names_in_")
        return TableState(self.get_params(deep=False), self._model, self.classes_, named)

    @classmethod
    def _from_state(cls, state: TableState) -> Self:
        return cls(**state.parameters)._adopt(state.model, state.classes, named=state.named)

    def _logits(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._model.ensemble.logits(self._model.encode(X))


def _labels(y: ArrayLike) -> NDArray:
    labels = column_or_1d(y, warn=True)
    check_classification_targets(labels)
    return labels


def _weights(given: ArrayLike | None, class_weight: Any, labels: NDArray) -> NDArray[np.float64]:
    weights = np.ones(len(labels)) if given is None else np.array(given, np.float64)
    return weights * compute_sample_weight(class_weight, labels)
