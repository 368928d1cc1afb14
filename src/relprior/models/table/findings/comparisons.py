"""The comparisons that a table model kept, ranked by how much held-out rows need them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.findings.wording import phrased, spell_condition, spell_measure
from relprior.models.table.measures import Linear, Measure, Occurrences, Values, compares
from relprior.models.table.network.fitting import Fitted
from relprior.models.table.units import Answer, places
from relprior.tables.encoder import Encoder

CONFIRMED, DISCOVERED = 2.0, 4.5
"""Standard errors of importance that a comparison needs if the search found it, and if not."""
NEITHER = 0.5


@dataclass(frozen=True)
class Comparison:
    """One comparison of a `TableClassifier`. `str()` gives it in the table's words.

    Attributes
    ----------
    columns : the names of the columns that it reads.
    importance : how much of its probability the right class loses, on the mean over held-out rows,
        when this comparison is shuffled among them.
    """

    columns: tuple[str, ...]
    importance: float
    _text: str
    _subject: Condition | Measure = field(repr=False)
    _fill: float = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Comparison({self._text!r}, importance={self.importance:.3f})"


def comparison_of(
    encoder: Encoder, subject: Condition | Measure, importance: float, fill: float
) -> Comparison:
    """Return a condition, or a measure of which the model reads the value, as a comparison."""
    if isinstance(subject, Condition):
        columns, text = subject.measure.columns, spell_condition(encoder, subject)
    else:
        columns, text = subject.columns, spell_measure(encoder, subject)
    names = tuple(encoder.columns[i].name for i in columns)
    return Comparison(names, importance, text, subject, fill)


def outcomes(comparison: Comparison, V: Values) -> NDArray[np.float64]:
    """Return a comparison on each row: 1 or 0 for a condition, or else a value. NaN on a blank."""
    subject = comparison._subject
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(subject, Condition):
            return np.where(np.isnan(subject.excess(V)), np.nan, subject(V))
        return subject(V)


def ranked(
    encoder: Encoder, fitted: Fitted, found: Sequence[Condition], V: Values, seed: int
) -> list[Comparison]:
    """Return one comparison for each set of columns that matters, the most important first."""
    groups, read = fitted.trial.held[0].groups, fitted.ensemble.groups
    units: dict[Hashable, list[int]] = defaultdict(list)
    for group, place in zip(groups, places(groups), strict=True):
        units[topic_of(group.measure)] += range(place.start, place.stop)
    comparisons = []
    for topic in dict.fromkeys(
        topic_of(group.measure) for group in read if compares(group.measure)
    ):
        asked = [condition for condition in found if topic_of(condition.measure) == topic]
        importance, error = fitted.trial.importance(np.array(units[topic]), seed)
        if fitted.strength and importance <= error * (CONFIRMED if asked else DISCOVERED):
            continue
        mine = [group for group in read if topic_of(group.measure) == topic]
        if not asked and isinstance(mine[-1], Answer):
            asked = [mine[-1].condition]
        if len(asked) == 1:
            subject: Condition | Measure = phrased(asked[0], V)
            fill = NEITHER
        else:
            measure = mine[0].measure
            subject = _difference(measure, V) if isinstance(measure, Linear) else measure
            fill = float(np.nan_to_num(np.nanmedian(subject(V))))
        comparisons.append(comparison_of(encoder, subject, max(importance, 0), fill))
    return sorted(comparisons, key=lambda comparison: -comparison.importance)


def _difference(measure: Linear, V: Values) -> Linear:
    """Return a plain difference, the way round that is mostly positive: end − start."""
    plain = Linear(measure.plus, measure.minus)
    return Linear(measure.minus, measure.plus) if np.nanmedian(plain(V)) < 0 else plain


def topic_of(measure: Measure) -> Hashable:
    """Return what a − b, |a − b| and |b − a| / |a| share."""
    value = measure.value if isinstance(measure, Occurrences) else None
    return type(measure).__name__, frozenset(measure.columns), value
