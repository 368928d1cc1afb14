"""The plain spelling of whole columns, in which Jörg, Joerg and Jorg are one."""

import re

import polars as pl

from relprior.records.features.columns import mapped
from relprior.records.features.text import LONGEST, NOT_GIVEN, folded, plain

_SPELLED_OUT = {"ä": "ae", "ö": "oe", "ø": "oe", "ü": "ue", "å": "aa"}
_TO_SPELLED_OUT = str.maketrans(_SPELLED_OUT)
_DIGRAPH = re.compile("|".join(sorted(set(_SPELLED_OUT.values()))))
_WORD = re.compile(r"[^ -]+")
# Anything but printable ASCII, or the start of an entity of HTML.
_NEEDS_CARE = r"[^ -~]|&[#\w]"


def plain_cells(cells: pl.Series) -> pl.Series:
    """Return `plain` of each cell."""
    text = cells.str.head(LONGEST).str.to_lowercase()
    text = text.set(text.str.contains(f"^(?:{NOT_GIVEN.pattern})$"), "")
    text = text.str.replace_all("[^a-z0-9 -]", "-").str.replace_all("-+ [ -]*| [ -]+", " ")
    text = text.str.strip_chars(" -")
    rest = cells.str.contains(_NEEDS_CARE).arg_true()
    return text.scatter(rest, mapped(cells.gather(rest), plain)) if len(rest) else text


def squeezed_cells(cells: pl.Series) -> pl.Series:
    """Return the plain letters and digits of each cell."""
    return plain_cells(cells).str.replace_many([" ", "-"], [""])


def texts(cells: pl.Series) -> pl.Series:
    """Return the plain cells, with Joerg as Jorg if one of them has Jörg. Joel stays Joel."""
    text = plain_cells(cells)
    rows = text.str.contains(_DIGRAPH.pattern).arg_true()
    if not len(rows) or not (short := _short_spellings(cells)):
        return text

    def shortened(cell: str) -> str:
        return _WORD.sub(lambda word: short.get(word[0], word[0]), cell)

    return text.scatter(rows, mapped(text.gather(rows), shortened))


def without_digraphs(word: str) -> str:
    """Return Jorg for Joerg, and alas Jol for Joel."""
    return _DIGRAPH.sub(lambda letters: letters[0][0], word)


def _short_spellings(cells: pl.Series) -> dict[str, str]:
    """Return {"joerg": "jorg"} for each word such as Jörg."""
    accented = cells.filter(cells.str.contains(r"[^\x00-\x7f]|&[#\w]")).unique()
    words = {word for cell in accented.to_list() for word in folded(cell).split()}
    short: dict[str, str] = {}
    for word in sorted(word for word in words if not _SPELLED_OUT.keys().isdisjoint(word)):
        forms = (_WORD.findall(plain(form)) for form in (word.translate(_TO_SPELLED_OUT), word))
        short |= {long: bare for long, bare in zip(*forms, strict=False) if long != bare}
    return short
