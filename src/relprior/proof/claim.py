"""A guarantee in the user's terms: on a domain, the rows that meet a rule get a class."""

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.proof.domain import Domain
from relprior.proof.rule.parser import parse_rule
from relprior.proof.rule.tree import Rule, Values
from relprior.tables.table import listed

TIE = -1
"""The answer of a model whose two highest outputs are equal, or not numbers. It is never right."""


@dataclass(frozen=True, eq=False)
class Claim:
    """Every row of `domain` that meets `rule` gets the class `then`, and if `exactly`, no other."""

    rule: Rule
    then: int
    exactly: bool
    domain: Domain
    text: str
    classes: tuple[Any, ...]

    def __str__(self) -> str:
        others = ", and no other row does" if self.exactly else ""
        return f"every row where {self.text} gets {self.classes[self.then]!r}{others}"

    def broken_by(self, V: Values, answers: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Say of each row whether its answer, the index of a class, goes against the claim."""
        forbidden = self.exactly & ((answers == self.then) | (answers == TIE))
        return np.where(self.rule(V), answers != self.then, forbidden)


def claim_of(
    when: object,
    then: object,
    exactly: object,
    domain: Domain,
    classes: NDArray,
) -> Claim:
    """Check the user's arguments, and return their claim on `domain`."""
    if not isinstance(when, str):
        raise InputError(f"when must be a rule such as 'paid != quoted', but it is {when!r}.")
    if not isinstance(exactly, bool | np.bool_):
        raise InputError(f"exactly must be True or False, but it is {exactly!r}.")
    labels = classes.tolist()
    rule, encoder = parse_rule(when, domain.encoder)
    text = " ".join(when.split())
    return Claim(
        rule,
        class_index(labels, then),
        bool(exactly),
        domain.with_encoder(encoder),
        text,
        tuple(labels),
    )


def class_index(labels: list[Any], then: object) -> int:
    """Return the place of a label. It may be given as it is spelled, as "1" for 1 or 1.0."""
    if not np.ndim(then):  # type: ignore[arg-type]
        for spell in (lambda label: label, str):
            if spell(then) in (spelled := list(map(spell, labels))):
                return spelled.index(spell(then))
        equal = [i for i, label in enumerate(labels) if _number(label) == _number(then)]
        if len(equal) == 1:
            return equal[0]
    raise InputError(
        f"then must be one of the model's classes, {listed(map(str, labels))}, but it is {then!r}."
    )


def _number(label: object) -> float:
    """Return the number that a label spells, or NaN, which equals nothing."""
    try:
        return float(str(label))
    except ValueError:
        return nan
