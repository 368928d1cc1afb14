"""A classifier of rows of words: its predictions and its model file."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.models import classifier_file
from relprior.models.relational_classifier import RelationalClassifier
from relprior.models.words.codes import SCHEME, WIDTH
from relprior.models.words.inputs import inputs_for
from relprior.models.words.rows import Rows, rows_of
from relprior.storage.model_file import ModelFile, UnusableModelError, write_model

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class WordClassifier:
    """A model from `relprior.fit_words` or `relprior fit --items`.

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
        rows = X if isinstance(X, Rows) else rows_of(X, self.columns, match_case=self.match_case)
        probabilities = np.empty((len(rows.indices), len(self.classes_)))
        for start in range(0, len(probabilities), _ROWS_AT_ONCE):
            chunk = slice(start, start + _ROWS_AT_ONCE)
            inputs = inputs_for(rows.take(chunk), self.keywords)
            probabilities[chunk] = self._classifier.predict_proba(inputs)
        return probabilities

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and `relprior predict` read."""
        state = self._classifier._state()._replace(domain=None)  # Its domain is all words.
        _, description, arrays, _ = classifier_file.encode(state)
        words = {
            "scheme": SCHEME,
            "columns": list(self.columns),
            "keywords": list(self.keywords),
            "match_case": self.match_case,
        }
        write_model(
            path, ModelFile(classifier_file.WORDS_KIND, description | {"words": words}, arrays)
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
