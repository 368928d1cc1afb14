"""Turn a pandas or Polars frame into a table of text, and results back into a frame."""

import datetime
import sys
import uuid
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.tables.table import Origin, Table, trimmed

Frame = Any
"""A pandas or Polars DataFrame. pandas is not a dependency, so it cannot be named."""

_MOMENT = "%Y-%m-%d %H:%M:%S%.f"


def as_table(frame: Frame | Table, source: str) -> Table:
    """Return a frame's values as text, row for row. `source` is its name in messages."""
    if isinstance(frame, Table):
        return frame
    if isinstance(frame, pl.DataFrame):
        columns = [column.alias("") for column in frame]  # Polars takes ^a$ for a pattern.
    elif is_pandas(frame):
        frame = _with_index(frame)
        columns = [_from_pandas(column) for _, column in frame.items()]
    else:
        raise InputError(
            f"{source} must be a pandas or Polars DataFrame, but it is a {type(frame).__name__}. "
            "Read or collect it first."
        )
    cells = trimmed(pl.DataFrame({str(i): spelled(column) for i, column in enumerate(columns)}))
    names = tuple(str(name).strip() for name in frame.columns)
    origin = Origin(source, described=True)
    return Table(origin, names, tuple(cells), pl.int_range(1, len(frame) + 1, eager=True))


def as_frame(columns: dict[str, Any], like: Frame | Table) -> Frame:
    """Return arrays, and series from `gathered`, as a frame of the same kind as `like`."""
    return sys.modules["pandas"].DataFrame(columns) if is_pandas(like) else pl.DataFrame(columns)


def with_columns(frame: Frame, added: dict[str, pl.Series]) -> Frame:
    """Return a copy of a frame with more columns. A pandas frame keeps its index."""
    if is_pandas(frame):
        return frame.assign(**{name: cells.to_numpy() for name, cells in added.items()})
    return frame.hstack([cells.alias(name) for name, cells in added.items()])


def gathered(frame: Frame | Table, column: int, rows: NDArray[np.integer]) -> Any:
    """Return some values of a column, with the type that they have in the frame."""
    if isinstance(frame, Table):
        return frame.columns[column].gather(rows)
    if isinstance(frame, pl.DataFrame):
        return frame.to_series(column).alias("").gather(rows)
    return _with_index(frame).iloc[rows, column].reset_index(drop=True)


def spelled(column: pl.Series) -> pl.Series:
    """Return a column of any type as text."""
    column = stored(column)
    kind = column.dtype
    if kind.is_float():
        # pandas stores whole numbers as floats once one is missing, and a missing one as NaN.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind == pl.Boolean:
        return column.cast(pl.String).str.to_uppercase()
    if isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
        # Polars formats only zones that have a name.
        offset = datetime.datetime.strptime(str(kind.time_zone), "%z").utcoffset()
        local = column.to_physical().cast(pl.Datetime(kind.time_unit)) + offset
        return local.dt.to_string(f"{_MOMENT}{kind.time_zone}")
    if isinstance(kind, pl.Datetime):
        text = column.dt.to_string(_MOMENT + ("%:z" if kind.time_zone else ""))
        return text.str.strip_suffix(" 00:00:00")
    if kind == pl.Binary:
        return pl.Series(_spelled_bytes([value or b"" for value in column]), dtype=pl.String)
    if kind.is_nested() or kind == pl.Duration:
        return pl.Series(
            ["" if v is None else spelled_value(v) for v in column.to_list()], dtype=pl.String
        )
    return column.cast(pl.String)


def stored(column: pl.Series) -> pl.Series:
    """Return a column of an Arrow extension type, such as JSON, as the plain type that holds it."""
    # Older versions of Polars have no such types, and give the plain one themselves.
    if not (hasattr(pl, "BaseExtension") and isinstance(column.dtype, pl.BaseExtension)):
        return column
    plain = column.ext.storage()
    return plain.cast(pl.Boolean) if column.dtype.ext_name() == "arrow.bool8" else plain


def spelled_duration(duration: datetime.timedelta) -> str:
    """Return hours, minutes and seconds, as in `03:04:00`, `30:05:00` and `-00:00:01.5`."""
    hours, rest = divmod(abs(duration), datetime.timedelta(hours=1))
    sign = "-" if duration.days < 0 else ""
    fraction = f".{rest.microseconds:06}".rstrip(".0")
    return f"{sign}{hours:02}:{rest.seconds // 60:02}:{rest.seconds % 60:02}{fraction}"


def _spelled_bytes(values: list[bytes]) -> list[str]:
    """Return bytes as UTF-8 text, or as UUIDs if they all have 16 bytes and are not text."""
    # Polars does not pass on Parquet's mark that a column holds UUIDs.
    if all(len(value) in (0, 16) for value in values) and not all(
        value.decode("utf-8", "surrogateescape").isprintable() for value in values
    ):
        return [str(uuid.UUID(bytes=value)) if value else "" for value in values]
    return [value.decode("utf-8", "backslashreplace") for value in values]


def is_pandas(frame: object) -> bool:
    """Say whether `frame` is a pandas DataFrame, without importing pandas."""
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
        [None if missing else spelled_value(value) for value, missing in pairs], dtype=pl.String
    )


def spelled_value(value: object) -> str:
    """Return one Python value as text."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, datetime.timedelta):
        return spelled_duration(value)
    return str(value).removesuffix(" 00:00:00")
