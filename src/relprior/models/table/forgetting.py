"""Take the values of columns that a model leaves out, such as repeated ids, out of the model."""

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from relprior.models.table.conditions import Condition
from relprior.models.table.findings.comparisons import Comparison
from relprior.models.table.measures import Linear, Measure, Occurrences
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Flags
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES


def forgetting(
    left_out: Collection[int],
    encoder: Encoder,
    ensemble: Ensemble,
    comparisons: tuple[Comparison, ...],
) -> tuple[Encoder, Ensemble, tuple[Comparison, ...]]:
    """Return the same model with a smaller vocabulary, and so with other codes."""
    columns = tuple(
        replace(column, values=()) if i in left_out else column
        for i, column in enumerate(encoder.columns)
    )
    coded = {i for i, column in enumerate(columns) if column.kind not in QUANTITIES}
    keys = {column.key(value) or "" for column in columns for value in column.values}
    unused = {code for code, key in enumerate(encoder.vocabulary) if key not in keys}

    def keep(code: float) -> float:
        unused.discard(int(code))
        return code

    _recoded((ensemble.groups, comparisons), coded, keep)
    dropped = np.array(sorted(unused))
    groups, comparisons = _recoded(
        (ensemble.groups, comparisons), coded, lambda code: code - int((dropped < code).sum())
    )
    vocabulary = tuple(key for code, key in enumerate(encoder.vocabulary) if code not in unused)
    return Encoder(columns, vocabulary), replace(ensemble, groups=groups), comparisons


def with_values(
    values: Collection[str],
    encoder: Encoder,
    ensemble: Ensemble,
    comparisons: tuple[Comparison, ...],
) -> tuple[Encoder, Ensemble, tuple[Comparison, ...]]:
    """Return the same model with more values in its vocabulary, which stays sorted."""
    vocabulary = tuple(sorted({*encoder.vocabulary, *values}))
    codes = {key: float(code) for code, key in enumerate(vocabulary)}
    coded = {i for i, column in enumerate(encoder.columns) if column.kind not in QUANTITIES}
    groups, comparisons = _recoded(
        (ensemble.groups, comparisons), coded, lambda code: codes[encoder.vocabulary[int(code)]]
    )
    return replace(encoder, vocabulary=vocabulary), replace(ensemble, groups=groups), comparisons


def _recoded(part: Any, coded: set[int], new: Callable[[float], float]) -> Any:
    """Return a part of a model, with `new(code)` in place of each code of the `coded` columns."""

    def gives_codes(measure: Measure) -> bool:
        return isinstance(measure, Linear) and measure.columns in [(i,) for i in coded]

    match part:
        case tuple():
            return tuple(_recoded(each, coded, new) for each in part)
        case Flags(measure, values) if gives_codes(measure):
            return Flags(measure, tuple(map(new, values)))
        case Condition(measure, operator, threshold) if gives_codes(measure):
            return Condition(measure, operator, new(threshold))
        case Occurrences(columns, value) if columns[0] in coded:
            return Occurrences(columns, new(value))
    if is_dataclass(part) and not isinstance(part, type):
        inner = {f.name: _recoded(getattr(part, f.name), coded, new) for f in fields(part)}
        return replace(part, **inner)
    return part
