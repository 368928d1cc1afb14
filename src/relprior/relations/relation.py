"""A relation: which inputs correspond."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.relations.default_matrix import bias_of_forms, default_matrix, matrix_of_forms
from relprior.relations.forms import Form

MAX_COMPARISONS = 1_000_000


@dataclass(frozen=True, repr=False)
class Relation:
    """Comparison i asks whether x[left[i]] equals x[right[i]], unless it has a form of its own.

    Make one with `equality`, `reversal`, `permutation`, `compare`, `slots`, `order` or `linear`,
    which check their arguments, and join two with `+`. In a relation among items, `matches` cuts
    the comparisons into runs, each of which compares one pair of items; it holds their lengths.

    Beyond equality every comparison has a form, and `left` and `right` hold the first and the last
    position that each reads.
    """

    left: tuple[int, ...]
    right: tuple[int, ...]
    in_features: int
    name: str = field(compare=False)
    matches: tuple[int, ...] = ()
    _forms: tuple[Form, ...] = ()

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
        forms = forms_of(self) + forms_of(other) if self._forms or other._forms else ()
        return Relation(left, right, self.in_features, f"{self} + {other}", matches, forms)

    @property
    def comparisons(self) -> int:
        """How many comparisons it makes."""
        return len(self.left)

    def default_matrix(self, hidden: int | None = None) -> NDArray[np.float32]:
        """Return D, of shape (hidden, in_features); by default just wide enough.

        For equality, row 2i has +1 at left[i] and −1 at right[i], row 2i + 1 is its negative, and
        any further rows are 0. With b = `default_bias`, units 2i and 2i + 1 of relu(Dx + b) add up
        to difference i.
        """
        hidden = self._width(hidden)
        if self._forms:
            return matrix_of_forms(self._forms, self.in_features, hidden)
        return default_matrix(self.left, self.right, self.in_features, hidden)

    def default_bias(self, hidden: int | None = None) -> NDArray[np.float32]:
        """Return the biases that go with D, of shape (hidden,). For equality they are 0."""
        return bias_of_forms(self._forms, self._width(hidden))

    def holds(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Return, for each row of X, whether all the comparisons hold.

        Equality and order are exact. A tolerance and a linear form allow for the rounding of X's
        type.
        """
        X = self._rows(X)
        if self._forms:
            return np.asarray(np.all([form.holds(X) for form in self._forms], axis=0))
        return np.asarray((X[..., self.left] == X[..., self.right]).all(axis=-1))

    def differences(self, X: ArrayLike) -> NDArray[np.floating]:
        """Return how far each row of X is from meeting each comparison.

        For equality these are the paper's DR units, |x[left[i]] − x[right[i]]|.
        """
        X = self._rows(X)
        dtype = np.result_type(X, np.float32)
        if self._forms:
            return np.stack([form.difference(X) for form in self._forms], axis=-1).astype(dtype)
        return np.abs(np.subtract(X[..., self.left], X[..., self.right], dtype=dtype))

    def groups(self) -> NDArray[np.intp]:
        """Return, for each position, the first position that a chain of equalities ties it to.

        The relation's equalities hold on x[groups] for any x.
        """
        first = list(range(self.in_features))

        def root(i: int) -> int:
            while first[i] != i:
                first[i] = i = first[first[i]]
            return i

        for i, j in (form.positions for form in forms_of(self) if form.kind == "equal"):
            low, high = sorted((root(i), root(j)))
            first[high] = low
        return np.array([root(i) for i in range(self.in_features)], np.intp)

    def _width(self, hidden: int | None) -> int:
        hidden = 2 * self.comparisons if hidden is None else whole_number("hidden", hidden)
        require_width(self, hidden)
        return hidden

    def _rows(self, X: ArrayLike) -> NDArray:
        X = np.asarray(X)
        if X.ndim == 0 or X.shape[-1] != self.in_features:
            raise InputError(
                f"{self} reads rows of {self.in_features} features, but X has shape {X.shape}. "
                "Pass one row for each example, or a relation of the right size."
            )
        return X


def from_forms(
    forms: Iterable[Form], in_features: int, name: str, matches: tuple[int, ...] = ()
) -> Relation:
    """Return the relation that makes these comparisons."""
    forms = tuple(forms)
    left, right = (tuple(form.positions[end] for form in forms) for end in (0, -1))
    plain = all(form.kind == "equal" for form in forms)
    return Relation(left, right, in_features, name, matches, () if plain else forms)


def forms_of(relation: Relation) -> tuple[Form, ...]:
    """Return a form for each comparison."""
    return relation._forms or tuple(map(Form, zip(relation.left, relation.right, strict=True)))


def is_equality(relation: Relation) -> bool:
    """Return whether every comparison asks for two values to be exactly equal."""
    return not relation._forms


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


def require_equality(relation: Relation, subject: str, fix: str) -> None:
    """Refuse a tolerance, an order or a linear form, where `subject` has no meaning for them."""
    if not is_equality(relation):
        raise InputError(
            f"{subject} covers only exact equality, but {relation} has a tolerance, an order or a "
            f"linear form. {fix}"
        )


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
