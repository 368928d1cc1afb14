"""Columns that only name a table's rows, and so say nothing of what the rows describe."""

import re
from collections.abc import Sequence

import polars as pl

from relprior.records.features.columns import Column, shared
from relprior.records.features.kinds import CODE_NAME
from relprior.records.features.spelling import squeezed_cells
from relprior.tables.kinds import counts_rows
from relprior.tables.selection import is_id
from relprior.tables.table import squeezed

_ROW_NAME = re.compile(r"(unique|row|rec|record)(id|no|nr|num|number)|id|row|#")


def only_names_rows(columns: Sequence[Column]) -> bool:
    """Tell a table's own key from an id that a thing keeps in any table, such as a tax id."""
    name = columns[0].name
    if _ROW_NAME.fullmatch(squeezed(name)):
        return True
    if not CODE_NAME.search(name) and all(_is_counter(column.cells) for column in columns):
        return True
    if not is_id(name):
        return False
    keys = [squeezed_cells(column.cells.alias("")) for column in columns]
    if any((each == "").any() for each in keys):
        return False
    keys = [each.str.strip_chars_start("0") for each in keys]
    return not any(
        each.is_duplicated().any() or shared(each, keys[:i]) for i, each in enumerate(keys)
    )


def _is_counter(cells: pl.Series) -> bool:
    return counts_rows(cells.cast(pl.Float64, strict=False).sort().to_numpy())
