"""Showing that a program is infeasible without trusting a solver.

If y ≥ 0 and (yᵀA)·x > y·b all over a box, no x in the box has A·x ≤ b (Farkas's lemma). We split
the program's box on binary variables until each part has such a y. A linear solver proposes each
y, and it is checked here, so a wrong answer from the solver can cost a proof but cannot make one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from relprior.proof.program import TOLERANCE, Program

# Plain branching has no cuts. Past about this many boxes, a mixed-integer solver is quicker.
MOST_BOXES = 256


class Uncertified(Exception):
    """Neither a solution nor a full set of certificates was found."""


class Relaxed(NamedTuple):
    """A linear solver's answer on a box: a point with A·x ≤ b, or the multipliers y, or neither."""

    point: NDArray[np.float64] | None = None
    multipliers: NDArray[np.float64] | None = None


def branch_and_certify(
    program: Program, relax: Callable[[NDArray, NDArray], Relaxed]
) -> NDArray[np.float64] | None:
    """Return a solution, or None if there is certainly none, or raise `Uncertified`.

    `relax(low, high)` solves the program on that box, with every variable continuous.
    """
    A, b = program.inequalities()
    binaries = np.flatnonzero(program.binary)
    boxes = [(np.zeros(A.shape[1]), np.ones(A.shape[1]))]
    for _ in range(MOST_BOXES):
        low, high = boxes.pop()
        x, y = relax(low, high)
        if x is not None:
            fractional = binaries[np.abs(x - np.rint(x))[binaries] > TOLERANCE]
            if not len(fractional):
                return x
            # Splitting on late variables (ReLUs' switches, not inputs) takes far fewer boxes.
            split = np.arange(len(x)) == fractional[-1]
            boxes += [(low, np.where(split, 0, high)), (np.where(split, 1, low), high)]
        elif y is None or not certifies(y, A, b, low, high):
            raise Uncertified
        if not boxes:
            return None
    raise Uncertified


def certifies(y: NDArray, A: csr_array, b: NDArray, low: NDArray, high: NDArray) -> bool:
    """Return whether y shows that no x from `low` to `high` has A·x ≤ b."""
    if not (np.isfinite(y).all() and y.min() >= 0 and y.max() > 0):
        return False
    y = y / y.max()
    combined = A.T @ y
    least = np.minimum(combined * low, combined * high).sum()
    # No term is rounded more often than A has rows and columns. The 1 allows for underflow.
    size = (abs(A).T @ y) @ np.maximum(np.maximum(-low, high), 1) + y @ abs(b) + 1
    rounding = (sum(A.shape) + 2) * np.finfo(float).eps * size
    return bool(least - y @ b > rounding)
