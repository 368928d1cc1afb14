"""A mixed-integer program with no objective: linear inequalities on variables from 0 to 1."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# Each row, scaled to a largest coefficient of 1, is loosened by ten times the solver's tolerance.
# A solution is then well inside the program, and is not lost to the solver's own rounding.
TOLERANCE = 1e-6
ALLOWANCE = 10 * TOLERANCE

Row = tuple[NDArray[np.intp], NDArray[np.float64], float]


@dataclass
class Program:
    """Rows (variables, coefficients, limit) that say: coefficients · variables ≤ limit."""

    binary: list[bool] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def add_variables(self, count: int, *, binary: bool) -> NDArray[np.intp]:
        """Return the indices of `count` new variables."""
        self.binary += [binary] * count
        return np.arange(len(self.binary) - count, len(self.binary))

    def require(self, variables: NDArray, coefficients: NDArray, limit: float) -> None:
        """Add a row, scaled and loosened. A coefficient too small to trust goes into the limit."""
        scale = max(np.abs(coefficients).max(initial=0), abs(limit)) or 1.0
        coefficients = coefficients / scale
        kept = np.abs(coefficients) >= TOLERANCE
        limit = limit / scale - np.minimum(coefficients[~kept], 0).sum() + ALLOWANCE
        self.rows.append((variables[kept], coefficients[kept], limit))

    def exclude(self, z: NDArray) -> None:
        """Rule out that the first `len(z)` variables, which are binary, take the values z."""
        self.rows.append((np.arange(len(z)), 2 * z - 1, z.sum() - 1))

    def inequalities(self) -> tuple[csr_array, NDArray[np.float64]]:
        """Return A and b of A·x ≤ b. A has at least one column, as solvers require."""
        variables, coefficients, limits = zip(*self.rows, strict=True)
        starts = np.cumsum([0, *map(len, variables)])
        entries = np.concatenate(coefficients), np.concatenate(variables), starts
        return csr_array(entries, (len(limits), max(len(self.binary), 1))), np.array(limits)
