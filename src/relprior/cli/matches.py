"""What `link` writes: the pairs, the clusters and a closing count."""

from pathlib import Path

import numpy as np
import polars as pl

from relprior.cli.terminal import note, print_csv
from relprior.plurals import counted
from relprior.records.comparison import Comparer
from relprior.records.decisions import Decisions
from relprior.records.labels import PAIR_COLUMNS
from relprior.records.model import Model
from relprior.records.results import detailed_columns
from relprior.records.tables import Tables
from relprior.tables.table import data_columns
from relprior.tables.writing import (
    TYPED_SUFFIXES,
    delimited_text,
    is_formula,
    unused_name,
    write_table,
)


def write_pairs(path: Path | None, decisions: Decisions, model: Model, comparer: Comparer) -> None:
    """Write a row for each pair, or print it if there is no path."""
    details = detailed_columns(decisions, model, comparer)
    columns = {name: pl.Series(values) for name, values in details.items()}
    columns["probability"] = columns["probability"].round(6)
    columns["match"] = columns["match"].cast(pl.Int8)
    _write(path, columns, ids=PAIR_COLUMNS)


def write_clusters(path: Path, decisions: Decisions, tables: Tables) -> None:
    """Write each record of one table, in its order, after its cluster's number and size."""
    assert decisions.clusters is not None
    side, table = tables.left, tables.left.table
    id_name = "id" if side.id_column is None else table.names[side.id_column]
    columns = {id_name: side.ids}
    for name, cells in (
        ("cluster", pl.Series(decisions.clusters)),
        ("cluster_size", pl.Series(np.bincount(decisions.clusters)[decisions.clusters])),
        *((table.names[i], table.columns[i]) for i in data_columns(table) if i != side.id_column),
    ):
        columns[unused_name(name, columns)] = cells
    _write(path, columns, ids=(id_name,))


def tally(decisions: Decisions, model: Model, tables: Tables) -> str:
    """Say how many matches there are, and how many records they involve."""
    matched = decisions.pairs[decisions.match]
    found = (
        f"{counted(len(matched), 'match', 'matches')} in {counted(len(decisions.pairs), 'pair')}, "
        f"at a threshold of {model.threshold:g}."
    )
    if decisions.clusters is not None:
        clusters = counted(int(decisions.clusters.max()), "cluster")
        return f"{found} That leaves {clusters} of {counted(len(tables), 'record')}."
    if tables.single:
        return found
    left, right = (
        f"{len(np.unique(records)):,} of {len(side.table):,}"
        for side, records in zip(tables.sides, matched.T, strict=True)
    )
    return f"{found} Records with a match: {left} on the left, {right} on the right."


def _write(path: Path | None, columns: dict[str, pl.Series], ids: tuple[str, ...]) -> None:
    if path is None or path.suffix.lower() not in TYPED_SUFFIXES:
        columns = _defused(columns, ids)
    if path is None:
        print_csv(delimited_text(list(columns.items())))
    else:
        write_table(path, list(columns.items()), retype=False)
        note(f"Wrote {counted(len(columns[ids[0]]), 'row')} to {path}")


def _defused(columns: dict[str, pl.Series], ids: tuple[str, ...]) -> dict[str, pl.Series]:
    """Put an apostrophe before each cell that a spreadsheet would run.

    The copies of the records are for people to read. Ids are for joining, and stay as they are.
    """
    defused, count = {}, 0
    for name, cells in columns.items():
        if name not in ids and cells.dtype == pl.String and (runs := is_formula(cells)).any():
            cells, count = ("'" + cells).zip_with(runs, cells), count + int(runs.sum())
        defused["'" + name if is_formula(pl.Series([name]))[0] else name] = cells
    if count:
        note(
            f"Put an apostrophe before {counted(count, 'cell')} that a spreadsheet would take for "
            "a formula. An .xlsx or .parquet file holds such cells unchanged."
        )
    return defused
