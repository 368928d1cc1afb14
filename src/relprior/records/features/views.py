"""Views: the ways in which a value becomes a set of features."""

import math
import re
from collections.abc import Callable, Iterable

from relprior.records.features.kinds import Kind
from relprior.records.features.names import formal_names
from relprior.records.features.spelling import without_digraphs

_DIGITS = re.compile(r"\d+")
_ZERO_FRACTION = re.compile(r"(?<=\d)-0+\b")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_RATIOS = (1.02, 1.06, 1.2, 1.7, 5.0)


def trigrams(text: str) -> Iterable[str]:
    """Three letters in a row, which most typing mistakes leave in part."""
    padded = f" {text.replace('-', '').replace(' ', '  ')} "
    return [gram for i in range(len(padded) - 2) if (gram := padded[i : i + 3])[1] != " "]


def words(text: str) -> Iterable[str]:
    return text.replace("-", " ").split()


def codes(text: str) -> Iterable[str]:
    """Words with a digit, such as a model's number, less their punctuation."""
    return filter(_DIGITS.search, text.replace("-", "").split())


def numerals(text: str) -> Iterable[str]:
    """Runs of digits, so that `v7` meets `7.0`."""
    return [digits.lstrip("0") for digits in _DIGITS.findall(_ZERO_FRACTION.sub("", text))]


def whole(value: str) -> Iterable[str]:
    return [value] if value else []


def magnitudes(number: str) -> Iterable[str]:
    """The bins that a number falls in, on logarithmic scales from fine to coarse."""
    if not _NUMBER.fullmatch(number) or not 0 < abs(value := float(number)) < math.inf:
        return whole(number)
    return [
        f"{value > 0} {ratio} {shift} {math.floor(math.log(abs(value), ratio) + shift)}"
        for ratio in _RATIOS
        for shift in (0.25, 0.75)
    ]


def date_parts(date: str) -> Iterable[str]:
    """The year, month, day and any hour and minute; month and day also in either order.

    The century stands apart, so that a date of 71 has nothing that one of 1871 or 1971 lacks.
    """
    year, *rest = date.split("-")
    if not rest:
        return whole(date)
    parts = map("".join, zip("ymdHM", [year[-2:], *rest], strict=False))
    return [*parts, " ".join(sorted(rest[:2])), *([f"c{year[:2]}"] if len(year) == 4 else [])]


def nicknames(name: str) -> Iterable[str]:
    """Each word, the names that it is short for, and their initials.

    So Bob has all that Robert has, and Robert all that R. has, while Roberta shares only the R.
    """
    forms = [form for word in words(name) for form in (word, *formal_names().get(word, ()))]
    return sorted({*map(without_digraphs, forms), *(form[0] for form in forms)})


VIEWS: dict[str, Callable[[str], Iterable[str]]] = {
    view.__name__: view
    for view in (trigrams, words, codes, numerals, whole, magnitudes, date_parts, nicknames)
}

VIEWS_OF: dict[Kind, tuple[str, ...]] = {
    "text": ("words", "trigrams", "codes", "numerals"),
    "name": ("words", "trigrams", "nicknames"),
    "code": ("words", "trigrams", "numerals"),
    "number": ("whole", "magnitudes"),
    "date": ("whole", "date_parts"),
    "place": ("whole",),
}
"""The first view of each kind also measures how much a value says."""
