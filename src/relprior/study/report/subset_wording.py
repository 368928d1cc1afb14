"""Name a subset of a table's cells in few words, such as "n = 3; n = 10, rate 0.01"."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from relprior.study.report.wording import phrase

Place = tuple[object, ...]
"""A cell of a table, as its value for each key."""


def scope(keys: Sequence[str], meant: Collection[Place], every: Collection[Place]) -> str:
    """Return a description that covers the cells in `meant`, and no other cell of `every`.

    Descriptions that name fewer keys come first, and then those that name earlier ones.
    """
    left, clauses = set(meant), []
    for size in range(1, len(keys) + 1):
        for named in combinations(range(len(keys)), size):
            groups: dict[Place, set[Place]] = {}
            for place in every:
                groups.setdefault(tuple(place[i] for i in named), set()).add(place)
            taken = [values for values, group in groups.items() if _fits(group, meant, left)]
            left.difference_update(*(groups[values] for values in taken))
            clauses += _clauses([keys[i] for i in named], taken)
    return "; ".join(clauses)


def _fits(group: set[Place], meant: Collection[Place], left: set[Place]) -> bool:
    return bool(group & left) and group.issubset(meant)


def _clauses(keys: list[str], places: list[Place]) -> list[str]:
    """Join the places that differ only in their first key."""
    firsts: dict[Place, list[object]] = {}
    for first, *rest in places:
        firsts.setdefault(tuple(rest), []).append(first)
    return [
        _clause(dict(zip(keys, [values, *([value] for value in rest)], strict=True)))
        for rest, values in firsts.items()
    ]


def _clause(values: Mapping[str, list[object]]) -> str:
    return ", ".join(phrase(key, each, "and") for key, each in values.items())
