"""Tables that put the methods side by side, one for each panel."""

from typing import NamedTuple

import polars as pl

from relprior.study.report.estimates import BALANCED, NEAR_MISS, TEST, Estimate, over_seeds
from relprior.study.report.exhibits import ACCURACY, MARKS, Entry, Table, marks, noted, settings
from relprior.study.report.wording import METHOD_NAMES, by_method, describe, describe_rest
from relprior.study.selection import PANEL, panels

_MEASURES = {"Test": TEST, "Near misses": NEAR_MISS, "Balanced": BALANCED}


class Row(NamedTuple):
    """One method's test, near-miss and balanced accuracy."""

    method: str
    accuracies: list[Estimate | None]
    seeds: int
    diverged: int
    truncated: bool


class MethodTable(NamedTuple):
    """The methods of one panel."""

    title: str
    setting: str
    rows: list[Row]
    export: Table


def method_tables(runs: pl.DataFrame, subject: str) -> list[MethodTable]:
    """Tabulate runs that hold one cell for each panel and method."""
    return [_table(panel, subject) for panel in panels(runs)]


def _table(panel: pl.DataFrame, subject: str) -> MethodTable:
    title, setting = describe(panel, PANEL), describe_rest(panel, PANEL)
    rows, entries = [], []
    for method, cell in by_method(panel):
        rows.append(row := _row(method, cell))
        label = METHOD_NAMES[method] + marks(truncated=row.truncated, diverged=row.diverged > 0)
        facts = settings(cell) | {"truncated": row.truncated, "diverged": row.diverged}
        entries += [
            Entry(label, measure, facts | {"measure": measure.lower()}, found)
            for measure, found in zip(_MEASURES, row.accuracies, strict=True)
        ]
    marked = any(row.truncated or row.diverged for row in rows)
    note = noted(setting, ACCURACY, MARKS * marked)
    return MethodTable(title, setting, rows, Table(subject, title, note, entries))


def _row(method: str, cell: pl.DataFrame) -> Row:
    accuracies = [over_seeds(cell, accuracy) for accuracy in _MEASURES.values()]
    diverged = int((cell["status"] == "diverged").sum())
    return Row(method, accuracies, len(cell), diverged, cell["truncated"].any())
