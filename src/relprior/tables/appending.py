"""Add a row to a text table, or take one out, and leave the rest as its owner saved it."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from relprior.errors import InputError
from relprior.storage.atomic import atomic_write
from relprior.tables.formats.archives import unpack
from relprior.tables.formats.delimited import read_delimited
from relprior.tables.formats.encoding import decode
from relprior.tables.formats.parquet import is_parquet
from relprior.tables.formats.workbooks import is_workbook
from relprior.tables.header import find_table
from relprior.tables.reading import read_bytes
from relprior.tables.table import Table


@dataclass(frozen=True)
class TextTable:
    """The text of a CSV file or its like, and how it is stored."""

    path: Path
    text: str
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> "TextTable":
        source = str(path)
        data = read_bytes(source)
        if is_workbook(data) or is_parquet(data) or unpack(source, data) != data:
            raise InputError(
                f"{path} is a workbook, Parquet or an archive, and rows are added only to "
                "plain text. Save it as CSV."
            )
        text, encoding = decode(source, data)
        return cls(path, text.rstrip("\x1a"), encoding)

    def table(self) -> Table:
        """Return what `read_table` would find in the text."""
        return find_table(read_delimited(str(self.path), self.text))

    def with_row(self, cells: Mapping[str, str]) -> "TextTable":
        """Add a row below the last, with each cell in the column of its name."""
        grid = read_delimited(str(self.path), self.text)
        table = find_table(grid)
        named = {table.names[table.find(name)]: cell for name, cell in cells.items()}
        header = next((row for row in grid.cells.iter_rows() if set(named) <= set(row)), None)
        if header is None:
            raise InputError(
                f"Cannot add a row to {self.path}. Give it a plain header: {','.join(cells)}"
            )
        line = io.StringIO()
        csv.writer(line, delimiter=grid.separator).writerow(named.get(name, "") for name in header)
        end = found[0] if (found := re.search(r"\r\n?|\n", self.text)) else "\n"
        lines = self._lines()
        below = self._end_of(table.positions[-1]) if len(table) else len(lines)
        above = "".join(lines[:below]).rstrip("\r\n")
        row = line.getvalue().removesuffix("\r\n")
        return replace(self, text=above + end + row + end + "".join(lines[below:]))

    def with_columns(self, cells: Mapping[str, str]) -> "TextTable":
        """Put columns before the others, each with one cell in all its rows."""
        grid = read_delimited(str(self.path), self.text)
        table, lines = find_table(grid), self._lines()
        rows = zip(grid.positions, grid.cells.iter_rows(), strict=True)
        header = next((line for line, row in rows if set(table.names) - {""} <= set(row)), None)
        if header is None:
            raise InputError(f"Cannot add columns to {self.path}. Give it a plain header.")
        for places, row in (([header], cells), (table.positions, cells.values())):
            start = io.StringIO()
            csv.writer(start, delimiter=grid.separator, lineterminator="").writerow([*row, ""])
            for line in places:
                lines[line - 1] = start.getvalue() + lines[line - 1]
        return replace(self, text="".join(lines))

    def without_row(self, position: int) -> "TextTable":
        """Take out the row that begins on a line, counted from 1."""
        lines = self._lines()
        return replace(self, text="".join(lines[: position - 1] + lines[self._end_of(position) :]))

    def write(self) -> None:
        """Store the text, atomically. One that its code page cannot hold becomes UTF-8."""
        try:
            data = self.text.encode(self.encoding)
        except UnicodeEncodeError:
            data = self.text.encode("utf-8-sig")
        with atomic_write(self.path) as file:
            file.write(data)

    def _lines(self) -> list[str]:
        return io.StringIO(self.text, newline="").readlines()

    def _end_of(self, position: int) -> int:
        """Return the last line of the row that begins on a line: a quoted cell may span several."""
        grid = read_delimited(str(self.path), self.text)
        reader = csv.reader(
            self._lines()[position - 1 :], delimiter=grid.separator, skipinitialspace=True
        )
        next(reader)
        return position - 1 + reader.line_num
