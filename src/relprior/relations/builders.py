"""The functions that make relations, and check their arguments."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.relations.relation import MAX_COMPARISONS, Relation, require_few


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


def compare(left: ArrayLike, right: ArrayLike, in_features: int) -> Relation:
    """Compare x[left[i]] with x[right[i]], in rows of `in_features` features."""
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
    name = f"compare({_abridged(lefts)}, {_abridged(rights)}, {in_features})"
    return Relation(lefts, rights, in_features, name)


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


def _abridged(positions: tuple[int, ...]) -> str:
    if len(positions) <= 6:
        return str(list(positions))
    return f"[{positions[0]}, {positions[1]}, ..., {positions[-1]}]"
