"""A table as it was saved: every cell is text, and every row knows where it came from."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from relprior.errors import InputError

PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__")


@dataclass(frozen=True, eq=False)
class Origin:
    """The file or sheet that cells came from, as messages name it."""

    source: str
    unit: str = "row"
    # Whether the format itself says that 1.234 is a little over one, not over a thousand.
    decimal_point: bool = True
    # Whether `source` describes a frame, as "The left table" does, and is no file's name.
    described: bool = False

    @property
    def mid_sentence(self) -> str:
        """The source, as it is written where no sentence starts."""
        return self.source[0].lower() + self.source[1:] if self.described else self.source

    def place(self, position: int) -> str:
        """Name a line of a text file or a row of a sheet."""
        return f"{self.source}, {self.unit} {position}"


@dataclass(frozen=True, eq=False)
class Grid:
    """All the cells of a file or sheet, before the table has been found among them."""

    origin: Origin
    cells: pl.DataFrame
    positions: pl.Series
    # How many fields each line has. Only text files can be ragged.
    widths: pl.Series | None = None
    separator: str = ","


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text, with "" for an empty cell. Names may be empty or repeated.

    `positions[i]` is the line or row of the file, counted from 1, on which row i begins.
    """

    origin: Origin
    names: tuple[str, ...]
    columns: tuple[pl.Series, ...]
    positions: pl.Series

    def __len__(self) -> int:
        return len(self.positions)

    def only(self, columns: Sequence[int]) -> "Table":
        """Return the table of some columns, in that order."""
        names, cells = (self.names[i] for i in columns), (self.columns[i] for i in columns)
        return Table(self.origin, tuple(names), tuple(cells), self.positions)

    def place(self, row: int, column: int) -> str:
        """Return a cell's file, line and column name, for a message."""
        return f"{self.origin.place(self.positions[row])}, column {self.names[column]!r}"

    def matches(self, name: str) -> list[int]:
        """Return the columns called `name`: exactly, or else by the nearest looser spelling."""
        for spell in (str, folded, squeezed):
            wanted = spell(name)
            found = [i for i, other in enumerate(self.names) if spell(other) == wanted]
            if found and wanted:
                return found
        return []

    def find(self, name: str) -> int:
        """Return the one column called `name`, whatever its letter case and spacing."""
        found = self.matches(name)
        if not found:
            close = difflib.get_close_matches(name, self.names, n=1, cutoff=0.8)
            fix = f"Is {close[0]!r} the one?" if close else "Check the name and the header."
            raise InputError(
                f"{self.origin.source} has no column {name!r}. "
                f"Its columns are {listed(self.names)}. {fix}"
            )
        if not all(self.columns[i].equals(self.columns[found[0]]) for i in found[1:]):
            raise InputError(
                f"{self.origin.source} has {len(found)} different columns called {name!r}. "
                "Give each a name of its own."
            )
        return found[0]


def data_columns(table: Table) -> list[int]:
    """Return the columns that have both a name and content. A frame's saved index is left out."""
    return [
        i
        for i, name in enumerate(table.names)
        if not UNNAMED.fullmatch(folded(name)) and (table.columns[i] != "").any()
    ]


def folded(text: str) -> str:
    """Return `text` without its letter case, stray spaces or choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def squeezed(name: str) -> str:
    """Return a spelling that `Unit Price`, `unit_price` and `unitPrice` share."""
    # Between digits a separator matters: x_1_11 is not x_11_1.
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"[\s_.-]+", " ", folded(name)))


def trimmed(cells: pl.DataFrame) -> pl.DataFrame:
    """Strip the padding from cells of text, and make missing ones empty."""
    return cells.select(pl.all().str.strip_chars(PADDING).fill_null(""))


def quoted(cell: str) -> str:
    """Quote a cell for a message, cut short if it is long."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def listed(texts: Iterable[str], most: int = 12) -> str:
    """Quote the first few of `texts` for a message."""
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest
