"""Two records side by side in the terminal, with their differences marked."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from relprior.cli.terminal import printable
from relprior.records.features.columns import joined
from relprior.records.features.fields import Field, in_order, unused_columns
from relprior.records.features.values import canonical
from relprior.records.review.differences import marked
from relprior.records.summary import title
from relprior.records.tables import Side, Tables

_LONGEST = 400
_WORD = re.compile(r"(?:[^\W_]|\\|[^\x00-\x7f\s])+")


@dataclass(frozen=True, eq=False)
class PairView:
    """Shows any two records of some tables."""

    tables: Tables
    fields: Sequence[Field]

    def of(self, left: int, right: int) -> Table:
        """Return a row for each field, then one for each column that is not compared."""
        sides = self.tables.side_of(left), self.tables.side_of(right)
        rows = left - sides[0].first, right - sides[1].first
        view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        view.add_column(overflow="fold", max_width=24)
        view.add_column(no_wrap=True, min_width=2)
        for side, row in zip(sides, rows, strict=True):
            heading = _text(f"{side.table.origin.source}: {side.ids[row]}")
            view.add_column(heading, overflow="fold")
        for name, cells, values in self._fields:
            a, b = cells[left], cells[right]
            a_value, b_value = values.gather([left, right])
            if not (a and b):
                view.add_row(_text(name), "", _text(a), _text(b))
            elif a == b or (a_value and a_value == b_value):
                view.add_row(_text(name), "=", _text(a), _text(b))
            else:
                view.add_row(_text(name), "!=", highlighted(a, b), highlighted(b, a))
        for name, columns in self._others.items():
            pairs = zip(sides, rows, strict=True)
            shown = (_text(columns[side][row] if side in columns else "") for side, row in pairs)
            view.add_row(_text(name), "", *shown, style="dim")
        return view

    @cached_property
    def _fields(self) -> list[tuple[str, pl.Series, pl.Series]]:
        """Each field's title, its cells, and the values that they spell."""
        found = []
        for field in (self.fields[k] for k in in_order(self.fields, self.tables)):
            columns = field.columns(self.tables)
            found.append((title(field), joined(columns), canonical(field.kind, columns)))
        return found

    @cached_property
    def _others(self) -> dict[str, dict[Side, pl.Series]]:
        others: dict[str, dict[Side, pl.Series]] = {}
        for side in self.tables.sides:
            for name in unused_columns(side, self.fields):
                others.setdefault(name, {})[side] = side.table.columns[side.table.names.index(name)]
        return others


def highlighted(cell: str, other: str) -> Text:
    """Put brackets around the words that `other` lacks, and underline their odd letters."""
    text, end = _text(cell), 0
    runs: list[tuple[int, int]] = []
    for piece in marked(text.plain, _text(other).plain, len(text)):
        start, end = end, end + len(piece.text)
        if not piece.differs:
            continue
        text.stylize("underline", start, end)
        words = [w for w in _WORD.finditer(text.plain) if w.start() < end and start < w.end()]
        first, last = (words[0].start(), words[-1].end()) if words else (start, end)
        if runs and not text.plain[runs[-1][1] : first].strip(" -./,'"):
            first = runs.pop()[0]
        runs.append((first, last))
    pieces = text.divide([edge for run in runs for edge in run])
    return Text().join(
        Text.assemble("[", piece, "]", style="bold yellow") if i % 2 else piece
        for i, piece in enumerate(pieces)
    )


def _text(cell: str) -> Text:
    """Return a cell as one line of limited length, in which nothing is markup or a control."""
    line = " ".join(unicodedata.normalize("NFC", cell).split())
    return Text(printable(line if len(line) <= _LONGEST else line[:_LONGEST] + "...", sys.stdout))
