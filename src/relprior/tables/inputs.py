"""One view of whatever holds a model's inputs: a frame, an array, a list of rows or a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from relprior.errors import InputError
from relprior.tables.cells import Cells, Text, as_text, from_numpy, from_pandas, from_polars
from relprior.tables.frames import is_pandas
from relprior.tables.table import Origin, Table, listed


@dataclass(frozen=True, eq=False)
class Inputs:
    """Columns that are converted only when asked for. Rows of a frame are counted from 0."""

    names: tuple[str, ...]
    rows: int
    cells: Callable[[int], Cells]
    named: bool = True
    file: Table | None = None

    @property
    def origin(self) -> Origin:
        return Origin("X") if self.file is None else self.file.origin

    def place(self, row: int, column: int) -> str:
        """Return a cell's file, line and column name, for a message."""
        if self.file is None:
            return f"{self.origin.place(row)}, column {self.names[column]!r}"
        return self.file.place(row, column)

    def find(self, names: Sequence[str], needed: Sequence[int]) -> list[int]:
        """Return where the `needed` ones of a model's columns are."""
        unnamed = tuple(names) == array_names(len(names)) and not set(names) & set(self.names)
        if unnamed or not self.named or self.names == tuple(names):
            if len(self.names) != len(names):
                raise InputError(
                    f"{self.origin.source} has {len(self.names)} features, but relprior is "
                    f"expecting {len(names)} features as input: {listed(names)}. "
                    "Without names, give just those, in that order."
                )
            return list(needed)
        # A column that bears the exact name of one of the model's cannot stand in for another.
        known = set(names)
        spare = Table(self.origin, tuple("" if n in known else n for n in self.names), (), _NONE)
        found = {
            i: [j for j, name in enumerate(self.names) if name == names[i]]
            or spare.matches(names[i])
            for i in needed
        }
        if missing := [names[i] for i in needed if not found[i]]:
            raise InputError(
                f"{self.origin.source} lacks the column{'s' * (len(missing) > 1)} "
                f"{listed(missing)}, which the model reads. It has {listed(self.names)}. "
                "Add or rename what is missing."
            )
        return [self.only(found[i]) for i in needed]

    def only(self, namesakes: Sequence[int]) -> int:
        """Return the first of some columns of one name, provided that the rest are copies."""
        first, *rest = namesakes
        if any(not self._spelled(first).equals(self._spelled(other)) for other in rest):
            raise InputError(
                f"{self.origin.source} has {len(namesakes)} different columns called "
                f"{self.names[first]!r}. Give each a name of its own."
            )
        return first

    def _spelled(self, column: int) -> pl.Series:
        text = as_text(self.cells(column))
        return text.cells.gather(text.spread(np.arange(len(text.cells))))


_NONE = pl.Series(dtype=pl.Int64)


def as_inputs(X: Any) -> Inputs:
    """Return a view of a `Table`, a pandas or Polars frame, an array or a list of rows."""
    if isinstance(X, Inputs):
        return X
    if isinstance(X, Table):
        return Inputs(X.names, len(X), lambda i: Text(X.columns[i]), file=X)
    if isinstance(X, pl.DataFrame):
        return Inputs(_names(X), len(X), lambda i: from_polars(X.to_series(i)))
    if is_pandas(X):
        if X.columns.dtype.kind == "i" and list(X.columns) == list(range(X.shape[1])):
            names, named = array_names(X.shape[1]), False
        else:
            names, named = _names(X), True
        columns = [column for _, column in X.items()]
        return Inputs(names, len(X), lambda i: from_pandas(_real(columns[i])), named)
    array = _array(X)
    return Inputs(array_names(array.shape[1]), len(array), lambda i: from_numpy(array[:, i]), False)


def array_names(count: int) -> tuple[str, ...]:
    """Return the names that an array's columns go by."""
    return tuple(f"x{i}" for i in range(count))


def _names(frame: Any) -> tuple[str, ...]:
    return tuple(str(name).strip() for name in list(frame.columns))


def _array(X: Any) -> np.ndarray:
    if hasattr(X, "toarray"):
        raise InputError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    # As objects, a row's numbers stay numbers beside its text.
    array = _real(np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X))
    if array.ndim != 2:
        raise InputError(
            f"X must be a DataFrame, a 2D array or a list of rows of one length, but it is a "
            f"{type(X).__name__} of shape {array.shape}. Reshape your data: one row is [row]."
        )
    return array


def _real(values: Any) -> Any:
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give X the real and imaginary parts apart.")
    return values
