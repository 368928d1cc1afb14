"""The functions that make relations, and check their arguments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.relations.forms import Form, Kind
from relprior.relations.relation import MAX_COMPARISONS, Relation, from_forms, require_few

_LARGEST = 1e30
"""Default weights and biases are float32, in which sums of such numbers must still fit."""


def equality(n: int) -> Relation:
    """Compare x[:n] with x[n:]."""
    n = whole_number("n", n, most=MAX_COMPARISONS)
    return Relation(tuple(range(n)), tuple(range(n, 2 * n)), 2 * n, f"equality({n})")


def reversal(n: int) -> Relation:
    """Compare x[:n] with x[n:] backwards."""
    forwards = equality(n)
    return replace(forwards, right=forwards.right[::-1], name=f"reversal({n})")


def permutation(order: ArrayLike) -> Relation:
    """Compare x[i] with x[n + order[i]], where `order` holds each of 0 to n − 1 once."""
    places = _positions("order", order, np.size(order))
    n = len(places)
    if missing := set(range(n)) - set(places):
        raise InputError(
            f"order must hold each of 0 to {n - 1} once, but it lacks {min(missing)}. "
            "To compare a position twice, use relprior.compare."
        )
    right = tuple(n + place for place in places)
    return replace(equality(n), right=right, name=f"permutation({_abridged(places)})")


def slots(count: int, width: int) -> Relation:
    """Compare every pair among `count` items of `width` features, which stand one after another.

    The pairs come in the order (0, 1), (0, 2), ..., (1, 2), ... The relation holds where all the
    items are equal.
    """
    count, width = whole_number("count", count, least=2), whole_number("width", width)
    name, pairs = f"slots({count}, {width})", count * (count - 1) // 2
    require_few(pairs * width, name)
    items = np.arange(count * width).reshape(count, width)
    left, right = (tuple(items[side].ravel().tolist()) for side in np.triu_indices(count, 1))
    return Relation(left, right, count * width, name, (width,) * pairs)


def compare(
    left: ArrayLike, right: ArrayLike, in_features: int, tolerance: ArrayLike = 0
) -> Relation:
    """Compare x[left[i]] with x[right[i]], in rows of `in_features` features.

    They count as equal if they differ by no more than `tolerance`: one number, or one for each i.
    """
    pairs = _pairs(left, right, in_features)
    tolerances = _one_each("tolerance", tolerance, pairs.comparisons, signed=False)
    if not any(tolerances):
        return replace(pairs, name=f"compare({pairs})")
    return _with_margins(
        pairs, "near", tolerances, f"compare({pairs}{_option('tolerance', tolerances)})"
    )


def order(left: ArrayLike, right: ArrayLike, in_features: int, step: ArrayLike = 1) -> Relation:
    """Ask whether x[left[i]] < x[right[i]], in rows of `in_features` features.

    A tie does not hold. `step` is the least gap between two values that differ, such as 0.01 for
    cents: the comparison units are 0 from that gap on, and add up to `step` at a tie. It plays no
    part in `holds`, and a classifier lowers it to suit its training rows.
    """
    pairs = _pairs(left, right, in_features)
    steps = _one_each("step", step, pairs.comparisons, signed=False)
    if not all(steps):
        raise InputError("step must be above 0, or a tie would look like an order, but it is 0.")
    return _with_margins(pairs, "less", steps, f"order({pairs}{_option('step', steps, usual=1)})")


def linear(A: ArrayLike, offset: ArrayLike = 0, tolerance: ArrayLike = 0) -> Relation:
    """Ask whether A·x + offset = 0, with one comparison for each row of A. So D is ±A.

    `linear([1, 1, -1])` is a + b = c. `offset` and `tolerance`, by which a row may miss 0, are
    each one number, or one for each row of A.
    """
    matrix = np.atleast_2d(_numbers("A", A))
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            "A must have a row for each comparison and a column for each feature, "
            f"but it has shape {np.shape(A)}."
        )
    rows, in_features = matrix.shape
    require_few(rows, "A")
    if len(empty := np.flatnonzero(~matrix.astype(np.float32).any(axis=1))):
        raise InputError(f"Row {empty[0]} of A is all 0, so it compares nothing. Leave it out.")
    offsets = _one_each("offset", offset, rows, signed=True)
    tolerances = _one_each("tolerance", tolerance, rows, signed=False)
    forms = (
        Form(tuple(np.flatnonzero(a).tolist()), "near", margin, tuple(a[a != 0].tolist()), b)
        for a, b, margin in zip(matrix, offsets, tolerances, strict=True)
    )
    shown = _abridged([_abridged(a) for a in matrix.tolist()])
    options = _option("offset", offsets) + _option("tolerance", tolerances)
    return from_forms(forms, in_features, f"linear({shown}{options})")


def _pairs(left: ArrayLike, right: ArrayLike, in_features: int) -> Relation:
    """Return the equality of the two sides, with the arguments as its name."""
    in_features = whole_number("in_features", in_features)
    lefts = _positions("left", left, in_features)
    rights = _positions("right", right, in_features)
    if len(lefts) != len(rights):
        raise InputError(
            f"left has {len(lefts)} positions and right has {len(rights)}. "
            "Give each position on the left one partner on the right."
        )
    for i, j in zip(lefts, rights, strict=True):
        if i == j:
            raise InputError(f"Position {i} is compared with itself. Pair it with another one.")
    name = f"{_abridged(lefts)}, {_abridged(rights)}, {in_features}"
    return Relation(lefts, rights, in_features, name)


def _with_margins(pairs: Relation, kind: Kind, margins: list[float], name: str) -> Relation:
    forms = (
        Form((i, j), kind if margin else "equal", margin)
        for i, j, margin in zip(pairs.left, pairs.right, margins, strict=True)
    )
    return from_forms(forms, pairs.in_features, name)


def _positions(name: str, values: ArrayLike, in_features: int) -> tuple[int, ...]:
    positions = np.asarray(values)
    if positions.ndim != 1 or not 0 < len(positions) <= MAX_COMPARISONS:
        raise InputError(
            f"{name} must list from 1 to {MAX_COMPARISONS:,} positions, "
            f"but it has shape {positions.shape}."
        )
    return tuple(
        whole_number(f"Each position in {name}", position, least=0, most=in_features - 1)
        for position in positions.tolist()
    )


def _numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        numbers = np.asarray(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must hold only numbers, in rows of one length, but it is {values!r:.80}."
        ) from error
    if len(wild := numbers[~(abs(numbers) <= _LARGEST)]):
        raise InputError(
            f"{name} must hold finite numbers within ±{_LARGEST:g}, but it holds {wild[0]:g}."
        )
    return numbers


def _one_each(name: str, values: ArrayLike, comparisons: int, *, signed: bool) -> list[float]:
    """Return a number for each comparison, from one for all or one for each."""
    numbers = _numbers(name, values)
    if numbers.shape not in ((), (comparisons,)):
        raise InputError(
            f"{name} must be one number, or one for each of the {comparisons:,} comparisons, "
            f"but it has shape {numbers.shape}."
        )
    if not signed and numbers.min() < 0:
        raise InputError(f"{name} must not be negative, but it is {numbers.min():g}.")
    return np.full(comparisons, numbers).tolist()


def _option(name: str, values: list[float], usual: float = 0) -> str:
    """Spell an optional argument as in a call, unless it has its usual value."""
    if len(set(values)) > 1:
        return f", {name}={_abridged(values)}"
    return "" if values[0] == usual else f", {name}={values[0]:.12g}"


def _abridged(values: Sequence[float | str]) -> str:
    shown = values if len(values) <= 6 else [*values[:2], "...", values[-1]]
    return f"[{', '.join(x if isinstance(x, str) else f'{x:.12g}' for x in shown)}]"
