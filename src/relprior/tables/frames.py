"""Between pandas or Polars frames and tables of text."""

import sys
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.tables.table import Origin, Table, trimmed

Frame = Any
"""A pandas or Polars DataFrame. pandas is not a dependency, so it cannot be named."""


def as_table(frame: Frame | Table, source: str) -> Table:
    """Return a frame's values as text, row for row. `source` is its name in messages."""
    if isinstance(frame, Table):
        return frame
    if isinstance(frame, pl.DataFrame):
        columns = [column.alias("") for column in frame]  # Polars takes ^a$ for a pattern.
    elif _is_pandas(frame):
        frame = _with_index(frame)
        columns = [_from_pandas(column) for _, column in frame.items()]
    else:
        raise InputError(
            f"{source} must be a pandas or Polars DataFrame, but it is a {type(frame).__name__}. "
            "Read or collect it first."
        )
    cells = trimmed(pl.DataFrame({str(i): spelled(column) for i, column in enumerate(columns)}))
    names = tuple(str(name).strip() for name in frame.columns)
    return Table(Origin(source), names, tuple(cells), pl.int_range(1, len(frame) + 1, eager=True))


def as_frame(columns: dict[str, Any], like: Frame | Table) -> Frame:
    """Return arrays, and series from `gathered`, as a frame of the same kind as `like`."""
    return sys.modules["pandas"].DataFrame(columns) if _is_pandas(like) else pl.DataFrame(columns)


def gathered(frame: Frame | Table, column: int, rows: NDArray[np.integer]) -> Any:
    """Return some values of a column, with the type that they have in the frame."""
    if isinstance(frame, Table):
        return frame.columns[column].gather(rows)
    if isinstance(frame, pl.DataFrame):
        return frame.to_series(column).alias("").gather(rows)
    return _with_index(frame).iloc[rows, column].reset_index(drop=True)


def spelled(column: pl.Series) -> pl.Series:
    """Return a column of any type as text."""
    kind = column.dtype
    if kind.is_float():
        # pandas stores whole numbers as floats once one is missing, and a missing one as NaN.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind == pl.Boolean:
        return column.cast(pl.String).str.to_uppercase()
    if isinstance(kind, pl.Datetime):
        text = column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if kind.time_zone else ""))
        return text.str.strip_suffix(" 00:00:00")
    if kind == pl.Binary:
        return pl.Series([(b or b"").decode("utf-8", "backslashreplace") for b in column])
    if kind.is_nested() or kind == pl.Duration:
        return pl.Series(["" if v is None else str(v) for v in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _is_pandas(frame: object) -> bool:
    return isinstance(frame, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _with_index(frame: Frame) -> Frame:
    """Make columns of a pandas index that has a name, as one from `set_index("id")` has."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _from_pandas(column: Any) -> pl.Series:
    """Convert a series without PyArrow, which Polars would ask for."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series(
        [None if missing else _text(value) for value, missing in pairs], dtype=pl.String
    )


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value).removesuffix(" 00:00:00")
