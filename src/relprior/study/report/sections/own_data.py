"""A study's own tasks and estimators: each method on each test set, and its learning curves."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import polars as pl

from relprior.plurals import counted
from relprior.study.report.estimates import TEST, over_seeds
from relprior.study.report.exhibits import Entry, Plot, Table, settings
from relprior.study.report.plots import accuracy_by_case
from relprior.study.report.wording import METHOD_NAMES, STRENGTH, phrase, spell
from relprior.study.results import CELL, Results
from relprior.study.selection import MAX_PANELS

TITLE = "Your tasks and methods"
MAX_SERIES = 12

_DATA = ("task", "n", "near_miss_share", "noise")
_SETTINGS = tuple(key for key in CELL if key not in (*_DATA, "method", "train_size"))

Cells = Mapping[str, Mapping[str, pl.DataFrame]]
"""For each method's label, and each case along an axis, the runs of every seed."""


def context(results: Results) -> dict[str, object] | None:
    if results.own.is_empty():
        return None
    # Where an estimator ran on one of our tasks, our methods stand beside it.
    runs = results.all_runs.join(
        results.own, on=_DATA, how="semi", nulls_equal=True, maintain_order="left"
    )
    parts = runs.partition_by(_DATA)
    errors = results.own.drop_nulls("error").unique(
        ["task", "method"], keep="first", maintain_order=True
    )
    return {
        "tasks": [_task(_labelled(part)) for part in parts[:MAX_PANELS]],
        "possible": len(parts),
        "errors": errors.select("task", "method", "error").rows(),
    }


def _labelled(runs: pl.DataFrame) -> pl.DataFrame:
    """Give each run a `label`: its method, with any setting in which that method varies."""
    parts = runs.partition_by("method", as_dict=True)
    ours = [(method,) for method in METHOD_NAMES if (method,) in parts]
    labelled = []
    for (method,) in dict.fromkeys([*ours, *parts]):
        varying = [key for key in _SETTINGS if parts[method,][key].n_unique() > 1]
        for cell in parts[method,].partition_by(_SETTINGS):
            shown = cell.head(1).with_columns(STRENGTH)
            words = (phrase(key, shown[key]) for key in varying)
            label = ", ".join([METHOD_NAMES.get(method, method), *filter(None, words)])
            labelled.append(cell.with_columns(label=pl.lit(label if varying else method)))
    return pl.concat(labelled).with_columns(rows=pl.mean("train_rows").over("train_size"))


def _task(runs: pl.DataFrame) -> dict[str, object]:
    title = ", ".join(filter(None, [runs["task"][0], *(phrase(k, runs[k]) for k in _DATA[1:])]))
    sizes = runs.unique("train_size").sort("rows", "train_size").select("train_size", "rows")
    # Held-out groups, and a task function, may leave each seed another number of rows.
    about = (runs["rows"] != runs["train_rows"]).any()
    ticks = {size: f"{'≈' * about}{rows:,.0f}" for size, rows in sizes.rows()}
    ticks = {size: tick for tick, size in {tick: size for size, tick in ticks.items()}.items()}
    seeds = counted(runs["seed"].n_unique(), "seed")

    largest = runs.filter(
        pl.col("train_size") == pl.col("train_size").sort_by("rows").last().over("label")
    )
    rows = " or ".join(
        ticks.get(size, spell(size)) for size in largest["train_size"].unique().sort()
    )
    cells = _cells(largest, "test_set", {name: name for name in runs["test_set"].unique().sort()})
    note = f"Accuracy in %, from {rows} training rows, {seeds}"
    curves = [
        _exhibits(
            "learning curve",
            f"{title}: {name}",
            f"Accuracy in %, by the number of training rows, {seeds}",
            _cells(part, "train_size", ticks),
            list(ticks.values()),
        )
        for (name,), part in runs.sort("test_set", maintain_order=True)
        .partition_by("test_set", as_dict=True)
        .items()
        if len(ticks) > 1
    ]
    return {
        "title": title,
        "scores": _exhibits("test sets", title, note, cells),
        "curves": curves,
    }


def _cells(runs: pl.DataFrame, key: str, cases: Mapping) -> Cells:
    parts = runs.partition_by("label", key, as_dict=True)
    return {
        label: {
            case: parts[label, value] for value, case in cases.items() if (label, value) in parts
        }
        for label in runs["label"].unique(maintain_order=True)
    }


def _exhibits(
    subject: str, title: str, note: str, cells: Cells, sizes: Sequence[str] = ()
) -> dict[str, object]:
    scores = {
        label: {case: over_seeds(cell, TEST) for case, cell in own.items()}
        for label, own in islice(cells.items(), MAX_SERIES)
    }
    drawing = accuracy_by_case(scores, "Training rows" if sizes else "Test set", along=sizes)
    cut = f". The first {MAX_SERIES} of the table's {len(cells):,} rows" * (len(cells) > MAX_SERIES)
    note += ". Means, with 95% intervals"
    return {
        "plot": Plot(subject, title, note + cut, drawing),
        "table": Table(subject, title, note, list(_entries(cells))),
    }


def _entries(cells: Cells) -> Iterator[Entry]:
    for label, own in cells.items():
        for case, cell in own.items():
            lost = len(cell) - cell["test_accuracy"].count()
            facts = settings(cell) | {"test_set": cell["test_set"][0], "failed": lost}
            facts |= {key: cell[key].mean() for key in ("train_rows", "test_rows")}
            text = f"{lost} of {len(cell)} failed" if lost else ""
            yield Entry(METHOD_NAMES.get(label, label), case, facts, over_seeds(cell, TEST), text)
