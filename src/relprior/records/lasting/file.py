"""The file of clusters, which a later run reads to keep its ids.

Format 1 has a table's id column, `cluster`, `cluster_size` and the cells. Format 2 adds `STAMPS`,
and for named tables `source_table`. What is said of the whole file stands in every row, where
sorting, filtering and a change of file type cannot lose it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.records.results import pooled_cells
from relprior.records.tables import Tables
from relprior.tables.frames import Frame, as_table
from relprior.tables.table import Table, data_columns, listed, quoted, squeezed
from relprior.tables.writing import unused_name

FORMAT_VERSION = 2
STAMPS = ("record_hash", "highest_cluster", "cluster_format")

_GROUPED = r"^\d{1,3}([,.'\s]\d{3})+$"
_WHOLE = r"^(\d{1,15})(?:[.,]0+)?$"


@dataclass(frozen=True, eq=False)
class Listing:
    """Records as a file of clusters has them, all as text. What it lacks is ""."""

    tables: pl.Series
    ids: pl.Series
    hashes: pl.Series
    cells: Mapping[str, pl.Series]

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class Previous:
    """An earlier file of clusters, with the `highest` id that was ever issued."""

    source: str
    records: Listing
    clusters: NDArray[np.int64]
    highest: int


def listing_of(tables: Tables, ignore: Sequence[str]) -> Listing:
    """Return today's records. Their hashes leave out the columns to `ignore`."""
    cells, ignored = pooled_cells(tables), set(map(squeezed, ignore))
    hashed = [cells[name] for name in sorted(cells, key=squeezed) if squeezed(name) not in ignored]
    blank = pl.repeat("", len(tables), eager=True)
    frame = pl.DataFrame({str(k): column for k, column in enumerate([blank, *hashed])})
    filled = pl.concat_str(pl.all().replace("", None), separator="\x1f", ignore_nulls=True)
    texts = frame.select(filled).to_series().to_list()
    # The letter keeps a spreadsheet from taking 12e45 for a number.
    hashes = ["h" + blake2b(text.encode(), digest_size=7).hexdigest() for text in texts]
    return Listing(tables.names if tables.pooled else blank, tables.ids, pl.Series(hashes), cells)


def stamped(columns: dict[str, Any], hashes: Any, highest: int) -> dict[str, Any]:
    """Return the columns of a file of clusters with `STAMPS` at the end. Namesakes give way."""
    stamps = hashes, np.full(len(hashes), highest), np.full(len(hashes), FORMAT_VERSION)
    found: dict[str, Any] = {}
    for name, cells in columns.items():
        found[unused_name(name, [*found, *STAMPS])] = cells
    return found | dict(zip(STAMPS, stamps, strict=True))


def read_previous(frame: Frame | Table, tables: Tables) -> Previous:
    """Read a file of clusters in either format, as it is after a spreadsheet has saved it."""
    table = as_table(frame, "The table of previous clusters")
    versioned = require_known_format(table)
    named = [
        side.table.names[side.id_column] for side in tables.sides if side.id_column is not None
    ]
    id = next(
        filter(table.matches, ["id"] * bool(table.matches("source_table")) + [*named, "id"]), None
    )
    if id is None or not table.matches("cluster"):
        raise InputError(
            f"{table.origin.source} is not a file of clusters, which has the records' ids and "
            f"'cluster'. Its columns are {listed(table.names)}. Name the file that --clusters "
            "wrote, not that of -o or --master."
        )

    def text(name: str) -> pl.Series:
        found = table.matches(name)
        return table.columns[table.find(name)] if found else pl.repeat("", len(table), eager=True)

    others = id, "source_table", "cluster", "cluster_size", *STAMPS
    own = {column for name in others for column in table.matches(name)}
    cells = {table.names[i]: table.columns[i] for i in data_columns(table) if i not in own}
    records = Listing(text("source_table"), text(id), text("record_hash"), cells)
    clusters = _numbers(table, "cluster")
    issued = _numbers(table, "highest_cluster") if versioned else clusters
    highest = max(clusters.max(initial=0), issued.max(initial=0))
    return Previous(table.origin.source, records, clusters, int(highest))


def require_known_format(table: Table) -> bool:
    """Refuse clusters of a later format, and say whether they state theirs."""
    versioned = bool(table.matches("cluster_format"))
    if versioned and (version := _numbers(table, "cluster_format").max(initial=0)) > FORMAT_VERSION:
        raise InputError(
            f"{table.origin.source} has the cluster format {version}, and this relprior reads "
            f"formats up to {FORMAT_VERSION}. Upgrade relprior."
        )
    return versioned


def _numbers(table: Table, name: str) -> NDArray[np.int64]:
    """Return a column of whole numbers from 1, which may be spelled 1200, 1200.0 or 1,200."""
    column = table.find(name)
    cells = table.columns[column]
    digits = cells.str.replace_all(r"\D", "").zip_with(cells.str.contains(_GROUPED), cells)
    numbers = digits.str.extract(_WHOLE).cast(pl.Int64, strict=False).fill_null(0)
    if len(faulty := (numbers < 1).arg_true()):
        raise InputError(
            f"{table.place(faulty[0], column)} holds {quoted(cells[faulty[0]])}, but must hold a "
            "whole number from 1. Restore it, or delete the row to have its record taken as new."
        )
    return numbers.to_numpy()
