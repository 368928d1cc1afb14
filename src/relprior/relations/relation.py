"""A relation: which inputs correspond."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.relations.default_matrix import default_matrix

MAX_COMPARISONS = 1_000_000


@dataclass(frozen=True, repr=False)
class Relation:
    """Comparison i asks whether x[left[i]] equals x[right[i]].

    Make one with `equality`, `reversal`, `permutation`, `compare` or `slots`, which check their
    arguments, and join two with `+`. In a relation among items, `matches` cuts the comparisons into
    runs, each of which compares one pair of items; it holds their lengths.
    """

    left: tuple[int, ...]
    right: tuple[int, ...]
    in_features: int
    name: str = field(compare=False)
    matches: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return self.name

    def __add__(self, other: Relation) -> Relation:
        if not isinstance(other, Relation):
            return NotImplemented
        if other.in_features != self.in_features:
            raise InputError(
                f"{self} reads {self.in_features} features and {other} reads {other.in_features}, "
                "so they cannot be added. Use relprior.compare to place both in one row."
            )
        require_few(self.comparisons + other.comparisons, "The sum")
        matches: tuple[int, ...] = ()
        if self.matches or other.matches:
            matches = (self.matches or (self.comparisons,)) + (
                other.matches or (other.comparisons,)
            )
        left, right = self.left + other.left, self.right + other.right
        return Relation(left, right, self.in_features, f"{self} + {other}", matches)

    @property
    def comparisons(self) -> int:
        """How many pairs of positions are compared."""
        return len(self.left)

    def default_matrix(self, hidden: int | None = None) -> NDArray[np.float32]:
        """Return D, of shape (hidden, in_features); by default just wide enough.

        Row 2i has +1 at left[i] and −1 at right[i], row 2i + 1 is its negative, and any further
        rows are 0. So relu(Dx)[2i] + relu(Dx)[2i + 1] = |x[left[i]] − x[right[i]]|.
        """
        hidden = 2 * self.comparisons if hidden is None else whole_number("hidden", hidden)
        require_width(self, hidden)
        return default_matrix(self.left, self.right, self.in_features, hidden)

    def holds(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Return, for each row of X, whether all the comparisons find equal values."""
        u, v = self._sides(X)
        return np.asarray((u == v).all(axis=-1))

    def differences(self, X: ArrayLike) -> NDArray[np.floating]:
        """Return the paper's DR units, |x[left[i]] − x[right[i]]|, for each row of X."""
        u, v = self._sides(X)
        return np.abs(np.subtract(u, v, dtype=np.result_type(u, np.float32)))

    def groups(self) -> NDArray[np.intp]:
        """Return, for each position, the first position that a chain of comparisons ties it to.

        The relation holds on x[groups] for any x.
        """
        first = list(range(self.in_features))

        def root(i: int) -> int:
            while first[i] != i:
                first[i] = i = first[first[i]]
            return i

        for i, j in zip(self.left, self.right, strict=True):
            low, high = sorted((root(i), root(j)))
            first[high] = low
        return np.array([root(i) for i in range(self.in_features)], np.intp)

    def _sides(self, X: ArrayLike) -> tuple[NDArray, NDArray]:
        X = np.asarray(X)
        if X.ndim == 0 or X.shape[-1] != self.in_features:
            raise InputError(
                f"{self} reads rows of {self.in_features} features, but X has shape {X.shape}. "
                "Pass one row for each example, or a relation of the right size."
            )
        return X[..., self.left], X[..., self.right]


def sizes(relation: Relation) -> NDArray[np.intp]:
    """Return how many comparisons each match unit sums. A plain relation is one pair of items."""
    return np.array(relation.matches or [relation.comparisons], np.intp)


def distances(relation: Relation, X: ArrayLike) -> NDArray[np.floating]:
    """Return the L1 distance for each row of X and each pair of items."""
    lengths = sizes(relation)
    return np.add.reduceat(relation.differences(X), np.cumsum(lengths) - lengths, axis=-1)


def require_relation(relation: object) -> Relation:
    """Return `relation`, if it is one."""
    if not isinstance(relation, Relation):
        raise InputError(
            f"relation must be a relation such as relprior.equality(10), but it is {relation!r}."
        )
    return relation


def require_width(relation: Relation, hidden: int) -> None:
    """Refuse a layer too narrow to hold the default matrix."""
    if hidden < 2 * relation.comparisons:
        raise InputError(
            f"{relation} needs {2 * relation.comparisons} hidden units, two for each comparison, "
            f"but the layer has {hidden}. Widen the layer, or compare fewer positions."
        )


def require_few(comparisons: int, subject: str) -> None:
    """Refuse more comparisons than the limit."""
    if comparisons > MAX_COMPARISONS:
        raise InputError(
            f"{subject} makes {comparisons:,} comparisons, and the limit is {MAX_COMPARISONS:,}. "
            "Compare fewer positions."
        )
