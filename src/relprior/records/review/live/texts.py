"""The cells of all the records, column by column: to show, to sum up in a line and to search."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.fields import Field, in_order, unused_columns
from relprior.records.sources import joined_cells
from relprior.records.summary import title
from relprior.records.tables import Tables

_LINE = 200
"""Characters of a record that is summed up."""


class Texts:
    """`names` are of the fields, whose numbers are `fields`, and then of the other columns."""

    def __init__(self, tables: Tables, fields: Sequence[Field]) -> None:
        self._tables, self.fields = tables, in_order(fields, tables)
        unused = [unused_columns(side, fields) for side in tables.sides]
        others = list(dict.fromkeys(name for own in unused for name in own))
        self.names = [title(fields[k]) for k in self.fields] + others
        self._naming = [place for place, k in enumerate(self.fields) if fields[k].kind == "name"]

        positions = [fields[k].positions(tables) for k in self.fields]
        for name in others:
            sides = zip(tables.sides, unused, strict=True)
            positions.append(
                [[s.table.names.index(name)] if name in own else [] for s, own in sides]
            )
        self._cells = pl.DataFrame(
            {
                str(k): pl.concat(map(joined_cells, (side.table for side in tables.sides), each))
                for k, each in enumerate(positions)
            }
        ).rechunk()
        everything = self._cells.with_columns(id=tables.ids)
        self._searched = _folded(everything.select(pl.concat_str(pl.all(), separator=" "))[:, 0])
        self._filled = self._cells.select(pl.sum_horizontal(pl.all() != ""))[:, 0].to_numpy()

    def cells(self, record: int) -> tuple[str, ...]:
        return self._cells.row(record)

    def name(self, record: int) -> dict[str, Any]:
        """Return a record's number, its id and, if there are several, its table."""
        tables, record = self._tables, int(record)
        table = tables.side_of(record).name if len(tables.sides) > 1 else None
        return {"record": record, "id": tables.ids[record], "table": table}

    def fullest(self, records: NDArray[np.intp]) -> int:
        return int(records[np.argmax(self._filled[records])])

    def summary(self, record: int) -> dict[str, str]:
        """Return a title, of the names or else the first value, and the rest as a caption."""
        filled = {k: cell for k, cell in enumerate(self.cells(record)) if cell}
        leading = [k for k in self._naming if k in filled][:2] or list(filled)[:1]
        heading = " ".join(filled.pop(k) for k in leading) or self._tables.ids[record]
        return {"title": heading[:_LINE], "caption": " · ".join(filled.values())[:_LINE]}

    def search(self, words: str) -> NDArray[np.intp]:
        """Return the records that hold all these words, whatever their case and accents."""
        records = np.arange(len(self._searched))
        for word in _folded(pl.Series([words]))[0].split():
            records = records[self._searched[records].str.contains(word, literal=True).to_numpy()]
        return records


def _folded(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKD").str.replace_all(r"\p{Mn}", "").str.to_lowercase()
