"""What kind of values a field holds."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from relprior.records.features.columns import Column
from relprior.records.features.kinds import Kind
from relprior.records.features.text import plain
from relprior.records.version1.dates import serial_date, spelled_date
from relprior.tables import numbers

GAPS = ("na", "null", "none", "nan", "unknown")
"""Words that stand for no value, unless they are somebody's name."""

_SAMPLE = 500
_MOST = 0.8
_CODE_NAME = re.compile(r"phone|mobile|zip|postal|code|(?<![a-z])(fax|tel|plz|isbn|sku|ssn|id)\b")
_CODE = re.compile(r"(?:(?:[^ ]*\d[^ ]*|[^ ]{1,3})(?: |$))+")


def infer_kind(columns: Sequence[Column]) -> Kind:
    """Return the kind that fits the field in both tables."""
    samples = [sample for column in columns if len(sample := _sample(column.cells))]
    if not samples:
        return "text"
    named_code = any(_CODE_NAME.search(column.name.casefold()) for column in columns)
    spelled = [_share(sample, _is_date) >= _MOST for sample in samples]
    serial = [_share(sample, serial_date) >= _MOST for sample in samples]
    if any(spelled) and all(map(max, spelled, serial)) and not named_code:
        return "date"
    if _are_quantities(samples) and not named_code:
        return "number"
    return "code" if all(_share(sample, _is_code) >= _MOST for sample in samples) else "text"


def _sample(cells: pl.Series) -> pl.Series:
    """Return some filled cells, the same ones in any order of the rows and any letter case."""
    filled = cells.filter(cells.str.contains(r"[\p{L}\p{N}]")).str.to_lowercase()
    filled = filled.filter(~filled.is_in([*GAPS, "n/a", "#n/a"]))
    return filled.sort().gather_every(len(filled) // _SAMPLE + 1)


def _share(sample: pl.Series, test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in sample) / len(sample)


def _is_date(cell: str) -> bool:
    return bool(spelled_date(cell, "dmy") or spelled_date(cell, "mdy"))


def _is_code(cell: str) -> bool:
    text = plain(cell)
    return len(text) <= 40 and any(map(str.isdigit, text)) and bool(_CODE.fullmatch(text))


def _are_quantities(samples: Sequence[pl.Series]) -> bool:
    """Tell amounts from codes, which have leading zeros, or many digits and one length."""
    fixed = []
    for sample in samples:
        parsed = max(parsed_numbers(sample, mark).count() for mark in numbers.MARKS)
        if parsed < _MOST * len(sample) or sample.str.contains(r"^0\d|^\+?\d{13,}$").any():
            return False
        digits = sample.str.extract(r"^\+?(\d{5,})(\.0)?$").drop_nulls().str.len_chars()
        fixed.append(len(digits) >= _MOST * len(sample) and digits.n_unique() <= 2)
    return not all(fixed)


def parsed_numbers(cells: pl.Series, mark: numbers.Mark) -> pl.Series:
    """Return each cell's value, or null. Unlike in a table of numbers, "yes" is not 1."""
    return numbers.parse(cells.set(~cells.str.contains(r"\d"), ""), mark)
