"""Read what the user gives as a column's domain: a list of values, or a range."""

import datetime
import difflib
import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from relprior.errors import InputError
from relprior.proof.domain import terms
from relprior.proof.domain.span import ONE, WHOLE, Span
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES, Column
from relprior.tables.table import listed

MOST_LISTED = 10_000
FINEST = Fraction(1, 10**12)


def by_column(encoder: Encoder, given: Mapping[Any, Any]) -> dict[int, Any]:
    """Return the user's mapping with the columns' places as its keys."""
    if not isinstance(given, Mapping):
        raise InputError(
            "domain must map columns to their values, as in {'price': (0, 100)}, "
            f"but it is a {type(given).__name__}."
        )
    names, found = [column.name for column in encoder.columns], {}
    for name, entry in given.items():
        if str(name) in names:
            index = names.index(str(name))
        elif isinstance(name, Integral) and 0 <= int(name) < len(names):
            index = int(name)
        else:
            close = difflib.get_close_matches(str(name), names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Its columns are {listed(names)}."
            raise InputError(f"The domain names {name!r}, but the model has no such column. {hint}")
        if index in found:
            raise InputError(f"The domain gives {names[index]!r} twice. Keep one.")
        found[index] = entry
    return found


def given_span(encoder: Encoder, index: int, entry: Any, own: Span | None) -> tuple[Span, Encoder]:
    """Return a column's span, and the encoder with any new categories at its vocabulary's end.

    `own` is the span in training, if there was one. A range lies on its grid.
    """
    column = encoder.columns[index]
    if isinstance(entry, tuple):
        return _ranged(column, entry, own), encoder
    if isinstance(entry, str | bytes | Mapping) or not isinstance(entry, Collection):
        raise InputError(
            f"The domain of {column.name!r} is {entry!r}. Give a list of values, such as "
            f"[{entry!r}], or a tuple (low, high)."
        )
    if not 0 < len(entry) <= MOST_LISTED:
        raise InputError(
            f"The domain of {column.name!r} lists {len(entry):,} values. List 1 to "
            f"{MOST_LISTED:,}, or give a tuple (low, high)."
        )
    if column.kind in QUANTITIES:
        values = [terms.quantity(column, value) for value in entry if not terms.is_blank(value)]
        return _listing(values, blank=len(values) < len(entry)), encoder
    return coded_span(encoder, {terms.key(column, value) for value in entry})


def coded_span(encoder: Encoder, keys: set[str | None]) -> tuple[Span, Encoder]:
    """Return the span of some categories, where None is a blank, and an encoder that has them."""
    wanted = {key for key in keys if key is not None}
    if new := wanted.difference(encoder.vocabulary):
        encoder = replace(encoder, vocabulary=(*encoder.vocabulary, *sorted(new)))
    codes = (Fraction(code) for code, key in enumerate(encoder.vocabulary) if key in wanted)
    return Span.listing(codes, ONE, None in keys), encoder


def _listing(values: list[Fraction], blank: bool) -> Span:
    step = Fraction(1, math.lcm(*(value.denominator for value in values)))
    fits = step >= FINEST and all(abs(value) <= WHOLE * step for value in values)
    return Span.listing(values, step if fits else None, blank)


def _ranged(column: Column, entry: tuple[Any, ...], own: Span | None) -> Span:
    start = f"The domain of {column.name!r} is {entry!r}"
    if column.kind not in QUANTITIES:
        raise InputError(f"{start}, a range, but categories have no order. Give them as a list.")
    if len(entry) not in (2, 3):
        raise InputError(
            f"{start}, but a tuple is (low, high) or (low, high, step). Give values as a list."
        )
    low, high = (terms.quantity(column, end) for end in entry[:2])
    if low > high:
        raise InputError(f"{start}, which ends before it starts. Give the lower end first.")
    if len(entry) == 3:
        step = None if entry[2] is None else _step(column, entry[2], start)
    elif own is not None:
        step = own.step
    else:
        real = column.kind == "number" and any("." in str(end) for end in entry)
        step = None if real or low % 1 or high % 1 else ONE
    if step is None:
        return Span(low, high, None)
    if max(-low, high) * step.denominator > WHOLE:
        raise InputError(
            f"{start}, where floats cannot tell steps of {float(step):g} apart. "
            "Give a smaller range, or (low, high, None) for all real numbers."
        )
    if len(entry) == 3 and low % step:
        if (high - low) // step >= MOST_LISTED:
            raise InputError(f"{start}. So long a range must start at a multiple of its step.")
        return _listing([low + k * step for k in range((high - low) // step + 1)], blank=False)
    first, last = math.ceil(low / step) * step, math.floor(high / step) * step
    if first > last:
        raise InputError(
            f"{start}, which holds no value on the grid of its training values. "
            "Give a wider range, or (low, high, step)."
        )
    return Span(first, last, step)


def _step(column: Column, given: Any, start: str) -> Fraction:
    """Read a step: a number, which is days for a date and minutes for a time, or a duration."""
    if column.kind != "number" and (isinstance(given, datetime.timedelta) or ":" in str(given)):
        minutes = terms.quantity(replace(column, kind="time"), given)
        step = minutes / 1440 if column.kind == "date" else minutes
    else:
        step = terms.quantity(replace(column, kind="number"), given)
    if step <= 0:
        raise InputError(f"{start}, but its step must be above 0.")
    return step
