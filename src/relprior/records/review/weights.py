"""What each field weighs: its evidence when two typical values agree, and when they do not."""

from typing import NamedTuple

import numpy as np

from relprior.records.summary import title
from relprior.records.version1.comparison import Comparer, Comparison
from relprior.records.version1.model import Model

_SAMPLE = 2000


class Weight(NamedTuple):
    """In log-odds. `filled` is the share of each table's records with a value that was read."""

    name: str
    kind: str
    filled: list[float]
    agreeing: float
    differing: float


def weights(model: Model, comparer: Comparer) -> list[Weight]:
    """Return the fields, the heaviest first, and then the whole record and the rivals."""
    encoded = comparer.encoded
    tables, blocks = encoded.tables, encoded.blocks
    agreeing, differing = model.readout.evidence(_extremes(comparer), encoded.fields).tolist()
    fields = []
    for k, (field, block) in enumerate(zip(model.fields, encoded.first_blocks, strict=False)):
        read = np.diff(blocks[block].features.indptr) > 0
        filled = [read[side.first : side.first + len(side.table)].mean() for side in tables.sides]
        fields.append(Weight(title(field), field.kind, filled, agreeing[k], differing[k]))
    fields.sort(key=lambda weight: weight.differing - weight.agreeing)
    return [
        *fields,
        *(Weight(model.sources[k], "", [], agreeing[k], differing[k]) for k in (-2, -1)),
    ]


def _extremes(comparer: Comparer) -> Comparison:
    """Return a pair that agrees in all and leads its rivals, and one that does the opposite."""
    records = np.argsort(comparer.encoded.rank)[:: len(comparer.encoded.tables) // _SAMPLE + 1]
    said = comparer.compare(np.column_stack([records, records])).presence
    first = comparer.encoded.first_blocks[comparer.encoded.fields]
    typical = said.sum(axis=0) / np.maximum(np.count_nonzero(said[:, first], axis=0), 1)
    agrees = np.array([1, 0], np.float32)
    fullest = records[said.sum(axis=1).argmax()]
    return comparer.compare(np.full((2, 2), fullest))._replace(
        agreement=np.tile(agrees[:, None, None], (1, len(typical), 2)),
        presence=np.tile(typical, (2, 1)),
        similarity=agrees,
        leads=np.array([[1, 1], [-1, -1]], np.float32),
    )
