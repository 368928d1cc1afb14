"""The rule tasks: accuracy on unseen symbols, against the number of examples."""

from typing import NamedTuple

import polars as pl

from relprior.prior.methods import HELD
from relprior.study.report.estimates import TEST, Estimate, over_seeds
from relprior.study.report.exhibits import (
    ACCURACY,
    MARKS,
    Entry,
    Plot,
    Table,
    marks,
    noted,
    settings,
)
from relprior.study.report.plots import learning_curves
from relprior.study.report.wording import (
    METHOD_NAMES,
    by_method,
    describe,
    describe_each,
    methods,
    plot_note,
    task_name,
)
from relprior.study.results import Results
from relprior.study.selection import PANEL, nearest_headline, of_kind, panels, spread, varying
from relprior.tasks.rule_patterns import RULES

TITLE = "Rules on unseen symbols"
MAX_PLOTS = 21

_TABLE = tuple(key for key in PANEL if key != "task")


class Cell(NamedTuple):
    """One method's test accuracy, and the size of its data and its network."""

    accuracy: Estimate | None
    examples: int
    width: int
    truncated: bool
    diverged: bool


def context(results: Results) -> dict[str, object] | None:
    runs = of_kind(results.runs, "rule")
    if runs.is_empty():
        return None
    curves = nearest_headline(varying(runs, "train_size"), free="train_size")
    parts = panels(curves)
    return {
        "tasks": _tasks(runs),
        "tables": [_table(part) for part in panels(nearest_headline(runs), _TABLE)],
        "plots": [_plot(part) for part in spread(parts, MAX_PLOTS)],
        "held": HELD,
        "possible": len(parts),
    }


def _tasks(runs: pl.DataFrame) -> list[str]:
    return [task for task in RULES if task in runs["task"]]


def _table(runs: pl.DataFrame) -> dict[str, object]:
    rows, entries = [], []
    for task in _tasks(runs):
        cells = {}
        for method, own in by_method(runs.filter(task=task)):
            cells[method] = _cell(own)
            entries.append(_entry(task, method, cells[method], own))
        rows.append((task, _chance(task), cells))
    title, setting = describe(runs, _TABLE), describe_each(runs, [*PANEL, "train_size", "hidden"])
    return {
        "export": Table(
            "rules",
            title,
            noted(setting, ACCURACY, MARKS),
            entries,
            [METHOD_NAMES[method] for method in methods(runs)],
        ),
        "title": title,
        "setting": setting,
        "seeds": runs["seed"].n_unique(),
        "methods": methods(runs),
        "rows": rows,
    }


def _cell(cell: pl.DataFrame) -> Cell:
    examples, width, truncated = cell.select("train_rows", "hidden", "truncated").row(0)
    diverged = (cell["status"] == "diverged").any()
    return Cell(over_seeds(cell, TEST), examples, width, truncated, diverged)


def _entry(task: str, method: str, cell: Cell, runs: pl.DataFrame) -> Entry:
    facts = settings(runs) | {"train_rows": cell.examples, "chance": _chance(task)}
    signs = marks(truncated=cell.truncated, diverged=cell.diverged)
    return Entry(task_name(task), METHOD_NAMES[method], facts, cell.accuracy, signs)


def _plot(panel: pl.DataFrame) -> Plot:
    return Plot(
        "rule curve",
        describe(panel, PANEL),
        plot_note(describe_each(panel, [*PANEL, "train_size"]), panel),
        learning_curves(panel, _chance(panel["task"][0])),
    )


def _chance(task: str) -> float:
    return 1 / RULES[task].classes
