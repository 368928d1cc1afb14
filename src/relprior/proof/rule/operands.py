"""What a rule adds and compares, and which kinds of them go together."""

import datetime
import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import polars as pl

from relprior.proof.rule.tokens import ISO_DATE, Fault, Token
from relprior.proof.rule.tree import Rule, Sum
from relprior.tables import dates
from relprior.tables.table import quoted

# "minutes" lie between two times, and go with numbers and times alike.
Kind = Literal["number", "date", "time", "minutes", "category", "quoted", "truth"]

# Far beyond any table's values, and far within what a float holds.
MAX_DIGITS = 100

_NOUNS: dict[Kind, str] = {
    "number": "a number",
    "date": "a date",
    "time": "a time",
    "minutes": "a number of minutes",
    "category": "a column of categories or text",
    "quoted": "a quoted value",
    "truth": "a condition",
}
_ADDED: dict[tuple[Kind, Kind], Kind] = {
    ("number", "number"): "number",
    ("date", "number"): "date",
    ("time", "number"): "time",
    ("time", "minutes"): "time",
    ("minutes", "number"): "minutes",
    ("minutes", "minutes"): "minutes",
}
_RESULTS: dict[str, dict[tuple[Kind, Kind], Kind]] = {
    "+": _ADDED | {(b, a): kind for (a, b), kind in _ADDED.items()} | {("time", "time"): "time"},
    "-": _ADDED
    | {("number", "minutes"): "minutes", ("date", "date"): "number", ("time", "time"): "minutes"},
}
_WRITTEN = {"date": "a date as 2024-03-01", "time": "a time as 09:30"}
_ZERO = Sum(())
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


@dataclass(frozen=True)
class Operand:
    """The characters of a rule from `start` to `end`, and what they stand for."""

    kind: Kind
    start: int
    end: int
    sum: Sum = _ZERO
    # How a lone constant is written, since it may turn out to be a category's value.
    spelling: str | None = None
    # What it says as a condition, if it can be one.
    truth: Rule | None = None

    @property
    def noun(self) -> str:
        return _NOUNS[self.kind]

    def fault(self, message: str) -> Fault:
        return Fault(self.start, self.end, message)


def constant(token: Token) -> Operand:
    """Return what a number, a date, a time or a quoted value stands for."""
    written = Operand("quoted", token.start, token.end, spelling=token.text)
    if token.kind == "number":
        exponent = token.text.lower().partition("e")[2] or "0"
        if len(token.text) > MAX_DIGITS or abs(int(exponent)) > MAX_DIGITS:
            raise _too_many_digits(written)
        return replace(written, kind="number", sum=Sum((), Fraction(token.text)))
    return written if token.kind == "quoted" else quantity(written)


def quantity(operand: Operand) -> Operand:
    """Return the operand as a number, date or time. A quoted value must spell a date or time."""
    if operand.kind == "truth":
        raise operand.fault(
            "The rule treats a condition as a value. Join conditions with and, or and not."
        )
    if operand.kind == "category":
        raise operand.fault(
            "The rule computes with a column of categories or text, or puts it in order. "
            "Compare it with ==, != or in [...]."
        )
    if operand.kind != "quoted":
        return operand
    text = str(operand.spelling).strip()
    if re.fullmatch(ISO_DATE, text):
        return replace(operand, kind="date", sum=Sum((), _days(operand, text)))
    if not math.isnan(minutes := dates.minutes(pl.Series([text]))[0]):
        exact = Fraction(round(minutes * dates.MINUTE), dates.MINUTE)
        return replace(operand, kind="time", sum=Sum((), exact))
    raise operand.fault(
        f"The rule needs a number, a date or a time where it has {quoted(text)}. Write a number "
        f"without quotes, {', '.join(_WRITTEN.values())} and a column's name bare or in backticks."
    )


