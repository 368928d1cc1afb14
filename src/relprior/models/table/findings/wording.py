"""Conditions and measures in a table's own words. Most are written as in Python."""

import datetime
import keyword
from dataclasses import replace

import numpy as np

from relprior.models.table.conditions import MIRRORED, Condition
from relprior.models.table.measures import (
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
    Values,
)
from relprior.tables.encoder import Encoder

_HOW_MANY = {
    "==": "exactly",
    "!=": "not exactly",
    "<": "under",
    "<=": "at most",
    ">": "over",
    ">=": "at least",
}


def phrased(condition: Condition, V: Values) -> Condition:
    """Return a condition or its opposite, as a person would put it: late, rather than not late."""
    measure = condition.measure
    if (
        isinstance(measure, Linear)
        and not measure.absolute
        and condition.operator not in ("==", "!=")
    ):
        if len(measure.plus) == len(measure.minus) == 1 and measure.base is None:
            backwards = condition.operator in ("<", ">=") and condition.threshold == 0
            if backwards or condition.threshold < 0:
                swapped = Linear(measure.minus, measure.plus)
                condition = Condition(
                    swapped, MIRRORED[condition.operator], abs(condition.threshold)
                )
        elif measure.minus and condition.threshold == 0:
            return condition if condition.operator in ("<", ">") else condition.opposite
        return condition if condition.operator in (">", ">=") else condition.opposite
    return min(condition, condition.opposite, key=lambda each: np.count_nonzero(each(V)))


def spell_condition(encoder: Encoder, condition: Condition) -> str:
    """Return text such as `delivered > promised` or `abs(paid - quoted) <= 0.05 * abs(quoted)`."""
    measure, sign, threshold = condition.measure, condition.operator, condition.threshold
    match measure:
        case Linear(plus=(column,), minus=()):
            return f"{spell_measure(encoder, measure)} {sign} {_value(encoder, column, threshold)}"
        case Linear(base=int(base)):
            difference = spell_measure(encoder, replace(measure, base=None))
            return f"{difference} {sign} {_number(threshold)} * abs({_name(encoder, base)})"
        case Linear(plus, minus, absolute=False) if minus and threshold == 0:
            return f"{_joined(encoder, plus, ' + ')} {sign} {_joined(encoder, minus, ' + ')}"
        case Blank():
            return ("" if (sign == "==") == bool(threshold) else "not ") + spell_measure(
                encoder, measure
            )
        case Occurrences(columns, value):
            among, held = _joined(encoder, columns), _value(encoder, columns[0], value)
            if threshold == 0 and sign in ("==", "<=", "!=", ">"):
                return f"{'none' if sign in ('==', '<=') else 'one or more'} of {among} is {held}"
            verb = "is" if threshold == 1 else "are"
            return f"{_HOW_MANY[sign]} {_number(threshold)} of {among} {verb} {held}"
        case EqualPairs(columns) if threshold == 0 and sign in ("==", "<=", "!=", ">"):
            which = "no" if sign in ("==", "<=") else "some"
            return f"{which} two of {_joined(encoder, columns)} are equal"
        case Spread(columns) if threshold == 0 and sign in ("<=", ">"):
            return f"{_joined(encoder, columns)} are {'' if sign == '<=' else 'not '}all equal"
    return f"{spell_measure(encoder, measure)} {sign} {_number(threshold)}"


def spell_measure(encoder: Encoder, measure: Measure) -> str:
    """Return text such as `delivered - promised` or `equal pairs among a, b, c`."""
    among = _joined(encoder, measure.columns)
    match measure:
        case Linear(plus, minus, absolute, base):
            text = " - ".join([_joined(encoder, plus, " + "), *(_name(encoder, i) for i in minus)])
            text = f"abs({text})" if absolute else text if base is None else f"({text})"
            return text if base is None else f"{text} / abs({_name(encoder, base)})"
        case EqualPairs():
            return f"equal pairs among {among}"
        case Occurrences(columns, value):
            return f"count of {_value(encoder, columns[0], value)} among {among}"
        case Spread():
            return f"spread of {among}"
        case Calendar(part=part):
            return f"{part}({among})"
    return f"blank({among})"


def _name(encoder: Encoder, column: int) -> str:
    name = encoder.columns[column].name
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"


def _joined(encoder: Encoder, columns: tuple[int, ...], between: str = ", ") -> str:
    return between.join(_name(encoder, i) for i in columns)


def _value(encoder: Encoder, column: int, number: float) -> str:
    value = encoder.value(column, number)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return repr(str(value))
    return _number(value) if isinstance(value, float) else repr(value)


def _number(number: float) -> str:
    return f"{number:.15g}"
