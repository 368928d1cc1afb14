"""A table as CSV: a line for each cell, with each of its numbers in a column of its own."""

import polars as pl

from relprior.study.report.estimates import Estimate
from relprior.study.report.exhibits import Table
from relprior.tables.writing import defused

DIGITS = 12
"""Enough for any setting, and few enough that a mean reads 0.6318, not 0.6317999999999999."""


def as_csv(table: Table) -> bytes:
    """Return the table as a CSV file. Text that a spreadsheet would run follows an apostrophe."""
    lines = [{**e.facts, **(e.estimate._asdict() if e.estimate else {})} for e in table.entries]
    names = dict.fromkeys(name for entry in table.entries for name in entry.facts)
    if any(entry.estimate or not entry.text for entry in table.entries):
        names |= dict.fromkeys(Estimate._fields)
    columns = {
        name: pl.Series(name, [line.get(name) for line in lines], strict=False) for name in names
    }
    safe, _ = defused(columns, ids=())
    return (
        pl.DataFrame(safe)
        .with_columns(pl.col(pl.Float64).round_sig_figs(DIGITS))
        .write_csv()
        .encode()
    )
