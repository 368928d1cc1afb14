"""The one table reader. It tells formats apart by content, whatever a file is called."""

import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relprior.errors import InputError
from relprior.tables.formats import parquet
from relprior.tables.formats.archives import read_bounded, unpack
from relprior.tables.formats.delimited import read_delimited
from relprior.tables.formats.encoding import decode
from relprior.tables.formats.workbooks import is_workbook, read_sheets
from relprior.tables.header import find_table
from relprior.tables.limits import check_bytes
from relprior.tables.table import Grid, Table, listed


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
    allow_empty: bool = False,
) -> Table:
    """Read the table in a text, workbook or Parquet file, with every cell as text.

    Of several sheets it takes the one named `sheet`, or else the only one that has the
    `expected` columns. `encoding` is that of a text file with no byte-order mark. A header
    with no rows below it is refused, unless `allow_empty` is true.
    """
    source = os.fspath(path)
    data = unpack(source, read_bytes(source))
    if is_workbook(data):
        table = find_table(_choose(source, read_sheets(source, data, sheet), expected))
    elif parquet.is_parquet(data):
        table = parquet.read_parquet(source, data)
    else:
        text, _ = decode(source, data, encoding)
        table = find_table(read_delimited(source, text))
    if len(table) == 0 and not allow_empty:
        raise InputError(
            f"{table.origin.source} has a header ({listed(table.names, 6)}) but no rows below it. "
            "Export it again with its data."
        )
    return table


def read_bytes(source: str) -> bytes:
    """Return a file's content, if it is within the limit."""
    try:
        with Path(source).open("rb") as file:
            check_bytes(source, os.fstat(file.fileno()).st_size)
            return read_bounded(source, file)
    except OSError as error:
        raise InputError(
            f"Cannot read {source}: {error.strerror or error}. Check the name of the file."
        ) from error


def _choose(source: str, grids: dict[str, Grid], expected: Sequence[str]) -> Grid:
    if len(grids) == 1:
        return next(iter(grids.values()))
    tables = {}
    for name, grid in grids.items():
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            if len(table := find_table(grid)):
                tables[name] = table
    fitting = [name for name, table in tables.items() if all(map(table.matches, expected))]
    choices = fitting or list(tables)
    if len(choices) != 1:
        raise InputError(
            f"{source} has {len(choices)} sheets that could be the table. "
            f"Choose among {listed(choices or grids)} with --sheet."
        )
    return grids[choices[0]]
