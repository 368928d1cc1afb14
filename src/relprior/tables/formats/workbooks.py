"""Read the sheets of a workbook (xlsx, xls or ods) as cells of text."""

import datetime
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from relprior.errors import InputError
from relprior.tables.formats.archives import is_zip, members
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.frames import spelled_duration
from relprior.tables.limits import check_bytes, check_cells, check_shape, check_text, too_large
from relprior.tables.table import Grid, Origin, folded, listed, trimmed

_XLS_CELL_BYTES = 6  # The least that a filled cell takes.
_BATCH_CELLS = 20_000
_ODS_ROWS = 2**20  # calamine drops any rows below these, without a word.
_ODS_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")


def is_workbook(data: bytes) -> bool:
    """Say whether `data` begins as a workbook does."""
    return is_zip(data) or data.startswith(b"\xd0\xcf\x11\xe0")


def read_sheets(source: str, data: bytes, wanted: str | None) -> dict[str, Grid]:
    """Return, by name, the sheet that is `wanted`, or else all the visible ones."""
    return isolated(_load, source, data, wanted, failure=too_large(source))


def _load(allow: Allow, source: str, data: bytes, wanted: str | None) -> dict[str, Grid]:
    parts = members(source, data) if is_zip(data) else {}
    if is_zip(data) and not {"xl/workbook.xml", "content.xml"} & set(parts):
        raise InputError(
            f"{source} is an archive, but neither an xlsx or ods workbook nor a single "
            "zipped table. Save the table as CSV, TSV, xlsx or Parquet."
        )
    size = sum(parts.values()) or len(data)
    allow(0 if parts else size // _XLS_CELL_BYTES, size)
    grids, cells, text = {}, 0, 0
    for sheet in _sheets(source, data, wanted):
        rows, columns = (last + 1 for last in sheet.end or (-1, -1))
        check_shape(source, rows, columns)
        check_cells(source, cells := cells + rows * columns)
        is_ods = "content.xml" in parts
        if is_ods and rows >= _ODS_ROWS:
            raise InputError(
                f"{source} spans at least {rows:,} rows, and the limit for ods is "
                f"{_ODS_ROWS - 1:,}. Save it as CSV, or delete stray cells far from the table."
            )
        allow(cells, size + text)
        grids[sheet.name] = grid = _grid(source, sheet, _spelled_ods if is_ods else _spelled)
        check_bytes(source, text := text + check_text(source, grid.cells))
    return grids


def _sheets(source: str, data: bytes, wanted: str | None) -> Iterator[CalamineSheet]:
    try:
        book = load_workbook(io.BytesIO(data))
        if wanted is None:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        elif not (names := [name for name in book.sheet_names if folded(name) == folded(wanted)]):
            raise InputError(
                f"{source} has no sheet {wanted!r}. Choose among {listed(book.sheet_names)}."
            )
        yield from map(book.get_sheet_by_name, names)
    except CalamineError as error:
        # calamine has a limit of its own, above ours.
        if requested := re.search(r"(\d+) cells requested", str(error)):
            check_cells(source, int(requested[1]))
        raise InputError(
            f"{source} is not a workbook that can be read: it is damaged, or has a password "
            f"({error!s:.200}). Save it again as xlsx or CSV."
        ) from error


def _grid(source: str, sheet: CalamineSheet, spell: Callable[[Any], str]) -> Grid:
    """Return the rows that hold anything: a stray cell far below brings a million empty ones."""
    filled = ((i, row) for i, row in enumerate(sheet.iter_rows(), 1) if row.count("") < len(row))
    batches = [pl.DataFrame(schema={str(i): pl.String for i in range(sheet.width)})]
    positions: list[int] = []
    size = 0
    while batch := dict(islice(filled, 1 + _BATCH_CELLS // max(sheet.width, 1))):
        columns = enumerate(zip(*batch.values(), strict=True))
        texts = {str(i): list(map(spell, values)) for i, values in columns}
        check_bytes(source, size := size + sum(sum(map(len, text)) for text in texts.values()))
        batches.append(pl.DataFrame(texts))
        positions.extend(batch)
    cells = trimmed(pl.concat(batches, rechunk=True))
    origin = Origin(f"{source}, sheet {sheet.name!r}")
    return Grid(origin, cells, pl.Series(positions, dtype=pl.Int64))


def _spelled(value: Any) -> str:
    """Spell a value as a spreadsheet shows it: numbers to 15 digits, times to a millisecond."""
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case float():
            text = f"{value:.15g}"
            return f"{value:.9f}".rstrip("0") if "e-" in text and round(value, 9) == value else text
        case datetime.datetime() | datetime.time() if value.microsecond:
            return str(value)[:-3]
        case datetime.timedelta():
            return spelled_duration(value)
    return str(value).removesuffix(" 00:00:00")


def _spelled_ods(value: Any) -> str:
    """calamine leaves a duration that is no time of day as ods stores it: `PT30H05M00S`."""
    if isinstance(value, str) and (found := _ODS_DURATION.fullmatch(value)):
        hours, minutes, seconds = (float(found[1] + part) for part in found.groups()[1:])
        value = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return _spelled(value)
