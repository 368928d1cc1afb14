"""Read a Parquet file as a table of text."""

import io

import polars as pl

from relprior.errors import InputError
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.frames import spelled, stored
from relprior.tables.limits import MAX_BYTES, check_shape, check_text, too_large
from relprior.tables.table import Origin, Table, trimmed

_MAGIC = b"PAR1"
_TEXTS = (pl.String, pl.Binary, pl.Categorical, pl.Enum)


def is_parquet(data: bytes) -> bool:
    """Say whether `data` begins as a Parquet file does."""
    # A text file may begin with these letters too, but a binary field does not follow them.
    return data.startswith(_MAGIC) and (data.endswith(_MAGIC) or data[4:5] < b" ")


def read_parquet(source: str, data: bytes) -> Table:
    """Return the table in a Parquet file, less its empty rows."""
    table = isolated(_load, source, data, failure=too_large(source))
    check_text(source, table.columns)
    return table


def _load(allow: Allow, source: str, data: bytes) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        check_shape(source, rows, columns)
        # Polars does not tell the unpacked size, so there is room for a tenfold compression.
        allow(rows * columns, size := min(10 * len(data), MAX_BYTES))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{source} is a Parquet file that is damaged or cut short, or has a type that cannot "
            f"be read ({reason:.200}). Copy it again, or save it as CSV."
        ) from error
    # A long value that is stored once can stand in every row.
    size += check_text(source, (column for column in map(stored, frame) if column.dtype in _TEXTS))
    allow(rows * columns, size)
    cells = trimmed(pl.DataFrame({str(i): spelled(column) for i, column in enumerate(frame)}))
    names = tuple(name.strip() for name in frame.columns)
    positions = pl.int_range(1, frame.height + 1, eager=True)
    filled = cells.select(pl.any_horizontal(False, pl.all() != "")).to_series()
    return Table(Origin(source), names, tuple(cells.filter(filled)), positions.filter(filled))
