"""Which column of a table is compared with which."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from relprior.errors import InputError, PairingError
from relprior.tables.frames import Frame, as_table
from relprior.tables.numbers import holds_numbers
from relprior.tables.selection import besides, is_id, pattern_for, select
from relprior.tables.table import Table, folded, listed, quoted

Sides = tuple[list[int], list[int]]

# Words that mark the two sides, the left one first.
_SIDES = {
    *(("a", "b"), ("l", "r"), ("u", "v"), ("left", "right"), ("first", "second")),
    *(("before", "after"), ("old", "new"), ("pre", "post"), ("expected", "actual")),
}
# One pairing beats another if its share of agreeing cells is this much higher.
_CLEAR_LEAD = 0.2


def compared_columns(
    frame: Frame, target: str | None = None, *, left: str | None = None, right: str | None = None
) -> tuple[list[Any], list[Any]]:
    """Return the columns that `relprior fit` compares: the left ones, and the partner of each.

    `RelationalClassifier().fit(frame[lefts + rights], frame[target])` then compares those pairs.

    Parameters
    ----------
    frame
        A pandas or Polars frame. Names that differ in one word are paired, such as `a_size` and
        `b_size`, or else the first half with the second. Any doubt raises an `InputError`.
    target
        The column of classes, if the frame has it.
    left, right
        The two sides, as for --left and --right: names or patterns such as "a_*", with commas.
    """
    for name, value in {"left": left, "right": right}.items():
        if not isinstance(value, str | None):
            raise InputError(f"{name} must be text, such as 'size,a_*', but it is {value!r}.")
    table = as_table(frame, "the frame")
    labels = list(frame.names if isinstance(frame, Table) else frame.columns)
    index = len(table.names) - len(labels)  # A named pandas index comes first, and is no column.
    table = replace(table, names=table.names[index:], columns=table.columns[index:])
    if not len(table):
        raise InputError("The frame has no rows, so its columns cannot be paired. Give it some.")
    column = None if target is None else table.find(str(target))
    lefts, rights = pair_columns(table, column, left, right)
    _require_comparable(table, lefts + rights)
    return [labels[i] for i in lefts], [labels[i] for i in rights]


def pair_columns(table: Table, target: int | None, left: str | None, right: str | None) -> Sides:
    """Return the positions of the left columns and of their partners."""
    others = besides(table, target)
    if left is None and right is None:
        return _inferred(table, others)
    if left is None or right is None:
        raise InputError("--left and --right go together. Give both, or neither.")
    lefts, rights = select(table, left, others), select(table, right, others)
    both = lefts + rights
    if target is not None and target in both:
        raise InputError(
            f"{table.names[target]!r} is the target. Take it out of --left or --right."
        )
    if twice := sorted({table.names[i] for i in both if both.count(i) > 1}):
        raise InputError(f"--left and --right name {listed(twice)} twice. Name each column once.")
    if len(lefts) != len(rights):
        raise InputError(
            f"--left names {_counted(table, lefts)}, but --right names {_counted(table, rights)}. "
            "Give each column on the left one partner on the right."
        )
    # A list is paired as it was typed. Patterns follow the names, as a file may be in any order.
    if "," not in left + right:
        for first, second in _pairings_by_name(table, both):
            if set(first) == set(lefts) and set(second) == set(rights):
                return first, second
            if set(second) == set(lefts) and set(first) == set(rights):
                return second, first
    return lefts, rights


def _require_comparable(table: Table, columns: list[int]) -> None:
    # Prediction finds columns by name, so no other column may answer to one of these.
    if len({table.find(table.names[i]) for i in columns}) < len(columns):
        raise InputError(
            f"The compared columns of {table.origin.source} repeat a name. Give each its own."
        )
    if text := [i for i in columns if not holds_numbers(table.columns[i])]:
        raise PairingError(
            f"{table.place(0, text[0])} holds {quoted(str(table.columns[text[0]][0] or ''))}, and "
            "the column is text.",
            "Pairs are of numbers. Make it numbers, or leave it out by naming the other columns "
            "with --left and --right. To compare words, use --items.",
        )


def _inferred(table: Table, others: list[int]) -> Sides:
    """Pair by name if that accounts for every column of numbers, or else by halves."""
    ids = [i for i in others if is_id(table.names[i])]
    numeric = [i for i in others if holds_numbers(table.columns[i])]
    halves = others[: len(others) // 2], others[len(others) // 2 :]
    ways = _pairings_by_name(table, [i for i in others if i not in ids])
    rivals = [sides for sides in ways if len(sides[0]) == len(ways[0][0])]
    marked = [sides for sides in rivals if _marks(table, sides) in _SIDES]
    choices = marked or [sides for sides in rivals if set(sides[0]) in map(set, halves)] or rivals
    paired = {*choices[0][0], *choices[0][1]} if choices else set()
    # A lone column of remarks leaves no doubt. Paired text does, and is refused when it is read.
    unpaired = [i for i in numeric if i not in paired and i not in ids]
    names_tell = len(paired) > len(unpaired) or bool(marked)

    if ids:
        doubt = f"{table.names[ids[0]]!r} looks like an id"
    elif paired and not unpaired:
        if len(choices) == 1:
            return choices[0]
        doubt = "the names can be paired in more than one way"
    elif names_tell:
        doubt = f"the names give no partner to {listed(table.names[i] for i in unpaired)}"
    elif text := [i for i in others if i not in numeric]:
        doubt = f"there is text, not numbers, in {listed(table.names[i] for i in text)}"
    elif len(others) % 2 or not others:
        doubt = f"besides the target there are {_counted(table, others)}, which make no two halves"
    elif counters := [i for i in others if _counts_rows(table, i)]:
        doubt = f"{table.names[counters[0]]!r} looks like a row number"
    elif _agreement(table, (others[::2], others[1::2])) > _agreement(table, halves) + _CLEAR_LEAD:
        doubt = "neighbouring columns agree more often than the two halves do"
        choices, names_tell = [(others[::2], others[1::2])], True
    else:
        return halves
    left, right = (
        [pattern_for(table, side) for side in choices[0]] if names_tell else ["a_*", "b_*"]
    )
    words = " If the cells are words, use --items." if len(others) - len(numeric) > 1 else ""
    raise PairingError(
        f"It is not clear which columns of {table.origin.source} to compare: {doubt}.",
        f"Name the two sides, as in --left {shlex.quote(left)} "
        f"--right {shlex.quote(right)}.{words}",
    )


def _pairings_by_name(table: Table, columns: Sequence[int]) -> list[Sides]:
    """Return the ways to pair names that differ in one word, largest first."""
    # A unit often comes last, as in `price billed (EUR)`.
    return _differing_at(table, columns, (0, -1)) or _differing_at(table, columns, (-2,))


def _differing_at(table: Table, columns: Sequence[int], places: Sequence[int]) -> list[Sides]:
    ways = []
    for place in places:
        by_mark: dict[str, dict[tuple[str, ...], int]] = {}
        for i in columns:
            words = _words(table.names[i])
            # `price` is also the partner of `new_price`.
            by_mark.setdefault("", {})[tuple(words)] = i
            if len(words) > 1:
                by_mark.setdefault(words.pop(place), {})[tuple(words)] = i
        marks = sorted(by_mark, key=lambda mark: (-len(by_mark[mark]), mark))[:6]
        for pair in combinations(sorted(marks), 2):
            first, second = (by_mark[m] for m in (pair[::-1] if pair[::-1] in _SIDES else pair))
            stems = sorted(first.keys() & second.keys(), key=_natural_order)
            sides = [first[stem] for stem in stems], [second[stem] for stem in stems]
            if stems and sides not in ways and not set(sides[0]) & set(sides[1]):
                ways.append(sides)
    return sorted(ways, key=lambda sides: -len(sides[0]))


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _natural_order(words: tuple[str, ...]) -> list[str]:
    return [word.zfill(20) if word.isdecimal() else word for word in words]


def _marks(table: Table, sides: Sides) -> tuple[str, ...]:
    left, right = (set(_words(table.names[side[0]])) for side in sides)
    return (*(left - right), *(right - left))


def _agreement(table: Table, sides: Sides) -> float:
    """Return the share of cells that are spelled as their partners are."""
    same = [(table.columns[i] == table.columns[j]).sum() for i, j in zip(*sides, strict=True)]
    return float(sum(same)) / (len(same) * len(table))


def _counts_rows(table: Table, column: int) -> bool:
    steps = table.columns[column].str.to_integer(strict=False).diff()[1:]
    return len(steps) > 3 and bool((steps == 1).fill_null(False).all())


def _counted(table: Table, columns: Sequence[int]) -> str:
    return f"{len(columns)} ({listed(table.names[i] for i in columns)})"
