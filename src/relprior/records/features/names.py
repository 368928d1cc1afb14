"""People's names: which columns hold them, and what a nickname may stand for."""

import re
from collections.abc import Sequence
from functools import cache

import polars as pl
from nicknames import NickNamer

from relprior.records.features.columns import mostly
from relprior.records.features.spelling import plain_cells
from relprior.tables.table import squeezed

_GIVEN = re.compile(
    r"(first|given|fore|middle|nick|christian|full)_?name|^(first|given|middle|fname)(\+|$)"
    r"|vorname|pr[eé]nom|voornaam|f[oö]rnamn|fornavn"
)
_FAMILY = re.compile(r"last|surname|family|lname|nachname|apellido")
_KNOWN = 0.4
"""The share of cells with a known given name. Firms and streets named for people stay below it."""


def are_names(names: Sequence[str], samples: Sequence[pl.Series]) -> bool:
    """Say whether a field holds given names or full names, by its columns' names or its cells."""
    text = plain_cells(pl.concat(samples))
    if not mostly(text.str.contains(r"^[^\d ]+( [^\d ]+){0,3}$")):
        return False
    names = [squeezed(name) for name in names]
    if any(map(_GIVEN.search, names)):
        return True
    if all(map(_FAMILY.search, names)):
        return False
    known = {*formal_names(), *(name for each in formal_names().values() for name in each)}
    cells = [re.findall(r"\w{3,}", cell) for cell in text.to_list()]
    return sum(not known.isdisjoint(words) for words in cells) >= _KNOWN * len(cells)


@cache
def formal_names() -> dict[str, list[str]]:
    """Return the names that each English nickname is short for."""
    lookup = NickNamer().canonical_lookup
    # The list also has Robert for Bill. Only a diminutive, as Johnny is, outgrows its name.
    return {
        nickname: sorted(
            name for name in names if len(name) >= len(nickname) or nickname.endswith(("y", "ie"))
        )
        for nickname, names in lookup.items()
    }
