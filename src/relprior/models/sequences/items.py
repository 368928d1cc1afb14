"""From a user's items to tokens, and back.

A token is a whole number that stands for one item, whether training showed it or not. If the items
are numbers, a token is the number itself in units of their last decimal place, so that tokens can
be subtracted. Any other item gets a token from HIGHEST up.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from relprior.errors import InputError
from relprior.nn.repeats.poll import HIGHEST

Tokens = NDArray[np.int64]

MOST_DECIMALS = 6
_LARGEST = 1 << 50  # Up to here a float has room for each token, and for their differences.


def as_sequences(sequences: Any, name: str = "sequences") -> list[list[Hashable]]:
    """Return a list of lists of plain items, with None for each blank."""
    _refuse_frame(sequences, name)
    if not _is_ordered(sequences):
        raise InputError(
            f"{name} must be a list of lists of items, but it is a {type(sequences).__name__}. "
            "Put a single sequence in a list of its own."
        )
    return [as_sequence(each, f"{name}[{i}]", nested=True) for i, each in enumerate(sequences)]


def as_sequence(sequence: Any, name: str, *, nested: bool = False) -> list[Hashable]:
    """Return a list of plain items, with None for each blank."""
    _refuse_frame(sequence, name)
    if not _is_ordered(sequence):
        fixes = ["Put a single sequence in a list of its own."] if nested else []
        if isinstance(sequence, str):
            fixes.append("Make a text a sequence with list(text) or text.split().")
        raise InputError(
            f"{name} must be a list of items, but it is {sequence!r:.60}. "
            + (" ".join(fixes) or "Put it in a list.")
        )
    items = _listed(sequence)
    try:
        plain = {item: _plain(item) for item in set(items)}
    except TypeError as error:
        raise InputError(
            f"{name} holds an item that cannot be compared with others ({error}). "
            "Make each item a string, a number or a tuple of them."
        ) from error
    return [plain[item] for item in items]


@dataclass(frozen=True)
class Numbering:
    """The tokens of items. `decimals` is None unless they have heights."""

    decimals: int | None
    others: dict[Hashable, int]

    @classmethod
    def of(cls, items: Iterable[Hashable]) -> "Numbering":
        """Return an empty numbering, with heights if all items but blanks are short numbers."""
        present = [item for item in items if item is not None]
        if any(not isinstance(item, bool) for item in present):
            for decimals in range(MOST_DECIMALS + 1):
                if all(_height(item, decimals) is not None for item in present):
                    return cls(decimals, {})
        return cls(None, {})

    def copy(self) -> "Numbering":
        """Return a numbering that can meet new items without changing this one."""
        return Numbering(self.decimals, dict(self.others))

    def token(self, item: Hashable) -> int:
        """Return an item's token, and remember it if it is new and has no height."""
        if self.decimals is not None and (height := _height(item, self.decimals)) is not None:
            return height
        return self.others.setdefault(item, HIGHEST + len(self.others))

    def tokens(self, items: Sequence[Hashable]) -> Tokens:
        """Return the token of each item."""
        found = {item: self.token(item) for item in dict.fromkeys(items)}
        return np.fromiter(map(found.__getitem__, items), np.int64, len(items))

    def items(self, tokens: Iterable[int]) -> list[Hashable]:
        """Return the item of each token."""
        others, unit = list(self.others), 10 ** (self.decimals or 0)
        return [
            others[token - HIGHEST] if token >= HIGHEST else token / unit if unit > 1 else token
            for token in tokens
        ]


def _height(item: Any, decimals: int) -> int | None:
    """Return item·10^decimals, if that is whole but for the rounding of a float."""
    if not isinstance(item, Real) or not abs(scaled := item * 10**decimals) < _LARGEST:
        return None
    if 1e-14 < abs(float(item)) < 0.5 / 10**MOST_DECIMALS:  # Small, but no rounding error of 0.
        return None
    height = round(scaled)
    return height if abs(scaled - height) <= 1e-9 + 4e-16 * abs(height) else None


def _listed(sequence: Any) -> list[Any]:
    """Return the items. Short floats keep their type, by which `_plain` knows how to round them."""
    if isinstance(sequence, Tensor):
        sequence = sequence.numpy(force=True)
    if str(getattr(sequence, "dtype", "")).lower() in ("float16", "float32"):
        return list(np.asarray(sequence))
    return sequence.tolist() if hasattr(sequence, "tolist") else list(sequence)


def _plain(item: Any) -> Hashable:
    if isinstance(item, tuple):
        return tuple(map(_plain, item))
    if isinstance(item, Tensor):  # It is hashed by its address, so no two would be the same.
        return _plain(item.numpy(force=True)[()] if item.ndim == 0 else tuple(item))
    if isinstance(item, np.float16 | np.float32) and not item.is_integer():
        item = float(str(item))  # The 0.1 that was meant, and not 0.10000000149.
    if isinstance(item, Decimal):
        item = int(item) if item.is_finite() and item == int(item) else float(item)
    if isinstance(item, np.number | np.bool_ | np.str_):
        item = item.item()
    try:
        return item if item == item else None  # NaN and NaT differ from themselves.
    except TypeError:  # And pandas' NA declines to say.
        return None


def _is_ordered(value: Any) -> bool:
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping | Set)
        and getattr(value, "ndim", 1) > 0
    )


def _refuse_frame(value: Any, name: str) -> None:
    if hasattr(value, "columns"):
        raise InputError(
            f"{name} must be a list, but it is a {type(value).__name__}. Give a table with a row "
            "for each event to fit_events or predict_events, or pass one of its columns."
        )
