"""What a matcher's file holds in every format, and the checks of what is read from it.

Each check raises what `reported_as_damage` catches.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.records.features.fields import MAX_FIELDS, Field
from relprior.records.scores import Learned

LARGEST_WEIGHT = 1e6
"""Far beyond what training gives, and far from overflow."""
RARITIES = 1e-6, 1.0

Hashed = tuple[NDArray, NDArray]
"""Hashes of features, ascending, and a number for each."""


def description_of(model: Learned, parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        "parameters": parameters,
        "fields": [asdict(field) for field in model.fields],
        "threshold": model.threshold,
        "labels": [model.yes, model.no],
    }


def described(description: dict[str, Any]) -> dict[str, Any]:
    """Return a model's `fields`, `threshold`, `yes` and `no`."""
    fields = tuple(
        Field(_names(field["left"]), _names(field["right"]), field["kind"])
        for field in description["fields"]
    )
    if not 0 < len(fields) <= MAX_FIELDS:
        raise ValueError(f"it has {len(fields):,} fields")
    threshold = real_number("its threshold", description["threshold"], positive=True, most=1)
    yes, no = (whole_number("a count of labels", n, least=0) for n in description["labels"])
    return {"fields": fields, "threshold": threshold, "yes": yes, "no": no}


def lookup_arrays(name: str, lookups: Sequence[Hashed]) -> dict[str, NDArray]:
    return {
        f"{block}.{name}.{part}": array
        for block, lookup in enumerate(lookups)
        for part, array in zip(("hashes", "values"), lookup, strict=True)
    }


def stored_lookups(
    name: str, arrays: dict[str, NDArray], blocks: int, last: np.integer, span: tuple[float, float]
) -> list[Hashed]:
    """Undo `lookup_arrays`. Hashes are of the type of `last`, and values lie within `span`."""
    lookups = [(arrays[f"{k}.{name}.hashes"], arrays[f"{k}.{name}.values"]) for k in range(blocks)]
    for hashes, values in lookups:
        require_within("hashes", hashes, type(last), 0, int(last))
        require_within(f"values of {name}", values, np.float32, *span)
        if hashes.ndim != 1 or hashes.shape != values.shape or (hashes[1:] <= hashes[:-1]).any():
            raise ValueError(f"its table of each feature's {name} is out of order")
    return lookups


def require_within(name: str, array: NDArray, dtype: type, least: float, most: float) -> None:
    if array.dtype != dtype or not ((least <= array) & (array <= most)).all():
        raise ValueError(f"its {name} are not {dtype.__name__} from {least:g} to {most:g}")


def _names(names: list[str]) -> tuple[str, ...]:
    if not (isinstance(names, list) and names) or not all(isinstance(name, str) for name in names):
        raise ValueError("a field has no names")
    return tuple(names)
