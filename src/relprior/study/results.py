"""The tables of runs, verdicts and lessons."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from relprior.prior.methods import WITH_PRIOR
from relprior.study.run import AUTO, GridCell, Run
from relprior.tasks.catalogue import TASKS


class ResultFormat(NamedTuple):
    """The columns of a table, and the version of its format, which is its last column."""

    schema: pl.Schema
    version: int

    def of(self, rows: Iterable[tuple[object, ...]]) -> pl.DataFrame:
        """Return a frame of these rows, with the version as its last column."""
        return pl.DataFrame([(*row, self.version) for row in rows], self.schema, orient="row")


def _table(columns: Mapping[str, type], version: int) -> ResultFormat:
    return ResultFormat(pl.Schema({**columns, "format_version": int}), version)


_NETWORK: dict[str, type] = {
    "task": str,
    "n": int,
    "relation": str,
    "method": str,
    "hidden": int,
    "depth": int,
    "strength": float,
    "reduction": str,
    "optimizer": str,
    "lr": float,
    "batch_size": int,
    "near_miss_share": float,
    "train_size": float,
    "noise": float,
    "epochs": int,
    "seed": int,
}
_SCORES: dict[str, type] = {
    "status": str,
    "truncated": bool,
    "train_rows": int,
    "train_accuracy": float,
    "test_accuracy": float,
    "near_miss_accuracy": float,
    "equal_accuracy": float,
    "chosen_strength": float,
}

RUNS = _table(_NETWORK | _SCORES, version=1)
OWN_RUNS = _table(
    _NETWORK | {"test_set": str, "fingerprint": str} | _SCORES | {"test_rows": int, "error": str},
    version=2,
)
"""The runs of a study that has tasks or estimators of its own: a row for each test set."""
OWN, FAILED = "runs-2", "failed"
"""That table's name in a key, and the status of a fit that raised an error."""
VERDICTS = _table(
    _NETWORK | {"timeout": float, "verdict": str, "stage": str, "counterexample": str}, version=1
)
LESSONS = _table(
    {"n": int, "seed": int, "max_labels": int, "timeout": float, "verdict": str, "labels": int},
    version=1,
)

Key = tuple[Any, ...]
"""What identifies a result: its table's name, then the settings in its row."""
Outcomes = dict[Key, tuple[Any, ...]]
"""For each key, the rest of its row: what was measured."""

_TYPES = {
    name: tuple(table.schema.to_python().values())[:-1]
    for name, table in {
        "runs": RUNS,
        "verdicts": VERDICTS,
        "lessons": LESSONS,
        OWN: OWN_RUNS,
    }.items()
}

CELL = (*GridCell._fields, "epochs")
"""The columns on which rows agree if they differ only in their seed."""

IS_AUTO = pl.col("strength").is_null() & pl.col("method").is_in(WITH_PRIOR)
"""Whether a run's strength is "auto", which is stored as null to keep the column numeric."""

OWN_RELATION = pl.col("relation") == pl.col("task").replace(
    {name: task.relation_name for name, task in TASKS.items()}
)
"""Whether a run has the relation that goes with its task."""


class Results(NamedTuple):
    """All that a study measured. It has no verdicts or lessons unless it asked for them.

    `runs` are those of our methods on our tasks, and `own` all others.
    """

    runs: pl.DataFrame
    verdicts: pl.DataFrame = VERDICTS.of([])
    lessons: pl.DataFrame = LESSONS.of([])
    own: pl.DataFrame = OWN_RUNS.of([])

    @property
    def all_runs(self) -> pl.DataFrame:
        """The table in runs.csv. It has the columns of version 2 only if `own` has rows."""
        if self.own.is_empty():
            return self.runs
        version = pl.lit(OWN_RUNS.version, pl.Int64)
        ours = self.runs.with_columns(test_set=pl.lit("test"), format_version=version)
        return pl.concat([self.own, ours], how="diagonal").sort(*CELL, "seed", "test_set")

    @property
    def tables(self) -> tuple[pl.DataFrame, ...]:
        """The tables as they are stored: runs, verdicts and lessons."""
        return self.all_runs, self.verdicts, self.lessons


def cells(runs: Iterable[Run]) -> pl.DataFrame:
    """Return the settings and seed of each run and checkpoint, before anything is trained."""
    rows = [_network(run, epochs) for run in runs for epochs in run.checkpoints]
    return pl.DataFrame(rows, pl.Schema(_NETWORK), orient="row")


def run_keys(run: Run) -> list[Key]:
    """Return the key of the scores at each checkpoint."""
    return [("runs", *_network(run, epochs)) for epochs in run.checkpoints]


def fits(key: Key, outcome: tuple[object, ...]) -> bool:
    """Say whether a key and its outcome have the length and types of a row of their table."""
    row, types = (*key[1:], *outcome), _TYPES.get(key[0]) if key else None
    return (
        types is not None
        and len(row) == len(types)
        and all(
            value is None or type(value) is kind or (kind is float and type(value) is int)
            for value, kind in zip(row, types, strict=True)
        )
    )


def collect(outcomes: Outcomes) -> Results:
    """Return the tables, sorted by setting. The order of the outcomes does not matter."""

    def rows(name: str) -> Iterable[tuple[object, ...]]:
        return ((*key[1:], *outcome) for key, outcome in outcomes.items() if key[0] == name)

    return Results(
        RUNS.of(rows("runs")).sort(*CELL, "seed"),
        VERDICTS.of(rows("verdicts")).sort(*CELL, "seed"),
        LESSONS.of(rows("lessons")).sort("n", "seed"),
        OWN_RUNS.of(rows(OWN)).sort(*CELL, "seed", "test_set"),
    )


def run_of(row: dict[str, Any]) -> Run:
    """Return the run that gives this row again."""
    setting = GridCell._make(row[name] for name in GridCell._fields)
    if setting.train_size > 1:
        setting = setting._replace(train_size=int(setting.train_size))
    if setting.strength is None and setting.method in WITH_PRIOR:
        setting = setting._replace(strength=AUTO)
    return Run(setting, (row["epochs"],), row["seed"])


def _network(run: Run, epochs: int) -> tuple[object, ...]:
    setting = run.setting._replace(strength=None) if run.chooses else run.setting
    return *setting, epochs, run.seed
