"""Tables that put the methods side by side, one for each panel."""

from typing import NamedTuple

import polars as pl

from relprior.study.report.estimates import BALANCED, NEAR_MISS, TEST, Estimate, over_seeds
from relprior.study.report.wording import by_method, describe, describe_rest
from relprior.study.selection import PANEL, panels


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


def method_tables(runs: pl.DataFrame) -> list[MethodTable]:
    """Tabulate runs that hold one cell for each panel and method."""
    return [
        MethodTable(
            describe(panel, PANEL),
            describe_rest(panel, PANEL),
            [_row(method, cell) for method, cell in by_method(panel)],
        )
        for panel in panels(runs)
    ]


def _row(method: str, cell: pl.DataFrame) -> Row:
    accuracies = [over_seeds(cell, accuracy) for accuracy in (TEST, NEAR_MISS, BALANCED)]
    diverged = int((cell["status"] == "diverged").sum())
    return Row(method, accuracies, len(cell), diverged, cell["truncated"].any())
