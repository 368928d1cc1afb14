"""From a model file to the object that saved it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from relprior.errors import InputError
from relprior.models import classifier_file
from relprior.models.relational import RelationalClassifier
from relprior.models.words import classifier as words
from relprior.storage.model_file import MATCHER_KIND, read_model, reported_as_damage

if TYPE_CHECKING:
    from relprior.records.matcher import RecordMatcher


def load(
    path: str | os.PathLike[str],
) -> RelationalClassifier | words.WordClassifier | RecordMatcher:
    """Return the fitted model that was saved at `path`."""
    model = read_model(path)
    with reported_as_damage(path):
        if model.kind == classifier_file.KIND:
            return RelationalClassifier._from_state(classifier_file.decode(model))
        if model.kind == classifier_file.WORDS_KIND:
            return words.decode(path, model)
        if model.kind == MATCHER_KIND:
            from relprior.records.matcher import RecordMatcher

            return RecordMatcher._from_file(model)
    raise InputError(
        f"{path} holds a model of the kind {model.kind!r}, which this relprior does not know. "
        "Upgrade relprior."
    )
