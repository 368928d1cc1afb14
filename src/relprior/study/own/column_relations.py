"""Relations on a researcher's own inputs: the study's notation, and calls that name columns."""

import operator
import re
from collections.abc import Sequence
from functools import reduce

import polars as pl

from relprior import relations
from relprior.errors import InputError
from relprior.relations import Relation
from relprior.study.own.fingerprints import fingerprint
from relprior.study.relation_notation import MAX_LENGTH, spelling, term_of
from relprior.tables.pairing import pair_columns
from relprior.tables.selection import select
from relprior.tables.table import Origin, Table

_NAME = r"(?:`[^`]++`|[^][(),+`=]++)"
_SIDE = rf"(?:\[ *+{_NAME}(?: *+, *+{_NAME})*+ *+\]|{_NAME})"
_BY_NAME = re.compile(
    rf"(compare|order) *\( *+({_SIDE}) *, *+({_SIDE}) *"
    r"(?:, *(?:tolerance|step) *= *(\d{1,9}(?:\.\d{1,12})?(?:e-?\d)?) *)?\)",
    re.IGNORECASE,
)
_TERM = re.compile(r"(?:`[^`]*+`|[^+])++")
_ON_HALVES = re.compile(r"\s*+(?:equality|reversal|permutation|slots\s*+$)", re.IGNORECASE)


def relation_among(columns: Sequence[str], given: object) -> tuple[str, Relation]:
    """Return how the table of runs writes a relation, and what it means on these inputs."""
    if isinstance(given, Relation):
        # Two relations may share a name that is abridged.
        mark = f" #{fingerprint(given)}" if "..." in str(given) else ""
        return f"{given}{mark}", _fitting(given, columns)
    if not (isinstance(given, str) and len(given) <= MAX_LENGTH and _TERM.search(given)):
        raise _unreadable(given)
    terms = [_term(columns, " ".join(term.split())) for term in _TERM.findall(given)]
    whole = reduce(operator.add, (_fitting(relation, columns) for _, relation in terms))
    return " + ".join(text for text, _ in terms), whole


def compares_halves(given: object) -> bool:
    """Say whether a relation has a term such as "equality", which takes a row as two vectors."""
    terms = _TERM.findall(given) if isinstance(given, str) else []
    return any(_ON_HALVES.match(term) for term in terms)


def _term(columns: Sequence[str], text: str) -> tuple[str, Relation]:
    if call := _BY_NAME.fullmatch(text):
        build = relations.compare if call[1].lower() == "compare" else relations.order
        margin = [float(call[4])] if call[4] else []
        left, right = _sides(columns, call[2], call[3])
        return text, build(left, right, len(columns), *margin)
    try:
        spelled = spelling("relation", text)
    except InputError:
        raise _unreadable(text) from None
    if "(" not in spelled and len(columns) % 2:
        raise InputError(
            f"The relation {spelled!r} compares two halves, but there are {len(columns)} inputs. "
            'Say which to compare, as in relation = "compare([x0, x1], [x2, x3])".'
        )
    return spelled, term_of(spelled, 2, len(columns) // 2)


def _sides(columns: Sequence[str], *sides: str) -> Sequence[list[int]]:
    cell = pl.Series(["0"])
    table = Table(Origin("the list of inputs"), tuple(columns), (cell,) * len(columns), cell)
    names = [
        [name.strip().strip("`\"'") for name in re.findall(_NAME, side) if name.strip()]
        for side in sides
    ]
    found = [
        [i for name in side for i in select(table, name, range(len(columns)))] for side in names
    ]
    patterns = [side[0] for side in names if len(side) == 1]
    if len(patterns) == 2 and len(found[0]) == len(found[1]) and set(found[0]).isdisjoint(found[1]):
        return pair_columns(table, None, *patterns)  # By their names, whatever their order.
    return found


def _fitting(relation: Relation, columns: Sequence[str]) -> Relation:
    if relation.in_features != len(columns):
        raise InputError(
            f"The relation {relation} reads {relation.in_features} features, but there are "
            f"{len(columns)} inputs. Change the relation, or the inputs."
        )
    return relation


def _unreadable(given: object) -> InputError:
    return InputError(
        'relation must be a name such as "equality", a call such as "slots(3, 2)", '
        '"compare(a_*, b_*)" or "order([start], [end])", or several of these joined by +, in at '
        f"most {MAX_LENGTH:,} characters, but it is {given!r:.80}."
    )
