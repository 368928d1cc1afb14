"""Parquet files: check the sizes that the footer declares, then spell each value as text."""

import io
from typing import Any

import polars as pl

from relprior.errors import InputError
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.frames import spelled
from relprior.tables.limits import check_bytes, check_shape, check_text
from relprior.tables.table import Origin, Table, trimmed

MAGIC = b"PAR1"
# Field numbers in parquet.thrift, of FileMetaData, RowGroup, ColumnChunk and ColumnMetaData.
_ROWS, _ROW_GROUPS = 3, 4
_CHUNKS, _GROUP_ROWS = 1, 3
_METADATA = 3
_VALUES, _UNPACKED_SIZE = 5, 6
_TEXTS = (pl.String, pl.Binary, pl.Categorical, pl.Enum)


def is_parquet(data: bytes) -> bool:
    """Say whether `data` begins as a Parquet file does."""
    # A text file may begin with these letters too, but a binary field does not follow them.
    return data.startswith(MAGIC) and (data.endswith(MAGIC) or data[4:5] < b" ")


def read_parquet(source: str, data: bytes) -> Table:
    """Read a Parquet file, whose column names need no finding."""
    damaged = f"{source} is a Parquet file that is damaged or cut short. Save or copy it again."
    try:
        cells, size = _declared(source, data)
    except InputError:
        raise
    except (LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(damaged) from error
    return isolated(_load, source, data, cells, size, failure=damaged)


def _load(allow: Allow, source: str, data: bytes, declared_cells: int, size: int) -> Table:
    allow(declared_cells, size)
    frame = pl.read_parquet(io.BytesIO(data))
    check_shape(source, *frame.shape)
    # A long value that is stored once can stand in every row.
    size += check_text(source, (column for column in frame if column.dtype in _TEXTS))
    allow(declared_cells, size)
    cells = pl.DataFrame({str(i): spelled(column) for i, column in enumerate(frame)})
    check_text(source, cells)
    cells = trimmed(cells)
    names = tuple(name.strip() for name in frame.columns)
    positions = pl.int_range(1, frame.height + 1, eager=True)
    filled = cells.select(pl.any_horizontal(False, pl.all() != "")).to_series()
    columns = tuple(cells.filter(filled))
    return Table(Origin(source), names, columns, positions.filter(filled))


def _declared(source: str, data: bytes) -> tuple[int, int]:
    """Return the values and unpacked bytes that the footer declares. Polars does not tell."""
    length = int.from_bytes(data[-8:-4], "little")
    if not data.endswith(MAGIC) or length > len(data):
        raise ValueError("no footer")
    footer = _struct(io.BytesIO(data[-8 - length : -8]))
    groups = footer[_ROW_GROUPS]
    chunks = [chunk[_METADATA] for group in groups for chunk in group[_CHUNKS]]
    rows = max(footer[_ROWS], sum(group[_GROUP_ROWS] for group in groups))
    columns = len(chunks) // max(len(groups), 1)
    # A cell of a list column holds many values.
    values = sum(chunk[_VALUES] for chunk in chunks)
    check_shape(source, rows, max(columns, values // max(rows, 1)))
    check_bytes(source, size := sum(chunk[_UNPACKED_SIZE] for chunk in chunks))
    return values, size + len(data)


def _struct(stream: io.BytesIO) -> dict[int, Any]:
    """Read a struct in Thrift's compact protocol, as values by field number."""
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _varint(stream) // 2
        # A true or false field is all in its header.
        fields[number] = kind == 1 if kind <= 2 else _value(stream, kind)
    return fields


def _value(stream: io.BytesIO, kind: int) -> Any:
    match kind:
        case 1 | 2 | 3:
            return stream.read(1)[0]
        case 4 | 5 | 6:
            # The sign is in the lowest bit, and sizes have none.
            return _varint(stream) // 2
        case 7:
            return stream.read(8)[7]
        case 8:
            return stream.read(_varint(stream) % 2**32)
        case 9 | 10:
            size, element = divmod(stream.read(1)[0], 16)
            return [_value(stream, element) for _ in range(size if size < 15 else _varint(stream))]
        case 12:
            return _struct(stream)
    raise ValueError(f"unknown Thrift type {kind}")


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        more, digit = divmod(stream.read(1)[0], 128)
        number += digit << shift
        if not more:
            return number
    raise ValueError("overlong number")
