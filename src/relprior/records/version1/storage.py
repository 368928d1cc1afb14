"""A matcher in a model file of format 1."""

from itertools import starmap
from typing import Any

import numpy as np

from relprior.records.stored_parts import (
    LARGEST_WEIGHT,
    RARITIES,
    described,
    description_of,
    lookup_arrays,
    require_within,
    stored_lookups,
)
from relprior.records.version1.encoding import HASHES, Lookup, layout
from relprior.records.version1.model import Model
from relprior.records.version1.readout import CONTEXT, PER_BLOCK, Readout
from relprior.storage.model_file import MATCHER_KIND, ModelFile

_PARAMETERS = "id", "columns", "ignore", "threshold"
_WEIGHTS = -LARGEST_WEIGHT, LARGEST_WEIGHT


def encode(model: Model, parameters: dict[str, Any]) -> ModelFile:
    """Return the content of a file that the first release can read too."""
    description = description_of(model, {name: parameters[name] for name in _PARAMETERS})
    arrays = {"tied": model.readout.tied} | lookup_arrays("rarity", model.rarities)
    arrays |= lookup_arrays("deviation", model.readout.deviations)
    return ModelFile(MATCHER_KIND, description, arrays, version=1)


def decode(file: ModelFile) -> Model:
    """Return the model, or raise what `reported_as_damage` catches."""
    parts, tied = described(file.description), file.arrays["tied"]
    blocks = len(layout(parts["fields"]))
    if tied.shape != (PER_BLOCK * blocks + CONTEXT + 1,):
        raise ValueError("its weights do not fit its fields")
    require_within("tied weights", tied, np.float64, *_WEIGHTS)
    rarities, deviations = (
        tuple(
            starmap(Lookup, stored_lookups(name, file.arrays, blocks, np.int32(HASHES - 1), span))
        )
        for name, span in (("rarity", RARITIES), ("deviation", _WEIGHTS))
    )
    return Model(rarities=rarities, readout=Readout(tied, deviations), **parts)
