"""What `relprior predict` writes for every kind of model: the table, with columns added."""

from pathlib import Path

import polars as pl
from numpy.typing import NDArray

from relprior.cli.terminal import note, print_csv
from relprior.plurals import counted
from relprior.tables.table import Table
from relprior.tables.writing import TYPED_SUFFIXES, delimited_text, named_apart, write_table


def write_result(
    table: Table, numbers: dict[int, NDArray], added: dict[str, pl.Series], output: Path | None
) -> None:
    """Write or print the result. `numbers` holds the columns that the model read as numbers."""
    cells = list(table.columns)
    if output and output.suffix.lower() in TYPED_SUFFIXES:
        for i, column in numbers.items():
            cells[i] = pl.Series(column, nan_to_null=True)
    result = [*zip(table.names, cells, strict=True), *named_apart(added, table).items()]
    if output:
        write_table(output, result)
        note(f"Wrote {counted(len(table), 'row')} to {output}")
    else:
        print_csv(delimited_text(result))
