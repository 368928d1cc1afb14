"""A matcher in a model file."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

import numpy as np

from relprior.checks import whole_number
from relprior.records.features.blocks import Lookup
from relprior.records.features.cells import WIDTHS
from relprior.records.features.encoding import layout
from relprior.records.features.fields import Field
from relprior.records.model import Model
from relprior.records.scoring.channels import DIGITS, ROLES, Channel
from relprior.records.scoring.levels import LEVELS, NEARER, Scale
from relprior.records.scoring.readout import width
from relprior.records.scoring.variation import ODDS, RATIOS, Variation
from relprior.records.stored_parts import (
    LARGEST_WEIGHT,
    RARITIES,
    described,
    description_of,
    lookup_arrays,
    require_within,
    stored_lookups,
)
from relprior.records.version1 import model as version1
from relprior.storage.model_file import MATCHER_KIND, ModelFile

VERSION = 2


def encode(model: Model | version1.Model, parameters: dict[str, Any]) -> ModelFile:
    """Return the content of a file. It holds hashes of features, and no cell of any record."""
    if isinstance(model, version1.Model):
        from relprior.records.version1 import storage

        return storage.encode(model, parameters)
    description = description_of(model, parameters)
    description |= {"agree": model.agree, "channels": model.scale.channels}
    arrays = {"weights": model.weights, "distances": model.scale.distances}
    arrays |= vars(model.variation) | lookup_arrays("rarity", model.rarities)
    return ModelFile(MATCHER_KIND, description, arrays, VERSION)


def decode(file: ModelFile) -> Model | version1.Model:
    """Return the model, or raise what `reported_as_damage` catches."""
    if file.version == 1:
        from relprior.records.version1 import storage

        return storage.decode(file)
    parts = described(file.description)
    fields = parts["fields"]
    channels = _channels(file.description["channels"], fields)
    agree = tuple(_number(field, len(fields) - 1) for field in file.description["agree"])
    arrays = {}
    for name, (shape, least, most) in _expected(len(fields), len(channels)).items():
        arrays[name] = file.arrays[name]
        require_within(f"values of {name}", arrays[name], np.float64, least, most)
        if arrays[name].shape != shape:
            raise ValueError(f"its values of {name} do not fit its fields")
    blocks = len(layout(fields)) + sum(field.kind in WIDTHS for field in fields)
    rarities = stored_lookups("rarity", file.arrays, blocks, np.uint32(2**32 - 1), RARITIES)
    return Model(
        agree=agree,
        rarities=tuple(starmap(Lookup, rarities)),
        scale=Scale(channels, arrays.pop("distances")),
        weights=arrays.pop("weights"),
        variation=Variation(**arrays),
        **parts,
    )


def _expected(fields: int, channels: int) -> dict[str, tuple[tuple[int, ...], float, float]]:
    """Return each array's shape and bounds, which no training comes near and nothing overflows."""
    return {
        "weights": ((width(channels),), -LARGEST_WEIGHT, LARGEST_WEIGHT),
        "distances": ((fields, len(NEARER)), 0, 1e12),
        "ratios": ((len(RATIOS), channels, LEVELS), 1e-20, 1e20),
        "equal": ((channels,), 0, 1),
        "independence": ((channels,), 0, 1),
        "odds": ((len(ODDS),), -50, 50),
    }


def _channels(stored: list[list[Any]], fields: Sequence[Field]) -> tuple[Channel, ...]:
    """Require a channel for each field's value, in order, and then only those of digits."""
    channels = tuple(Channel(_number(field, len(fields)), role) for field, role in stored)
    values, digits = channels[: len(fields)], channels[len(fields) :]
    if (
        [field for field, role in values if role in ROLES and role not in DIGITS]
        != list(range(len(fields)))
    ) or not set(digits) <= {block for block in layout(fields) if block[1] in DIGITS}:
        raise ValueError("its channels do not fit its fields")
    return channels


def _number(field: object, last: int) -> int:
    return whole_number("the number of a field", field, least=0, most=last)
