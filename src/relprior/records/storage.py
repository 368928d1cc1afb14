"""A matcher in a model file."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.records.features.fields import MAX_FIELDS, Field
from relprior.records.version1.encoding import HASHES, Lookup, layout
from relprior.records.version1.model import Model
from relprior.records.version1.readout import CONTEXT, PER_BLOCK, Readout
from relprior.storage.model_file import MATCHER_KIND, ModelFile

_LARGEST_WEIGHT = 1e6  # Far beyond what training gives, and far from overflow.
_RANGES = {"rarity": (1e-6, 1.0), "deviation": (-_LARGEST_WEIGHT, _LARGEST_WEIGHT)}


def encode(model: Model, parameters: dict[str, Any]) -> ModelFile:
    """Return the content of a file. It holds hashes of features, and no cell of any record."""
    description = {
        "parameters": parameters,
        "fields": [asdict(field) for field in model.fields],
        "threshold": model.threshold,
        "labels": [model.yes, model.no],
    }
    arrays = {"tied": model.readout.tied}
    arrays |= _arrays("rarity", model.rarities) | _arrays("deviation", model.readout.deviations)
    return ModelFile(MATCHER_KIND, description, arrays)


def decode(file: ModelFile) -> tuple[Model, dict[str, Any]]:
    """Return the model and its parameters, or raise what `reported_as_damage` catches."""
    description, arrays = file.description, file.arrays
    fields = tuple(
        Field(_names(field["left"]), _names(field["right"]), field["kind"])
        for field in description["fields"]
    )
    blocks, tied = len(layout(fields)), arrays["tied"]
    if not 0 < len(fields) <= MAX_FIELDS or tied.shape != (PER_BLOCK * blocks + CONTEXT + 1,):
        raise ValueError("its weights do not fit its fields")
    _require_within("tied weights", tied, np.float64, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    readout = Readout(tied, _lookups("deviation", arrays, blocks))
    threshold = real_number("its threshold", description["threshold"], positive=True, most=1)
    yes, no = (whole_number("a count of labels", n, least=0) for n in description["labels"])
    model = Model(fields, _lookups("rarity", arrays, blocks), readout, threshold, yes, no)
    return model, description["parameters"]


def _arrays(name: str, lookups: Sequence[Lookup]) -> dict[str, NDArray]:
    return {
        f"{block}.{name}.{part}": array
        for block, lookup in enumerate(lookups)
        for part, array in lookup._asdict().items()
    }


def _lookups(name: str, arrays: dict[str, NDArray], blocks: int) -> tuple[Lookup, ...]:
    lookups = tuple(
        Lookup(*(arrays[f"{block}.{name}.{part}"] for part in Lookup._fields))
        for block in range(blocks)
    )
    for hashes, values in lookups:
        _require_within("hashes", hashes, np.int32, 0, HASHES - 1)
        _require_within(f"values of {name}", values, np.float32, *_RANGES[name])
        if hashes.ndim != 1 or hashes.shape != values.shape or (np.diff(hashes) <= 0).any():
            raise ValueError(f"its table of each feature's {name} is out of order")
    return lookups


def _require_within(name: str, array: NDArray, dtype: type, least: float, most: float) -> None:
    if array.dtype != dtype or not ((least <= array) & (array <= most)).all():
        raise ValueError(f"its {name} are not {dtype.__name__} from {least:g} to {most:g}")


def _names(names: list[str]) -> tuple[str, ...]:
    if not (isinstance(names, list) and names) or not all(isinstance(name, str) for name in names):
        raise ValueError("a field has no names")
    return tuple(names)
