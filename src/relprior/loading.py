"""From a model file to the object that saved it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

from relprior.errors import InputError
from relprior.models import classifier_file
from relprior.storage.model_file import MATCHER_KIND, ModelFile, read_model, reported_as_damage

if TYPE_CHECKING:
    from relprior.models.relational_classifier import RelationalClassifier
    from relprior.models.sequences.model import SequenceModel
    from relprior.models.table.classifier import TableClassifier
    from relprior.models.words.classifier import WordClassifier
    from relprior.records.matcher import RecordMatcher

    Model = RelationalClassifier | TableClassifier | WordClassifier | SequenceModel | RecordMatcher


def load(path: str | os.PathLike[str]) -> Model:
    """Return the fitted model that was saved at `path`."""
    return _decode(path, read_model(path))


def load_matcher(path: str | os.PathLike[str]) -> RecordMatcher:
    """Return the record matcher that was saved at `path`, and refuse any other model."""
    model = read_model(path)
    if model.kind == classifier_file.SEQUENCE_KIND:
        raise InputError(
            f"{path} holds a sequence model, not a record matcher. Apply it with `relprior "
            "predict`, or give a file made by `relprior link --save`."
        )
    if model.kind != MATCHER_KIND:
        raise InputError(
            f"{path} holds a model of the kind {model.kind!r}, not a record matcher. "
            "Give a file made by `relprior link --save`."
        )
    return cast("RecordMatcher", _decode(path, model))


def _decode(path: str | os.PathLike[str], model: ModelFile) -> Model:
    # Each kind is imported as needed: a matcher does without scikit-learn, which takes seconds.
    with reported_as_damage(path):
        if model.kind == classifier_file.KIND:
            from relprior.models.relational_classifier import RelationalClassifier

            return RelationalClassifier._from_state(classifier_file.decode(model))
        if model.kind == classifier_file.TABLE_KIND:
            from relprior.models.table.classifier import TableClassifier
            from relprior.models.table.files import model_file

            return TableClassifier._from_state(model_file.decode(model))
        if model.kind == classifier_file.WORDS_KIND:
            from relprior.models.words.classifier import decode

            return decode(path, model)
        if model.kind == classifier_file.SEQUENCE_KIND:
            from relprior.models.sequences import model_file as sequence_file
            from relprior.models.sequences.model import SequenceModel

            return SequenceModel._from_state(sequence_file.decode(model))
        if model.kind == MATCHER_KIND:
            from relprior.records.matcher import RecordMatcher

            return RecordMatcher._from_file(model)
    raise InputError(
        f"{path} holds a model of the kind {model.kind!r}, which this relprior does not know. "
        "Upgrade relprior."
    )
