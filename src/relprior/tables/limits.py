"""How large a table may be. Each reader checks a size as soon as it knows it."""

from collections.abc import Iterable

import polars as pl

from relprior.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 50_000_000


def check_bytes(source: str, size: int) -> None:
    """Refuse a file that is, or unpacks to, `size` bytes or more, if that is too many."""
    if size > MAX_BYTES:
        raise InputError(
            f"{source} holds more than the limit of {MAX_BYTES // 2**20} MiB, counted unpacked. "
            "Split it into smaller files."
        )


def check_text(source: str, columns: Iterable[pl.Series]) -> int:
    """Return the bytes in columns of text, if not too many. A shared value counts each time."""
    texts = (c.cast(pl.String) if c.dtype != pl.Binary else c for c in columns)
    size = sum(int(text.cast(pl.Binary).bin.size().cast(pl.Int64).sum()) for text in texts)
    check_bytes(source, size)
    return size


def check_shape(source: str, rows: int, columns: int) -> None:
    """Refuse a table of too many rows, columns or cells."""
    _check_count(source, rows, MAX_ROWS, "rows")
    _check_count(source, columns, MAX_COLUMNS, "columns")
    check_cells(source, rows * columns)


def check_cells(source: str, cells: int) -> None:
    """Refuse too many cells, in one sheet or in several together."""
    _check_count(source, cells, MAX_CELLS, "cells")


def too_large(source: str) -> str:
    """Return the message for a file that crashed its reader, or ran it out of memory or time."""
    return (
        f"{source} cannot be loaded: it is damaged, spans at least {MAX_CELLS:,} cells, or holds "
        f"more than the limit of {MAX_BYTES // 2**20} MiB. Save it again, split it into smaller "
        "files, or delete stray cells far from the table."
    )


def _check_count(source: str, count: int, most: int, things: str) -> None:
    if count > most:
        raise InputError(
            f"{source} spans at least {count:,} {things}, and the limit is {most:,}. "
            "Split it into smaller files, or delete stray cells far from the table."
        )
