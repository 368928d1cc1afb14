"""Groups of units, conditions and measures as JSON data, and back again with every field checked.

Nonsense raises what `reported_as_damage` catches.
"""

import math
from dataclasses import fields, is_dataclass
from itertools import pairwise
from typing import Any

from relprior.checks import one_of, whole_number
from relprior.models.table.conditions import OPERATORS, Condition
from relprior.models.table.measures import (
    Blank,
    Calendar,
    EqualPairs,
    Linear,
    Measure,
    Occurrences,
    Spread,
)
from relprior.models.table.units import Answer, Flags, Group, Ramps

MOST_PAIRED = 100
"""Columns in one count of equal pairs, whose cost grows with their square."""
LARGEST_KNOT = 1e300


def describe(part: Any) -> Any:
    """Return a group, a condition or a measure as its fields, with its class under "type"."""
    if is_dataclass(part):
        described = {field.name: describe(getattr(part, field.name)) for field in fields(part)}
        return {"type": type(part).__name__} | described
    if isinstance(part, tuple):
        return [describe(item) for item in part]
    return part.item() if hasattr(part, "item") else part


def read_group(data: dict[str, Any], needed: set[int]) -> Group:
    """Return a group of units that reads none but the `needed` columns."""
    match data["type"]:
        case "Answer":
            return Answer(read_condition(data["condition"], needed))
        case "Flags":
            return Flags(read_measure(data["measure"], needed), _rising(data["values"], least=1))
        case "Ramps":
            knots = _rising(data["knots"], least=2)
            if max(-knots[0], knots[-1]) > LARGEST_KNOT:
                raise ValueError(f"a knot is beyond ±{LARGEST_KNOT:g}")
            return Ramps(read_measure(data["measure"], needed), knots, finite(data["fill"]))
    raise ValueError(f"it has units of the type {data['type']!r}")


def read_condition(data: dict[str, Any], needed: set[int]) -> Condition:
    """Return a condition that reads none but the `needed` columns."""
    one_of("an operator", data["operator"], OPERATORS)
    measure = read_measure(data["measure"], needed)
    return Condition(measure, data["operator"], finite(data["threshold"]))


def read_measure(data: dict[str, Any], needed: set[int]) -> Measure:
    """Return a measure that reads none but the `needed` columns."""

    def columns(listed: list[int], least: int = 1, most: int = len(needed)) -> tuple[int, ...]:
        found = tuple(whole_number("a column", i, least=0) for i in listed)
        if not (least <= len(found) == len(needed.intersection(found)) <= most):
            raise ValueError("a measure does not fit its columns")
        return found

    match data["type"]:
        case "Linear":
            plus, minus = columns(data["plus"]), columns(data["minus"], least=0)
            base = None if data["base"] is None else columns([data["base"]])[0]
            return Linear(plus, minus, truth(data["absolute"]), base)
        case "EqualPairs":
            return EqualPairs(columns(data["columns"], least=2, most=MOST_PAIRED))
        case "Occurrences":
            return Occurrences(columns(data["columns"]), finite(data["value"]))
        case "Spread":
            return Spread(columns(data["columns"]))
        case "Calendar":
            one_of("a part of a date", data["part"], ("weekday", "hour"))
            return Calendar((columns(data["columns"], most=1)[0],), data["part"])
        case "Blank":
            return Blank((columns(data["columns"], most=1)[0],))
    raise ValueError(f"it has a measure of the type {data['type']!r}")


def finite(number: Any) -> float:
    """Return `number` as a float, if it is a finite one."""
    if type(number) not in (int, float) or not math.isfinite(number):
        raise ValueError(f"it has {number!r} in place of a finite number")
    return float(number)


def truth(flag: Any) -> bool:
    """Return `flag`, if it is a boolean."""
    if not isinstance(flag, bool):
        raise TypeError(f"it has {flag!r} in place of true or false")
    return flag


def _rising(listed: list[float], least: int) -> tuple[float, ...]:
    numbers = tuple(map(finite, listed))
    if len(numbers) < least or any(a >= b for a, b in pairwise(numbers)):
        raise ValueError("the knots or values of some units are too few, or out of order")
    return numbers
