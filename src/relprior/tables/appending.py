"""Add rows to a text table, or take some out, and leave the rest as its owner saved it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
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
from relprior.tables.table import Grid, Table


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
        return _parsed(self.path, self.text)[1]

    def spelled(self, rows: Sequence[Mapping[str, str]]) -> list[str]:
        """Return the text of new rows, with each cell in the column of its name."""
        (grid, table), texts = _parsed(self.path, self.text), []
        for cells in rows:
            named = {table.names[table.find(name)]: cell for name, cell in cells.items()}
            header = next((row for row in grid.cells.iter_rows() if set(named) <= set(row)), None)
            if header is None:
                raise InputError(
                    f"Cannot add a row to {self.path}. Give it a plain header: {','.join(cells)}"
                )
            writer = csv.writer(line := io.StringIO(), delimiter=grid.separator)
            writer.writerow(named.get(name, "") for name in header)
            texts.append(line.getvalue().removesuffix("\r\n"))
        return texts

    def with_columns(self, cells: Mapping[str, str]) -> "TextTable":
        """Put columns before the others, each with one cell in all its rows."""
        (grid, table), lines = _parsed(self.path, self.text), self._lines()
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

    def with_rows(self, rows: Sequence[str]) -> "TextTable":
        """Add the text of some rows below the last."""
        table, lines = self.table(), self._lines()
        end = found[0] if (found := re.search(r"\r\n?|\n", self.text)) else "\n"
        below = self._spans([table.positions[-1]])[0].stop if len(table) else len(lines)
        above = "".join(lines[:below]).rstrip("\r\n")
        return replace(self, text=end.join([above, *rows, "".join(lines[below:])]))

    def without_rows(self, positions: Sequence[int]) -> tuple["TextTable", list[str]]:
        """Take out the rows that begin on some lines, counted from 1. Return their text too."""
        lines, spans = self._lines(), self._spans(positions)
        taken = ["".join(lines[span]).rstrip("\r\n") for span in spans]
        for span in sorted(spans, key=lambda each: -each.start):
            del lines[span]
        return replace(self, text="".join(lines)), taken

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

    def _spans(self, positions: Sequence[int]) -> list[slice]:
        """Return the lines of the rows that begin on some lines: a quoted cell may span several."""
        separator, lines = _parsed(self.path, self.text)[0].separator, self._lines()

        def span(first: int) -> slice:
            next(reader := csv.reader(lines[first:], delimiter=separator, skipinitialspace=True))
            return slice(first, first + reader.line_num)

        return [span(position - 1) for position in positions]


@lru_cache(maxsize=2)
def _parsed(path: Path, text: str) -> tuple[Grid, Table]:
    """Cached, since one change looks at a text several times, and the next begins with its end."""
    grid = read_delimited(str(path), text)
    return grid, find_table(grid)
