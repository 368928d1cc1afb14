"""Selecting a table's columns by names and patterns, and finding those that a model reads."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from relprior.errors import InputError
from relprior.tables.numbers import holds_numbers
from relprior.tables.table import Table, data_columns, folded, listed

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


def besides(table: Table, target: int | None) -> list[int]:
    """Return the columns of data other than the target and any copy of it."""
    targets = [] if target is None else table.matches(table.names[target])
    return [i for i in data_columns(table) if i not in targets]


def inputs_by_name(table: Table, names: Sequence[str]) -> list[int]:
    """Return the columns that a model was trained on, in the model's order."""
    if len(missing := [name for name in names if not table.matches(name)]) > 1:
        raise InputError(
            f"{table.origin.source} lacks the columns {listed(missing)}, which the model "
            f"reads. It has {listed(table.names)}. Add or rename them, or use --columns."
        )
    inputs = [table.find(name) for name in names]
    if shared := [name for name, i in zip(names, inputs, strict=True) if inputs.count(i) > 1]:
        raise InputError(
            f"The model reads {listed(shared)}, but {table.origin.source} has one column for "
            "them all. Add the missing one, and spell each name exactly."
        )
    return inputs


def inputs_in_order(table: Table, count: int, patterns: str | None) -> list[int]:
    """Return a model's `count` inputs: those in `patterns`, or else all numbers but ids."""
    inputs = data_columns(table)
    if patterns:
        inputs = select(table, patterns, inputs)
    else:
        inputs = [
            i for i in inputs if holds_numbers(table.columns[i]) and not is_id(table.names[i])
        ]
    if len(inputs) != count:
        which = "--columns names" if patterns else "it has no names for them, and the table has"
        raise InputError(
            f"The model reads {count} columns, but {which} {len(inputs)}: "
            f"{listed(table.names[i] for i in inputs)}. "
            f"List just those {count} with --columns, in the order of training."
        )
    return inputs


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
