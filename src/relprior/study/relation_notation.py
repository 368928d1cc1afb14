"""Relations as a study file writes them, such as "equality + reversal"."""

import json
import operator
import re
from collections.abc import Callable
from functools import lru_cache, reduce

from relprior import relations
from relprior.errors import InputError
from relprior.relations import MAX_COMPARISONS, Relation
from relprior.tasks.catalogue import TASKS

MAX_LENGTH = 10_000

_NUMBER = "(?:0|[1-9][0-9]{0,8})"
_LIST = rf"\[{_NUMBER}(?:,{_NUMBER})*\]"
_CALLS: dict[str, tuple[Callable[..., Relation], str]] = {
    "equality": (relations.equality, rf"(\({_NUMBER}\))?"),
    "reversal": (relations.reversal, rf"(\({_NUMBER}\))?"),
    "permutation": (relations.permutation, rf"(\({_LIST}\))?"),
    "slots": (relations.slots, rf"(\({_NUMBER},{_NUMBER}\))?"),
    "compare": (relations.compare, rf"\({_LIST},{_LIST},{_NUMBER}\)"),
}
"""Each relation's function, and the pattern of what may follow its name."""


def spelling(name: str, value: object) -> str:
    """Return a relation's text in lower case with standard spacing, or raise InputError."""
    if isinstance(value, str) and len(value) <= MAX_LENGTH:
        terms = re.sub(r" ?([][(),+]) ?", r"\1", " ".join(value.lower().split())).split("+")
        if all(map(_well_formed, terms)):
            return " + ".join(terms).replace(",", ", ")
    raise InputError(
        f'{name} must be "equality", "reversal", "permutation" or "slots", a call such as '
        '"compare([0, 1], [4, 5], 8)", or several of these joined by +, in at most '
        f"{MAX_LENGTH:,} characters, but it is {value!r:.80}."
    )


@lru_cache(maxsize=16)
def relation_on(task: str, n: int, spelled: str) -> Relation:
    """Return the relation that `spelled` means on the rows of a task."""
    features = TASKS[task].items * n
    terms, comparisons = [], 0
    for term in spelled.split(" + "):
        terms.append(relation := term_of(term, TASKS[task].items, n))
        if relation.in_features != features:
            raise InputError(
                f"The relation {relation} reads {relation.in_features} features, but a row of "
                f"{task!r} has {features} at n = {n}. Change the relation, or n."
            )
        if (comparisons := comparisons + relation.comparisons) > MAX_COMPARISONS:
            raise InputError(
                f"The relation {spelled!r:.80} makes more than {MAX_COMPARISONS:,} comparisons at "
                f"n = {n}, which is the limit. Compare fewer positions."
            )
    return reduce(operator.add, terms)


def _well_formed(term: str) -> bool:
    return any(re.fullmatch(name + rest, term) for name, (_, rest) in _CALLS.items())


def term_of(term: str, items: int, n: int) -> Relation:
    """Return what one term of a spelling means on rows of `items` vectors of n features."""
    name, _, arguments = term.removesuffix(")").partition("(")
    if arguments:
        return _CALLS[name][0](*json.loads(f"[{arguments}]"))
    if name == "slots":
        return relations.slots(items, n)
    return TASKS[name].relation(items * n // 2)
