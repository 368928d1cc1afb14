"""Write a table in the format that a file's extension asks for."""

import io
import os
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from relprior.errors import InputError, RelpriorWarning
from relprior.storage.atomic import atomic_write, check_writable
from relprior.tables.table import Table, folded, quoted

Columns = Sequence[tuple[str, pl.Series]]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet")
TYPED_SUFFIXES = (".xlsx", ".parquet")
_UNWRITTEN_SUFFIXES = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".gz", ".zip", ".safetensors")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_575, 16_384, 32_767
# A sign begins a formula unless only a number or a telephone number follows it.
_FORMULA = r"^[=@]|^[-+].*[^\d\s.,()eE%+\-\p{Sc}]"


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, to write over an input or where no file can be."""
    for source in inputs:
        with suppress(OSError):  # Whatever is wrong with either path has a message of its own.
            if path.is_file() and path.samefile(source):
                raise InputError(
                    f"Writing {path} would destroy the input {source}. Choose a new name."
                )
    check_writable(path)


def check_table_name(path: str | os.PathLike[str]) -> None:
    """Refuse an extension that promises a format which `write_table` does not write."""
    if Path(path).suffix.lower() in _UNWRITTEN_SUFFIXES:
        raise InputError(f"Cannot write a table as {path}. Use .csv, .tsv, .xlsx or .parquet.")


def write_table(path: str | os.PathLike[str], columns: Columns, *, retype: bool = True) -> None:
    """Write named columns as xlsx, Parquet, TSV or, for any other extension, CSV.

    In the first two, text that spells plain numbers becomes numbers, unless `retype` is false.
    """
    check_table_name(path)
    suffix = Path(path).suffix.lower()
    if suffix in TYPED_SUFFIXES:
        columns = [(name, _typed(cells, retype)) for name, cells in columns]
    with atomic_write(path) as file:
        if suffix == ".xlsx":
            _write_xlsx(file, columns)
        elif suffix == ".parquet":
            typed: dict[str, pl.Series] = {}
            for name, cells in columns:
                typed[unused_name(name, typed) if name in typed else name] = cells
            # By way of memory, since Polars reports a full disk as an error in its own work.
            pl.DataFrame(typed).write_parquet(content := io.BytesIO())
            file.write(content.getbuffer())
        else:
            file.write(delimited_text(columns, "\t" if suffix == ".tsv" else ",").encode())


def delimited_text(columns: Columns, separator: str = ",") -> str:
    """Return CSV with each cell as it is spelled. Warn if a spreadsheet would run one."""
    # The header is written as a row, since a frame's names could not repeat.
    lines = pl.DataFrame(
        {
            str(i): pl.Series([name]).append(cells.cast(pl.String)).replace("", None)
            for i, (name, cells) in enumerate(columns)
        }
    )
    for cells in lines:
        if len(formulas := cells.filter(is_formula(cells))):
            warnings.warn(
                f"A spreadsheet would take the cell {quoted(formulas[0])} for a formula. "
                "To open the result in one, write it as .xlsx, where such cells stay text.",
                RelpriorWarning,
                stacklevel=2,
            )
            break
    return lines.write_csv(include_header=False, separator=separator)


def is_formula(cells: pl.Series) -> pl.Series:
    """Say of each cell of text whether a spreadsheet would run it, on opening a CSV file."""
    return cells.str.contains(_FORMULA)


def defused(columns: dict[str, pl.Series], ids: Sequence[str]) -> tuple[dict[str, pl.Series], int]:
    """Put an apostrophe before each cell that a spreadsheet would run, and count them.

    Copies of records are for people to read. The columns of `ids` are for joining, and stay.
    """
    safe, count = {}, 0
    for name, cells in columns.items():
        if name not in ids and cells.dtype == pl.String and (runs := is_formula(cells)).any():
            cells, count = ("'" + cells).zip_with(runs, cells), count + int(runs.sum())
        safe["'" + name if is_formula(pl.Series([name]))[0] else name] = cells
    return safe, count


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Return `name`, or the first of `name_2`, `name_3` and so on that is not taken."""
    used = set(map(folded, taken))
    candidates = (name, *(f"{name}_{i}" for i in range(2, len(used) + 2)))
    return next(candidate for candidate in candidates if folded(candidate) not in used)


def named_apart(added: dict[str, pl.Series], table: Table) -> dict[str, pl.Series]:
    """Return columns to add to a table, all with one suffix if it has any of their names."""
    suffix, count = "", 1
    while any(table.matches(name + suffix) for name in added):
        count += 1
        suffix = f"_{count}"
    if suffix:
        taken = " or ".join(name for name in added if table.matches(name))
        warnings.warn(
            f"{table.origin.source} has a column called {taken} already, "
            f"so the new ones are {' and '.join(name + suffix for name in added)}.",
            RelpriorWarning,
            stacklevel=2,
        )
    return {name + suffix: cells for name, cells in added.items()}


def _typed(cells: pl.Series, retype: bool) -> pl.Series:
    """Make empty cells null. Convert the column to numbers if that changes no cell's spelling."""
    if cells.dtype != pl.String:
        return cells
    cells = cells.replace("", None)
    is_plain = cells.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$")
    if retype and cells.count() and (is_plain & (cells.str.count_matches(r"\d") <= 15)).all():
        numbers = cells.cast(pl.Float64 if cells.str.contains(r"\.").any() else pl.Int64)
        if (numbers.cast(pl.String).str.strip_suffix(".0") == cells).all():
            return numbers
    return cells


def _write_xlsx(file: BinaryIO, columns: Columns) -> None:
    import xlsxwriter

    texts = [cells for _, cells in columns if cells.dtype == pl.String]
    if (
        len(columns[0][1]) > _XLSX_ROWS
        or len(columns) > _XLSX_COLUMNS
        or any((cells.str.len_chars() > _XLSX_CHARACTERS).any() for cells in texts)
    ):
        raise InputError(
            f"A sheet holds at most {_XLSX_ROWS:,} rows, {_XLSX_COLUMNS:,} columns and "
            f"{_XLSX_CHARACTERS:,} characters in a cell. Write this table as .csv or .parquet."
        )
    # XlsxWriter leaves its temporary files behind when it fails or is interrupted.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(content := _Archive(), options)
        try:
            _fill_sheet(book, columns)
            book.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            raise OSError(
                f"{error}, in the temporary folder {tempfile.gettempdir()} (TMPDIR moves it)"
            ) from error
    file.write(content.getvalue())


class _Archive(io.BytesIO):
    """Stays open, since the ZipFile of a failed workbook writes to it when it is collected."""

    def close(self) -> None:
        pass


def _fill_sheet(book: Any, columns: Columns) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for i, (name, _) in enumerate(columns):
        sheet.set_column(i, i, min(max(len(name) + 2, 12), 40))
        sheet.write_string(0, i, name, bold)
    for row, values in enumerate(zip(*(cells for _, cells in columns), strict=True), start=1):
        for i, value in enumerate(values):
            # The general `write` would make formulas and links of some strings.
            if isinstance(value, str):
                sheet.write_string(row, i, value)
            elif value is not None:
                sheet.write_number(row, i, value)
