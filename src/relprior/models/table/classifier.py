"""The scikit-learn estimator for any table."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from relprior.errors import InputError
from relprior.models.relational_classifier import seed_of
from relprior.models.table.assessment import assess
from relprior.models.table.files.model_file import TableState, encode
from relprior.models.table.findings.comparisons import Comparison, outcomes
from relprior.models.table.findings.report.page import write_report
from relprior.models.table.findings.summary import summary
from relprior.models.table.measures import Values
from relprior.models.table.model import TableModel, learn
from relprior.models.table.row_facts import classes_of, groups_of, weights_of
from relprior.storage.model_file import write_model
from relprior.tables.encoder import Encoder, check_table
from relprior.tables.inputs import as_inputs
from relprior.tables.numbers import Mark
from relprior.tables.table import listed


class TableClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A network that finds which of a table's columns to compare, and reads the others too.

    X is a pandas or Polars frame, or an array, whose columns are then x0, x1, ... They may hold
    numbers, dates, times, categories, codes, booleans and blanks. A frame's columns are found by
    name, in any order. The limits are 1,000 columns, 5 million rows, 50 million cells and 1,000
    classes.

    Parameters
    ----------
    compare : bool
        False leaves the same network with single columns alone, to see what comparing gains.
    class_weight : dict, "balanced" or None
        As in scikit-learn. The probabilities are then those of the weighted rows.
    decimal : "point", "comma" or None
        The decimal mark, for a column of text that does not show what 1,234 means.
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
        decimal: Mark | None = None,
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.compare = compare
        self.class_weight = class_weight
        self.decimal = decimal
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

        A row of weight 0 is left out. A class that has only such rows stays in `classes_`, and is
        never predicted. Rows of one of the `groups`, such as a customer's, are held out together.
        `progress` is called with the name of a stage and the share of it that is done, from any
        thread.
        """
        self.__dict__.pop("_model", None)  # If this fit fails, an earlier one must not answer.
        self._check_parameters()
        seed, inputs = seed_of(self.random_state), as_inputs(X)
        check_table(inputs)
        classes, labels = classes_of(y, inputs.rows)
        weights = weights_of(sample_weight, self.class_weight, classes, labels)
        numbered = None if groups is None else groups_of(groups, inputs.rows)
        model = learn(
            *Encoder.fit(inputs, decimal=self.decimal),
            labels,
            weights,
            numbered,
            compare=bool(self.compare),
            seed=seed,
            device=self.device,
            stage=lambda name: partial(progress, name) if progress else lambda share: None,
        )
        return self._adopt(model, classes, named=inputs.named)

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
        training median on a blank. There may be no columns at all, so in a pipeline put these
        beside the table's own, with a `ColumnTransformer` or a `FeatureUnion`.
        """
        V = self._encode(X)
        columns = np.empty((V.shape[1], len(self.comparisons_)))
        for i, comparison in enumerate(self.comparisons_):
            columns[:, i] = np.nan_to_num(outcomes(comparison, V), nan=comparison._fill)
        return columns

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the comparisons in words, as the names of the columns of `transform`.

        After a fit on an array, `input_features` gives its columns other names than x0, x1, ...
        """
        check_is_fitted(self)
        comparisons = self.comparisons_
        if input_features is not None:
            comparisons = self._model.reworded(self._checked_names(input_features))
        return np.array(_made_unique([str(each) for each in comparisons]), dtype=object)

    def summary(self) -> str:
        """Say which comparisons it found, what else it reads, and what it left out.

        A model of a few yes-or-no conditions also states its rule, and whether that is proved,
        which can take a few seconds the first time.
        """
        check_is_fitted(self)
        return summary(self._model, self.classes_)

    def save_report(
        self,
        path: str | os.PathLike[str],
        X: Any,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        title: str = "What predicts the label",
    ) -> None:
        """Write an HTML page that plots each comparison against the labels of the rows X.

        They may be the training rows: the page's accuracy is that of a second fit, on a fifth of
        them that it does not see. Give the `groups` of rows that belong together, or their near
        copies flatter the accuracy. All rows weigh the same.
        """
        V = self._encode(X)
        classes, codes = classes_of(y, V.shape[1])
        labels = classes[codes]
        numbered = None if groups is None else groups_of(groups, len(labels))
        accuracy = assess(self, V, labels, groups=numbered)
        write_report(path, self._model, self.classes_, V, labels, accuracy, title)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and the commands read."""
        write_model(path, encode(self._state()))

    def save_onnx(self, path: str | os.PathLike[str]) -> None:
        """Write an ONNX model, as `relprior export` does, once ONNX Runtime agrees with it."""
        from relprior.models.table.files.onnx import write_onnx

        check_is_fitted(self)
        write_onnx(path, self._model, self.classes_)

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
        self.__dict__.pop("feature_names_in_", None)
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

    def _check_parameters(self) -> None:
        if not isinstance(self.compare, bool | np.bool_):
            raise InputError(f"compare must be True or False, but it is {self.compare!r}.")
        if str(self.device) != "cpu":
            from relprior.training.reference import require_device

            require_device(str(self.device))

    def _checked_names(self, input_features: ArrayLike) -> list[str]:
        names = [str(name).strip() for name in np.ravel(input_features)]
        if hasattr(self, "feature_names_in_") and names != list(self.feature_names_in_):
            raise InputError(
                f"input_features is not equal to feature_names_in_: it is {listed(names)}, and "
                f"the model was fitted on {listed(list(self.feature_names_in_))}. Leave it out."
            )
        if len(names) != self.n_features_in_:
            raise InputError(
                "input_features should have length equal to the number of columns, "
                f"{self.n_features_in_}, but it has {len(names)} names."
            )
        return names

    def _encode(self, X: Any) -> Values:
        check_is_fitted(self)
        return self._model.encode(X, decimal=self.decimal)

    def _logits(self, X: Any) -> NDArray[np.float64]:
        V = self._encode(X)
        return self._model.ensemble.logits(V)


def _made_unique(names: list[str]) -> list[str]:
    """Number the later namesakes, which columns without a name can cause."""
    counts = [names[: i + 1].count(name) for i, name in enumerate(names)]
    return [name if n == 1 else f"{name} ({n})" for name, n in zip(names, counts, strict=True)]
