"""The text of a rule as tokens, and the error that points at a spot in it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from relprior.errors import InputError

CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?"
ISO_DATE = rf"\d{{4}}-\d\d-\d\d(?:[T ]{CLOCK}(?:Z|[-+]\d\d:\d\d)?)?"

_TOKEN = re.compile(
    rf"""
    (?P<space>\s+)
    |(?P<date>(?-x:{ISO_DATE})(?![\w.]))
    |(?P<time>{CLOCK})
    |(?P<number>(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<sign>(?:and|or|not|in|True|False)\b|[=!]=(?!=)|<(?![<>])=?|>=?|\*(?!\*)|[-+()\[\],])
    |(?P<name>[^\W\d]\w*)
    |(?P<backticks>`(?:[^`]|``)*`)
    |(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<stray>\*\*|[=!]==|<>|=[<>]|&&|\|\||.)
    """,
    re.VERBOSE | re.DOTALL,
)

_FIXES = {
    "= ===": "Write == to compare.",
    "<> !== ≠": "Write != for values that differ.",
    "=< ≤": "Write <= instead.",
    "=> ≥": "Write >= instead.",
    "& &&": "Write the word and.",
    "| ||": "Write the word or.",
    "! ~": "Write the word not.",
    "/": "Multiply instead: a / 2 is 0.5 * a.",
    "%": "Write a share as a factor: 5% of a is 0.05 * a.",
    ".": "It has no attributes or methods. Put a column's name in backticks if it holds a dot.",
    "{ }": "Write a list in square brackets.",
    "“ ” ‘ ’ „": "Use straight quotes.",
}
_ANY_FIX = "Remove it, or use backticks for a column's name and quotes for a value."

# An error shows this many characters on either side of its spot.
_CONTEXT = 45


class Fault(Exception):
    """What is wrong with a rule, and the characters from `start` to `end` that are to blame."""

    def __init__(self, start: int, end: int, message: str) -> None:
        super().__init__(message)
        self.start, self.end = start, end

    def shown_in(self, text: str) -> InputError:
        """Return the error for the user, with carets under the spot."""
        end = min(self.end, self.start + _CONTEXT)
        first, last = max(self.start - _CONTEXT, 0), end + _CONTEXT
        before = "..." * (first > 0) + _printable(text[first : self.start])
        spot = _printable(text[self.start : end])
        after = _printable(text[end:last]) + "..." * (last < len(text))
        carets = " " * _width(before) + "^" * max(_width(spot), 1)
        return InputError(f"{self}\n  {before}{spot}{after}\n  {carets}")


@dataclass(frozen=True)
class Token:
    """`kind` is name, backticks, quoted, number, date, time or end, or else the sign itself."""

    kind: str
    # Without the quotes or backticks.
    text: str
    start: int
    end: int

    def fault(self, message: str) -> Fault:
        return Fault(self.start, self.end, message)


def tokens(text: str) -> Iterator[Token]:
    """Yield the tokens of a rule, and then its end. Faults come in the order of the text."""
    for match in _TOKEN.finditer(text):
        kind, written = str(match.lastgroup), match[0]
        if kind == "stray":
            raise Fault(*match.span(), _stray(written))
        if kind == "backticks":
            written = written[1:-1].replace("``", "`")
        elif kind == "quoted":
            written = re.sub(r"""\\([\\'"])""", r"\1", written[1:-1])
        if kind != "space":
            yield Token(written if kind == "sign" else kind, written, *match.span())
    yield Token("end", "", len(text), len(text))


def _stray(sign: str) -> str:
    if sign in "`'\"":
        return f"This {sign} in the rule is never closed. Add another where the text ends."
    fix = next((fix for signs, fix in _FIXES.items() if sign in signs.split()), _ANY_FIX)
    return f"A rule cannot hold {sign!r}. {fix}"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def _width(text: str) -> int:
    """Return how many cells of a terminal the text fills."""
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)
