"""A domain in words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

from relprior.plurals import counted
from relprior.proof.domain.span import Span
from relprior.proof.domain.terms import user_value
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES

MOST_PHRASES, MOST_NAMED = 8, 5

_SECONDS = {"date": 86400, "time": 60}
_UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def describe(encoder: Encoder, spans: Mapping[int, Span], one_hot: Sequence[Sequence[int]]) -> str:
    """Return a phrase for each set of columns that hold the same, parted by semicolons."""
    alike = defaultdict(list)
    for i, span in spans.items():
        alike[_values(encoder, i, span)].append(i)
    shown, rest = list(alike.items()), []
    if len(shown) > MOST_PHRASES:
        shown, rest = shown[: MOST_PHRASES - 1], shown[MOST_PHRASES - 1 :]
    phrases = [f"{_names(encoder, sorted(columns))}: {values}" for values, columns in shown]
    if rest:
        phrases.append(f"{sum(len(c) for _, c in rest)} more columns, each in its own range")
    groups = [_names(encoder, group) for group in one_hot if not spans.keys().isdisjoint(group)]
    phrases += [f"exactly one 1 in {group}" for group in groups[:3]]
    if groups[3:]:
        phrases[-1] += f", and in {counted(len(groups) - 3, 'more group')}"
    return "; ".join(phrases) or "any row"


def _names(encoder: Encoder, columns: Sequence[int]) -> str:
    names = [encoder.columns[i].name for i in columns]
    names = [name if name.isprintable() else repr(name) for name in names]
    if len(names) > MOST_NAMED and columns[-1] - columns[0] == len(names) - 1:
        return f"{names[0]} to {names[-1]}"
    return _some(names, len(names), "and")


def _some(words: Sequence[str], total: int, joint: str) -> str:
    if total > MOST_NAMED:
        words = [*words[: MOST_NAMED - 1], f"{total - MOST_NAMED + 1} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _values(encoder: Encoder, index: int, span: Span) -> str:
    def spelled(number: Fraction) -> str:
        value = user_value(encoder, index, span, float(number))
        return repr(value) if isinstance(value, str) else str(value)

    kind, values = encoder.columns[index].kind, span.values
    if values == ():
        return "blank"
    if values is None and kind in QUANTITIES and span.high - span.low in (0, span.step):
        values = tuple(sorted({span.low, span.high}))
    if values:
        text = _some([spelled(value) for value in values[:MOST_NAMED]], len(values), "or")
    elif kind in QUANTITIES:
        text = _grid(kind, span.step).format(f"from {spelled(span.low)} to {spelled(span.high)}")
    else:
        text = "any value, seen or not"
    return f"{text}, or blank" if span.blank else text


def _grid(kind: str, step: Fraction | None) -> str:
    """Return a phrase for the values on a grid, with a place for their range."""
    if step is None:
        return f"any {kind} {{}}"
    if kind == "number":
        return "whole numbers {}" if step == 1 else f"{{}} in steps of {float(step):g}"
    seconds = step * _SECONDS[kind]
    unit = next((unit for unit, size in _UNITS.items() if seconds % size == 0), "second")
    amount = seconds / _UNITS[unit]
    return f"each {unit} {{}}" if amount == 1 else f"every {float(amount):g} {unit}s {{}}"
