"""What each method and strength does to tasks that are not equality, or not quite."""

from typing import NamedTuple

import polars as pl

from relprior.study.report.estimates import HARM, TEST, Estimate, gain, over_seeds, side
from relprior.study.report.exhibits import ACCURACY, Entry, Table, marks, noted, settings
from relprior.study.report.wording import (
    STRENGTH,
    by_method,
    describe,
    describe_rest,
    method_label,
    task_name,
)
from relprior.study.results import Results
from relprior.study.selection import nearest_headline, of_kind, panels
from relprior.tasks.catalogue import TASKS

TITLE = "Other tasks"

_TABLE = ("relation", "lr", "n")
_EFFECTS = {"worse": "▼", "better": "▲"}
_KEY = (
    f"▼ and ▲ mark a clear loss or gain of over {100 * HARM:g} point against the standard "
    "network, and † a cell in which some runs diverged"
)


class Cell(NamedTuple):
    """Test accuracy; "worse" or "better" if clearly so; and the median strength under "auto"."""

    accuracy: Estimate | None
    effect: str | None
    chosen: float | None
    diverged: bool


def context(results: Results) -> dict[str, object] | None:
    shown = nearest_headline(of_kind(results.runs, "control", "nearly"), free="strength")
    if shown.is_empty():
        return None
    return {
        "tasks": _tasks(shown),
        "tables": [_table(part, results.runs) for part in panels(shown, _TABLE)],
        "harm": HARM,
    }


def _tasks(runs: pl.DataFrame) -> dict[str, str]:
    present = set(runs["task"])
    return {name: task.kind for name, task in TASKS.items() if name in present}


def _table(part: pl.DataFrame, runs: pl.DataFrame) -> dict[str, object]:
    tasks = _tasks(part)
    rows, entries = [], []
    for method, own in by_method(part.sort(STRENGTH)):
        for (strength,), row in own.group_by(STRENGTH, maintain_order=True):
            own_runs = {task: row.filter(task=task) for task in tasks}
            cells = {task: _cell(each, runs) for task, each in own_runs.items()}
            rows.append((method, strength, list(cells.values())))
            label = method_label(method, strength)
            entries += [
                _entry(label, cells[task], each) for task, each in own_runs.items() if len(each)
            ]
    title, setting = describe(part, _TABLE), describe_rest(part, [*_TABLE, "task", "strength"])
    return {
        "export": Table("other tasks", title, noted(setting, ACCURACY, _KEY), entries),
        "title": title,
        "setting": setting,
        "seeds": part["seed"].n_unique(),
        "tasks": tasks,
        "rows": rows,
    }


def _cell(cell: pl.DataFrame, runs: pl.DataFrame) -> Cell:
    gained, effect = gain(cell, runs), None
    if gained and side(gained, -HARM) < 0:
        effect = "worse"
    elif gained and side(gained, HARM) > 0:
        effect = "better"
    chosen = cell["chosen_strength"].quantile(0.5, "lower")
    return Cell(over_seeds(cell, TEST), effect, chosen, (cell["status"] == "diverged").any())


def _entry(label: str, cell: Cell, runs: pl.DataFrame) -> Entry:
    facts = settings(runs) | {"chosen_strength": cell.chosen, "effect": cell.effect}
    signs = _EFFECTS.get(cell.effect or "", "") + marks(diverged=cell.diverged)
    return Entry(label, task_name(runs["task"][0]), facts, cell.accuracy, signs)
