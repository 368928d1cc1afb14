"""What each field weighs: its evidence when two typical values agree, and when they do not."""

from typing import NamedTuple

import numpy as np

from relprior.records.scores import Learned, Scores
from relprior.records.summary import title


class Weight(NamedTuple):
    """In log-odds. `filled` is the share of each table's records with a value that was read."""

    name: str
    kind: str
    filled: list[float]
    agreeing: float
    differing: float


def weights(model: Learned, scores: Scores) -> list[Weight]:
    """Return the fields, the heaviest first, and then the evidence that is of no one field."""
    agreeing, differing = scores.extremes().tolist()
    sides = np.split(scores.filled(), [side.first for side in scores.tables.sides[1:]])
    filled = np.column_stack([side.mean(axis=0) for side in sides]).tolist()
    fields = [
        Weight(title(field), field.kind, filled[k], agreeing[k], differing[k])
        for k, field in enumerate(model.fields)
    ]
    fields.sort(key=lambda weight: weight.differing - weight.agreeing)
    context = range(len(fields), len(scores.sources))
    return [
        *fields,
        *(Weight(scores.sources[k], "", [], agreeing[k], differing[k]) for k in context),
    ]
