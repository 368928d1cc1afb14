"""Columns as a command line names them: by name, by pattern, or not at all."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from relprior.errors import InputError
from relprior.tables.table import Table, folded, listed

_ID = re.compile(r"(.*[ _.-])?(id|uuid)|id[ _.-].*|key|index|idx|row|no\.?|nr\.?|#")


def is_id(name: str) -> bool:
    """Say whether a column's name is that of an identifier."""
    return bool(_ID.fullmatch(folded(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", name))))


def select(table: Table, patterns: str, among: Sequence[int]) -> list[int]:
    """Return the columns in a list of names and patterns, such as `size,a_*`."""
    chosen = []
    for pattern in [patterns] if table.matches(patterns) else patterns.split(","):
        if table.matches(pattern) or not set(pattern) & set("*?["):
            chosen.append(table.find(pattern))
        elif found := [i for i in among if fnmatchcase(_spaced(table.names[i]), _spaced(pattern))]:
            chosen += found
        else:
            raise InputError(
                f"No column of {table.origin.source} matches {pattern!r}. "
                f"Choose among {listed(table.names[i] for i in among)}."
            )
    return chosen


def pattern_for(table: Table, side: list[int]) -> str:
    """Return a short value of --left or --right that selects just `side`."""
    names = [table.names[i] for i in side]
    start, end = _shared_start(names), _shared_start([name[::-1] for name in names])[::-1]
    for pattern in (f"{start}*", f"*{end}"):
        if sum(fnmatchcase(_spaced(name), _spaced(pattern)) for name in table.names) == len(side):
            return pattern
    return ",".join(names)


def _shared_start(names: list[str]) -> str:
    agreeing = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in agreeing)


def _spaced(name: str) -> str:
    return folded(name).replace("_", " ")
