"""Every cell of the study, so that no choice of setting hides anything."""

import math
from typing import Any

import polars as pl

from relprior.study.report.estimates import NEAR_MISS, TEST
from relprior.study.report.exhibits import MARKS, Entry, Table, marks, noted
from relprior.study.report.wording import STRENGTH, describe, method_label, methods, percent, phrase
from relprior.study.results import CELL, Results
from relprior.study.selection import PANEL, panels

TITLE = "The whole grid"
MAX_CELLS = 10_000

_TABLE = (*PANEL, "optimizer")
_NOTE = "Mean test accuracy in %, and after it the mean near-miss accuracy if the task has any"
_COLUMN = ("method", "strength")
_ROW = ("near_miss_share", "train_size", "depth", "batch_size", "hidden", "epochs", "reduction")


def context(results: Results) -> dict[str, object] | None:
    if results.runs.is_empty():
        return None
    cells = (
        results.runs.with_columns(STRENGTH)
        .group_by(CELL)
        .agg(
            seeds=TEST.count(),
            test=TEST.mean(),
            near_miss=NEAR_MISS.mean(),
            diverged=(pl.col("status") == "diverged").sum(),
            truncated=pl.col("truncated").any(),
        )
    )
    parts = panels(cells, _TABLE) if len(cells) <= MAX_CELLS else []
    return {"count": len(cells), "tables": [_table(part) for part in parts]}


def _table(cells: pl.DataFrame) -> dict[str, object]:
    order = methods(cells)
    columns = sorted(cells.select(_COLUMN).unique().rows(), key=lambda c: (order.index(c[0]), c[1]))
    # A method without a prior has no reduction. It goes in the rows of the default one.
    cells = cells.with_columns(pl.col("reduction").fill_null("sum"))
    rows: dict[str, dict[tuple[str, float | None], dict[str, Any]]] = {}
    for cell in cells.sort(pl.col("train_size") > 1, *_ROW).iter_rows(named=True):
        label = ", ".join(filter(None, (phrase(key, [cell[key]]) for key in reversed(_ROW))))
        rows.setdefault(label, {})[cell["method"], cell["strength"]] = cell
    title = describe(cells, _TABLE)
    entries = [
        _entry(label, row[column])
        for label, row in rows.items()
        for column in columns
        if column in row
    ]
    headings = [method_label(*column) for column in columns]
    export = Table("grid", title, noted(_NOTE, MARKS), entries, headings)
    return {"title": title, "columns": columns, "rows": rows, "export": export}


def _entry(label: str, cell: dict[str, Any]) -> Entry:
    means = [percent(cell["test"])] + [percent(cell["near_miss"])] * (cell["near_miss"] is not None)
    text = " / ".join(means) + marks(truncated=cell["truncated"], diverged=cell["diverged"] > 0)
    facts = dict(cell)
    if cell["strength"] in (None, math.inf):  # As in runs.csv.
        facts["strength"] = None
    if cell["strength"] is None:
        facts["reduction"] = None
    return Entry(label, method_label(cell["method"], cell["strength"]), facts, text=text)