def added(left: Operand, sign: str, right: Operand) -> Operand:
    """Return `left + right` or `left - right`."""
    left, right = quantity(left), quantity(right)
    if not (kind := _RESULTS[sign].get((left.kind, right.kind))):
        verb = f"adds {right.noun} to" if sign == "+" else f"subtracts {right.noun} from"
        raise Fault(
            left.start,
            right.end,
            f"The rule {verb} {left.noun}. Shift a date by a number of days or a time by "
            "minutes, or subtract one date from another for the days between them.",
        )
    total = _plus(left.sum, _times(right.sum, Fraction(f"{sign}1")))
    return Operand(kind, left.start, right.end, total)


def multiplied(left: Operand, right: Operand) -> Operand:
    """Return `left * right`, where one is a constant."""
    left, right = _scalable(left), _scalable(right)
    whole = Operand(left.kind, left.start, right.end)
    for factor, other in ((left, right), (right, left)):
        if factor.kind == "number" and not factor.sum.terms:
            total = _times(other.sum, factor.sum.constant)
            numbers = (total.constant, *(f for _, f in total.terms))
            if any(max(abs(n.numerator), n.denominator) > 100**MAX_DIGITS for n in numbers):
                raise _too_many_digits(whole)
            return replace(whole, kind=other.kind, sum=total)
    raise whole.fault(
        "The rule multiplies two columns, or a column and a time. "
        "Make one side a plain number, as in 1.2 * price."
    )


def negated(operand: Operand) -> Operand:
    """Return `-operand`."""
    operand = _scalable(operand)
    spelling = f"-{operand.spelling}" if operand.spelling and operand.sum.constant > 0 else None
    total = _times(operand.sum, Fraction(-1))
    return Operand(operand.kind, operand.start, operand.end, total, spelling)


def absolute(operand: Operand) -> Operand:
    """Return `abs(operand)`."""
    operand = _scalable(operand)
    inner = _gathered(operand.sum)
    total = Sum(((inner, Fraction(1)),)) if inner.terms else Sum((), abs(inner.constant))
    return Operand(operand.kind, operand.start, operand.end, total)


def difference(left: Operand, right: Operand) -> Sum:
    """Return `left - right` for two quantities that can be compared."""
    left, right = quantity(left), quantity(right)
    kinds = {left.kind, right.kind}
    if len(kinds) > 1 and ("date" in kinds or "minutes" not in kinds):
        kind = "date" if "date" in kinds else "time"
        raise Fault(
            left.start,
            right.end,
            f"The rule compares {left.noun} with {right.noun}. Write {_WRITTEN[kind]}, "
            f"or subtract one {kind} from another to get a number.",
        )
    return _gathered(_plus(left.sum, _times(right.sum, Fraction(-1))))


def _scalable(operand: Operand) -> Operand:
    operand = quantity(operand)
    if operand.kind == "date":
        raise operand.fault(
            "The rule multiplies or negates a date, or takes its abs. "
            "Subtract another date from it first, to get days."
        )
    return operand


def _plus(a: Sum, b: Sum) -> Sum:
    return Sum(a.terms + b.terms, a.constant + b.constant)


def _times(total: Sum, factor: Fraction) -> Sum:
    return Sum(tuple((term, factor * f) for term, f in total.terms), factor * total.constant)


def _gathered(total: Sum) -> Sum:
    """Name each term once. One that cancels stays, as its blank still makes a comparison false."""
    factors: dict[int | Sum, Fraction] = {}
    for term, factor in total.terms:
        factors[term] = factors.get(term, 0) + factor
    return Sum(tuple(factors.items()), total.constant)


def _days(operand: Operand, text: str) -> Fraction:
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise operand.fault(
            f"The rule's {quoted(text)} is not in the calendar. Write the year, month and day, "
            "as in 2024-03-31 or 2024-03-31T09:30."
        ) from None
    since = moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - _EPOCH
    return Fraction(since // datetime.timedelta(microseconds=1), dates.DAY)


def _too_many_digits(operand: Operand) -> Fault:
    return operand.fault(
        f"A number in the rule would take over {MAX_DIGITS} digits to write out. Use a shorter one."
    )
