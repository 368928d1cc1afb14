"""Checks on single arguments, worded alike wherever a value enters the library."""

import math
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral, Real

from relprior.errors import InputError


def whole_number(name: str, value: object, *, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {span}, but it is {value!r}.")


def real_number(
    name: str, value: object, *, positive: bool = False, most: float = math.inf
) -> float:
    """Return `value` as a float, if it is finite, not negative and no more than `most`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = math.inf
        with suppress(OverflowError):
            number = float(value)
        if math.isfinite(number) and 0 <= number <= most and (number > 0 or not positive):
            return number
    span = "above 0" if positive else "of at least 0"
    if most < math.inf:
        span += f" and at most {most:g}"
    raise InputError(f"{name} must be a finite number {span}, but it is {value!r}.")


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    listed = ", ".join(repr(choice) for choice in choices)
    raise InputError(f"{name} must be one of {listed}, but it is {value!r:.80}.")
