"""A comparison of any kind, as a condition on a linear form z = weights·x[positions] + offset.

| kind    | holds where         | its two units                            |
|---------|---------------------|------------------------------------------|
| "equal" | z = 0               | relu(z) and relu(−z)                     |
| "near"  | abs(z) ≤ margin     | relu(z − margin) and relu(−z − margin)   |
| "less"  | z < 0               | relu(z) and relu(z + margin)             |

No continuous unit is 0 just where z < 0 and above 0 at a tie. So an order has a margin, the least
gap between two values that differ, and its second unit starts to rise that much earlier.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

Kind = Literal["equal", "near", "less"]


class Form(NamedTuple):
    """One comparison. By default, whether the values at two positions are equal."""

    positions: tuple[int, ...]
    kind: Kind = "equal"
    margin: float = 0.0
    weights: tuple[float, ...] = (1.0, -1.0)
    offset: float = 0.0

    @property
    def units(self) -> tuple[tuple[int, float], tuple[int, float]]:
        """The sign and the shift of each of the two units, relu(sign·z + shift)."""
        if self.kind == "less":
            return (1, 0.0), (1, self.margin)
        return (1, -self.margin), (-1, -self.margin)

    def value(self, X: NDArray, dtype: DTypeLike = np.float64) -> NDArray[np.floating]:
        """Return z for each row of X."""
        return X[..., self.positions].astype(dtype) @ np.array(self.weights, dtype) + self.offset

    def difference(self, X: NDArray) -> NDArray[np.float64]:
        """Return the sum of the two units, for each row of X."""
        z = self.value(X)
        first, second = (np.maximum(sign * z + shift, 0) for sign, shift in self.units)
        return np.asarray(first + second)

    def holds(self, X: NDArray) -> NDArray[np.bool_]:
        """Return whether each row meets the condition. Only "near" allows for rounding."""
        if self.kind == "equal":
            u, v = (X[..., position] for position in self.positions)
            return np.asarray(u == v)
        with np.errstate(over="ignore", invalid="ignore"):
            # Whole numbers of 64 bits, such as nanoseconds, do not all fit in a float64.
            z = self.value(X, np.longdouble if X.dtype.kind in "iu" else np.float64)
            if self.kind == "less":
                return np.asarray(z < 0)
            return np.asarray(np.isfinite(z) & (abs(z) <= self.margin + self._rounding(X)))

    def _rounding(self, X: NDArray) -> NDArray[np.float64]:
        """Return how far storing and adding the terms in X's type can move z: 0.1 + 0.2 is 0.3."""
        eps = float(np.finfo(X.dtype if X.dtype.kind == "f" else np.float64).eps)
        size = abs(X[..., self.positions].astype(np.float64)) @ np.abs(self.weights)
        # The errors of a long sum partly cancel, so they grow as the root of its length.
        return np.asarray(eps * len(self.positions) ** 0.5 * (size + abs(self.offset)))
