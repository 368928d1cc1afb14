"""Training rows that are made on demand, for a table too large to hold as floats."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.errors import InputError


@runtime_checkable
class Rows(Protocol):
    """Like an array of shape (rows, inputs) that can only be indexed by an array of row numbers."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: NDArray[np.intp], /) -> NDArray: ...


def on_demand(X: object) -> bool:
    """Return whether X makes its rows on demand, unlike an array, a tensor or a frame."""
    return not hasattr(X, "__array__") and isinstance(X, Rows)


def take(X: Rows, rows: NDArray[np.intp], dtype: DTypeLike) -> NDArray:
    """Return X[rows] as an array. The engine checks no bounds, so its shape is checked here."""
    found, shape = np.asarray(X[rows], dtype), (len(rows), X.shape[1])
    if found.shape != shape:
        raise InputError(f"{len(rows)} rows of X must have shape {shape}, not {found.shape}.")
    return found
