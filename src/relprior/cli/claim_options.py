"""The options that state a guarantee: a rule, its class, and the ranges of columns."""

import csv
import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from relprior.errors import InputError

When = Annotated[
    str | None,
    typer.Option(metavar="RULE", help='A rule about a row, such as "paid != quoted".'),
]
Then = Annotated[
    str | None, typer.Option(metavar="CLASS", help="The class of every row that meets the rule.")
]
Exactly = Annotated[bool, typer.Option("--exactly", help="And no other row gets that class.")]
Ranges = Annotated[
    list[str] | None,
    typer.Option(
        "--range",
        metavar="COLUMN=LOW:HIGH",
        help="A column's values, if not those of the training rows: LOW:HIGH, LOW:HIGH:STEP, or a "
        "list A,B,C in which an empty item is a blank. Repeat it for more columns.",
    ),
]

# A name may hold "=", as a one-hot column's does, and so may a category, such as "<=50K".
_FORMS = (r"`(.+?)`\s*=([^\r\n]+)", r'([^,"]+)=([^=,"]+:[^=,"]+)', r"(.+?)=([^\r\n]+)")
_DATE = r"\s*\d{4}-\d\d?-\d\d?"


def domain_of(ranges: Iterable[str]) -> dict[str, Any]:
    """Return the `domain` that some values of --range stand for."""
    domain: dict[str, Any] = {}
    for text in ranges:
        matches = (re.fullmatch(form, text.strip()) for form in _FORMS)
        if not (match := next(filter(None, matches), None)):
            raise InputError(
                f"--range is {text!r}. Give COLUMN=LOW:HIGH, as in paid=0:500, or a list, as in "
                "carrier=air,sea."
            )
        name, values = (part.strip() for part in match.groups())
        if name in domain:
            raise InputError(f"--range gives {name!r} twice. Keep one.")
        is_range = ":" in values and not {",", '"'} & set(values)
        domain[name] = _range(values) if is_range else _items(values)
    return domain


def _items(text: str) -> list[str | None]:
    return [item.strip() or None for item in next(csv.reader([text], skipinitialspace=True))]


def _range(text: str) -> tuple[str, ...]:
    """Split at the colon between the ends, which may be times with colons of their own."""
    parts = text.split(":")
    if re.match(_DATE, text) and re.search(r"\d[T ]\d", text):
        parts = re.split(f":(?={_DATE})", text)
    elif len(parts) in (4, 6):
        parts = [":".join(parts[: len(parts) // 2]), ":".join(parts[len(parts) // 2 :])]
    if len(parts) not in (2, 3):
        raise InputError(
            f"--range holds {text!r}, which is not LOW:HIGH or LOW:HIGH:STEP. "
            "Write the two ends alike, as in 09:00:17:30."
        )
    return tuple(part.strip() for part in parts)
