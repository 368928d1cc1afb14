"""How well a table model does, told by a second fit that never sees the rows it is tested on."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from relprior.models.accuracy import Accuracy, held_out_accuracy
from relprior.models.relational_classifier import seed_of
from relprior.models.table.measures import Values
from relprior.models.table.model import learn

if TYPE_CHECKING:
    from relprior.models.table.classifier import TableClassifier

MOST_ROWS = 100_000
"""A larger table is sampled. A fifth of these give an accuracy to within 0.7 points."""


def assess(
    classifier: "TableClassifier",
    V: Values,
    y: NDArray,
    progress: Callable[[str, float | None], object] | None = None,
    groups: NDArray | None = None,
) -> Accuracy | None:
    """Return the accuracy of a classifier's method on the values V, or None if they are too few.

    The search and the training start afresh. Only the spelling of the columns is the
    classifier's, since a fifth of the rows may hold the one date that tells day from month.
    """
    encoder, seed = classifier._model.encoder, seed_of(classifier.random_state)
    rows = _sample(y, seed)
    V, y, groups = V[:, rows], y[rows], None if groups is None else groups[rows]

    def report(stage: str, done: float) -> None:
        if progress:
            progress(f"Measuring accuracy: {stage.lower().removesuffix(' on all rows')}", done)

    def predict_held(held: NDArray[np.bool_]) -> NDArray:
        classes, codes = np.unique(y[~held], return_inverse=True)
        model = learn(
            encoder,
            np.ascontiguousarray(V[:, ~held]),
            codes,
            compute_sample_weight(classifier.class_weight, y[~held]),
            None if groups is None else groups[~held],
            compare=bool(classifier.compare),
            seed=seed,
            device=classifier.device,
            stage=lambda name: partial(report, name),
        )
        return classes[model.ensemble.logits(V[:, held]).argmax(axis=1)]

    return held_out_accuracy(predict_held, y, seed, groups)


def _sample(y: NDArray, seed: int) -> NDArray[np.intp]:
    """Return some random rows, and one of each class."""
    order = np.random.default_rng(seed).permutation(len(y))
    return np.union1d(order[:MOST_ROWS], order[np.unique(y[order], return_index=True)[1]])
