"""Which row of an earlier file of clusters each of today's records is.

Tables get renamed, rows move, and a spreadsheet drops zeros. So records are paired in turns, from
the surest sign to the weakest, each among those that are left:

1. the same content, at first also with the same table and id;
2. the same id, in a table whose ids still name the records that they named;
3. in any other table, the same content but for one cell.
"""

import warnings
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted
from relprior.records.lasting.file import Listing, Previous
from relprior.records.tables import Tables
from relprior.tables.table import squeezed

TELLING = 3
"""Filled cells that must be the same, for a record with one other cell to be recognised."""


class Recognition(NamedTuple):
    """For each of today's records."""

    rows: NDArray[np.intp]
    """Its row in the earlier file, or −1 if it is new."""
    unchanged: NDArray[np.bool_]
    """Whether it is there with the cells that it has now."""


def recognise(previous: Previous, records: Listing, tables: Tables) -> Recognition:
    """Find today's `records` in an earlier file, which must have one at least."""
    names = sorted(set(map(squeezed, records.cells)) & set(map(squeezed, previous.records.cells)))
    now, then = _signs(records, names), _signs(previous.records, names)
    pairing = _Pairing(now, then.with_columns(cluster=previous.clusters))
    for place, content in product((["table", "id"], ["id"], ["table"], []), ("cells", "hash")):
        pairing.by(*place, content)
    without_ids = np.ones(len(records), bool)
    for side in tables.sides:
        own = slice(side.first, side.first + len(side.table))
        if side.id_column is not None:
            for table in _forerunners(now["table"][side.first], now, then):
                old = then.filter(pl.col("table") == table)
                if not previous.records.cells or _ids_hold(now[own], old, names):
                    pairing.by_id(now[own], old)
                    without_ids[own] = False
    pairing.by_all_but_one(names, without_ids)

    rows, found = pairing.rows, pairing.rows >= 0
    _require_some(previous, int(found.sum()))
    same = (now["hash"] == then["hash"][rows]).fill_null(now["cells"] == then["cells"][rows])
    return Recognition(rows, found & same.fill_null(False).to_numpy())


class _Pairing:
    """The row that each record has been paired with so far, or −1."""

    def __init__(self, now: pl.DataFrame, then: pl.DataFrame) -> None:
        self._now, self._then = now, then
        self.rows, self._taken = np.full(len(now), -1), np.zeros(len(then), bool)

    def by(self, *signs: str) -> None:
        self._pair(self._now.select("index", *signs), self._then.select("index", *signs))

    def by_id(self, now: pl.DataFrame, then: pl.DataFrame) -> None:
        for sign in ("spelled_id", "id"):
            self._pair(now.select("index", sign), then.select("index", sign))

    def by_all_but_one(self, names: list[str], allowed: NDArray[np.bool_]) -> None:
        """Pair records whose other cells are the same, if only one entity had such cells."""
        for k in range(len(names)):
            if self._taken.all() or not (allowed & (self.rows < 0)).any():
                return
            cell = pl.col(str(k))
            rest = pl.col("cells").xor(cell.fill_null(0))
            telling = pl.col("filled") - cell.is_not_null() >= TELLING
            alone = pl.col("cluster").n_unique().over(rest) == 1
            now, then = self._now.filter(allowed, telling), self._then.filter(alone)
            self._pair(now.select("index", rest), then.select("index", rest))

    def _pair(self, now: pl.DataFrame, then: pl.DataFrame) -> None:
        """Pair the free records that agree in all columns but `index`. Copies take turns."""
        signs = now.columns[1:]
        now, then = (
            now.filter(self.rows[now["index"]] < 0),
            then.filter(~self._taken[then["index"]]),
        )
        if len(now) and len(then):
            turn = pl.int_range(pl.len()).over(signs)
            now, then = (each.drop_nulls().with_columns(turn=turn) for each in (now, then))
            pairs = now.join(then, [*signs, "turn"], suffix="_then")
            self.rows[pairs["index"]] = pairs["index_then"]
            self._taken[pairs["index_then"]] = True


def _signs(records: Listing, names: list[str]) -> pl.DataFrame:
    """Return what records are known by, with a hash of each named cell. Null is no sign."""
    cells = {squeezed(name): column for name, column in records.cells.items()}
    hashes = {
        str(k): _loose(cells[name]).hash(k).set(cells[name] == "", None)
        for k, name in enumerate(names)
    }
    together = np.zeros(len(records), np.uint64)
    filled, in_all = np.zeros((2, len(records)), np.intp)
    for each in hashes.values():
        together ^= each.fill_null(0).to_numpy()
        filled += each.is_not_null().to_numpy()
    for column in cells.values():
        in_all += (column != "").to_numpy()
    signs = {
        "table": _loose(records.tables),
        "spelled_id": records.ids,
        "id": _loose(records.ids),
        "hash": records.hashes.replace("", None),
        # The lesser part of a record, such as its town, is not its content.
        "cells": pl.Series(together).set(pl.Series(2 * filled <= in_all), None),
        "filled": filled,
    }
    return pl.DataFrame(signs | hashes).with_row_index()


def _loose(cells: pl.Series) -> pl.Series:
    """Return what is left of cells after a spreadsheet has taken them for numbers or formulas."""
    cells = cells.str.strip_chars_start("'+0").str.to_lowercase()
    shortened = cells.str.strip_chars_end("0").str.strip_chars_end(".,")
    return shortened.zip_with(cells.str.contains(r"^[0-9]*[.,][0-9]*0$"), cells)


def _forerunners(table: str, now: pl.DataFrame, then: pl.DataFrame) -> list[str]:
    """Return the earlier table of that name, or else all those whose names are no longer used."""
    earlier = set(then["table"].unique())
    return [table] if table in earlier else sorted(earlier - set(now["table"].unique()))


def _ids_hold(now: pl.DataFrame, then: pl.DataFrame, names: list[str]) -> bool:
    """Say whether most records with the same id have much in common. Most tables have a 1."""
    both = now.join(then.unique("id", keep="none"), "id", suffix="_then")
    equal = [
        pl.col(sign) == pl.col(f"{sign}_then") for sign in ("hash", *map(str, range(len(names))))
    ]
    alike = both.select(equal[0].fill_null(False) | (pl.mean_horizontal(equal[1:] or equal) >= 0.5))
    return 2 * alike.to_series().sum() >= len(both) > 0


def _require_some(previous: Previous, found: int) -> None:
    earlier = len(previous.records)
    if not found:
        raise InputError(
            f"{previous.source} shares no record with the tables: none of its "
            f"{counted(earlier, 'row')} has the cells of one. Name the file that --clusters wrote "
            "for these tables, or leave it out to number the entities afresh."
        )
    if 2 * found < earlier:
        warnings.warn(
            f"The tables have only {found:,} of the {earlier:,} records of {previous.source}. The "
            "others count as deleted, and an entity with none left loses its id. If that is not "
            "meant, give the old records along with the new.",
            RelpriorWarning,
            stacklevel=4,
        )
