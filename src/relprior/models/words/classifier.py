"""A classifier of rows of words: training it, using it, and its model file."""

import os
import warnings
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models import classifier_file
from relprior.models.relational import RelationalClassifier
from relprior.models.words.codes import SCHEME, WIDTH
from relprior.models.words.inputs import inputs_for, relation_for
from relprior.models.words.keywords import find_keywords
from relprior.models.words.rows import Rows, columns_of, read_rows
from relprior.prior.methods import HELD
from relprior.storage.model_file import ModelFile, UnusableModelError, write_model
from relprior.training.strength import FEWEST_ROWS

MOST_ITEMS = 12
MOST_PAIRS = 600_000
"""Pairs of words in all the training rows together. Each takes a few kilobytes."""
MOST_ITEMS_LOOSENED = 4
"""The first layer grows with the cube of the items. Past this, trying to train it takes minutes."""

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class WordClassifier:
    """A model from `relprior fit --items`, as `relprior.load` returns it.

    X is a pandas or Polars frame that has the `columns`, or rows of words in their order.
    """

    columns: tuple[str, ...]
    keywords: tuple[str, ...]
    match_case: bool
    _classifier: RelationalClassifier

    @property
    def classes_(self) -> NDArray:
        """The labels, in the order of the probabilities."""
        return self._classifier.classes_

    @property
    def strength_(self) -> float:
        """The strength that was used; 0 if there was no prior."""
        return self._classifier.strength_

    def predict(self, X: Any) -> NDArray:
        """Return the likeliest label of each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability, in the order of `classes_`."""
        rows = X if isinstance(X, Rows) else self._read(X)
        probabilities = np.empty((len(rows.indices), len(self.classes_)))
        for start in range(0, len(probabilities), _ROWS_AT_ONCE):
            chunk = slice(start, start + _ROWS_AT_ONCE)
            inputs = inputs_for(rows.take(chunk), self.keywords)
            probabilities[chunk] = self._classifier.predict_proba(inputs)
        return probabilities

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and `relprior predict` read."""
        _, description, arrays = classifier_file.encode(self._classifier._state())
        words = {
            "scheme": SCHEME,
            "columns": list(self.columns),
            "keywords": list(self.keywords),
            "match_case": self.match_case,
        }
        write_model(
            path, ModelFile(classifier_file.WORDS_KIND, description | {"words": words}, arrays)
        )

    def _read(self, X: Any) -> Rows:
        def place(row: int, item: int) -> str:
            return f"Row {row} of X, column {self.columns[item]!r},"

        return read_rows(columns_of(X, self.columns), place, match_case=self.match_case)


def fit_words(
    rows: Rows, y: NDArray, *, columns: tuple[str, ...], match_case: bool, **parameters: Any
) -> WordClassifier:
    """Train on rows of words. `parameters` are those of a `RelationalClassifier`."""
    keywords = find_keywords(rows, y)
    classifier = RelationalClassifier(relation_for(len(columns), len(keywords)), **parameters)
    # With no rows to hold out, "auto" would learn the code of any mislabelled row's word by heart.
    if (classifier.method, classifier.strength) == ("tied", "auto") and (
        len(y) < FEWEST_ROWS or len(columns) > MOST_ITEMS_LOOSENED
    ):
        classifier.set_params(strength=HELD)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* finds no item twice")  # Its advice is about numbers.
        classifier.fit(inputs_for(rows, keywords), y)
    return WordClassifier(columns, keywords, match_case, classifier)


def require_trainable(source: str, rows: int, items: int) -> None:
    """Refuse more rows than training could hold in memory."""
    if rows > (most := MOST_PAIRS // comb(items, 2)):
        raise InputError(
            f"{source} has {rows:,} rows, and the limit for {items} items is {most:,}. "
            "Train on a sample: a rule about repeats needs far fewer."
        )


def decode(path: str | os.PathLike[str], model: ModelFile) -> WordClassifier:
    """Return the model in a file. If it makes no sense, raise what `reported_as_damage` catches."""
    words = model.description["words"]
    if words["scheme"] != SCHEME:
        raise UnusableModelError(
            f"{path} codes its words as {words['scheme']!r}, but this relprior knows only "
            f"{SCHEME!r}. Upgrade relprior."
        )
    columns, keywords = tuple(words["columns"]), tuple(words["keywords"])
    state = classifier_file.decode(model)
    flags = len(keywords) * len(columns) + bool(keywords)
    if not all(isinstance(text, str) for text in columns + keywords):
        raise ValueError("its columns and keywords are not all text")
    if len(set(columns)) < len(columns) or len(set(keywords)) < len(keywords):
        raise ValueError("it has a column or a keyword twice")
    if state.network.relation.in_features != len(columns) * WIDTH + flags:
        raise ValueError("its columns and keywords do not fit its relation")
    inner = RelationalClassifier._from_state(state)
    return WordClassifier(columns, keywords, bool(words["match_case"]), inner)
