"""The rule tasks: accuracy on unseen symbols, against the number of examples."""

from typing import NamedTuple

import polars as pl

from relprior.prior.methods import HELD
from relprior.study.report.estimates import TEST, Estimate, over_seeds
from relprior.study.report.exhibits import Plot
from relprior.study.report.plots import learning_curves
from relprior.study.report.wording import by_method, describe, describe_each, methods, plot_note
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
    rows = [
        (task, _chance(task), {m: _cell(cell) for m, cell in by_method(runs.filter(task=task))})
        for task in _tasks(runs)
    ]
    return {
        "title": describe(runs, _TABLE),
        "setting": describe_each(runs, [*PANEL, "train_size", "hidden"]),
        "seeds": runs["seed"].n_unique(),
        "methods": methods(runs),
        "rows": rows,
    }


def _cell(cell: pl.DataFrame) -> Cell:
    examples, width, truncated = cell.select("train_rows", "hidden", "truncated").row(0)
    diverged = (cell["status"] == "diverged").any()
    return Cell(over_seeds(cell, TEST), examples, width, truncated, diverged)


def _plot(panel: pl.DataFrame) -> Plot:
    return Plot(
        "rule curve",
        describe(panel, PANEL),
        plot_note(describe_each(panel, [*PANEL, "train_size"]), panel),
        learning_curves(panel, _chance(panel["task"][0])),
    )


def _chance(task: str) -> float:
    return 1 / RULES[task].classes
