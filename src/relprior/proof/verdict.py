"""The outcome of a verification, and how it prints."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from relprior.relations import Relation

Status = Literal["proved", "refuted", "unknown"]
Stage = Literal["bounds", "search", "exact"]

_BITS_A_LINE = 64


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether a claim about a model holds on every row of a domain.

    Attributes
    ----------
    status : "proved", "refuted" or "unknown".
    counterexample : if refuted, an array on which the model was run and was wrong; else None.
        It is None too where the columns are not all numbers.
    row : that counterexample as {column: value}, or None.
    claim, domain : what was checked, and on which rows, in words.
    stage : "bounds", "search" or "exact": the one that decided, or the last one reached.
    reason : one sentence.
    relation : the relation that was verified, or None for a rule.
    notes : sentences on how the model was read, which bear on what the verdict means.
    """

    status: Status
    counterexample: NDArray[np.floating] | None
    stage: Stage
    reason: str
    relation: Relation | None = field(default=None, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    row: dict[str, Any] | None = field(default=None, repr=False)
    claim: str = field(default="", repr=False)
    domain: str = field(default="", repr=False)

    def __str__(self) -> str:
        lines = [f"{self.status.capitalize()}. {self.reason}"]
        if self.counterexample is not None and self.relation:
            lines += _side_by_side(self.counterexample, self.relation)
        elif self.row:
            width = max(map(len, self.row))
            lines += [f"  {name:<{width}} = {_spelled(cell)}" for name, cell in self.row.items()]
        # A proof of a relation says both in its reason.
        if self.claim and not (self.relation and self.status == "proved"):
            lines += [f"Claim: {self.claim}.", f"Domain: {self.domain.removesuffix('.')}."]
        return "\n".join([*lines, *self.notes])


def _spelled(cell: Any) -> str:
    return "(blank)" if cell is None else repr(cell) if isinstance(cell, str) else str(cell)


def uncompared(relation: Relation) -> list[int]:
    """Return the positions that no comparison reads."""
    return sorted(set(range(relation.in_features)) - {*relation.left, *relation.right})


def _side_by_side(x: NDArray, relation: Relation) -> list[str]:
    """Return lines with each compared bit above its partner, and a ^ where the two differ."""
    lines = []
    for start in range(0, relation.comparisons, _BITS_A_LINE):
        part = slice(start, start + _BITS_A_LINE)
        u, v = x[list(relation.left[part])], x[list(relation.right[part])]
        lines += [f"  left   {_bits(u)}", f"  right  {_bits(v)}"]
        if (u != v).any():
            lines.append("         " + "".join(np.where(u != v, "^", " ")).rstrip())
    others = x[uncompared(relation)]
    for start in range(0, len(others), _BITS_A_LINE):
        lines.append(f"  other  {_bits(others[start : start + _BITS_A_LINE])}")
    return lines


def _bits(values: Iterable[float]) -> str:
    return "".join(str(int(value)) for value in values)
