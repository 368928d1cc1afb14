"""Choose which runs to show or to verify: by their settings, never by their accuracy."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from relprior.study.results import CELL, IS_AUTO, OWN_RELATION
from relprior.study.run import AUTO
from relprior.study.toml_keys import KEYS, default_width, defaults
from relprior.tasks.catalogue import TASKS
from relprior.tasks.split import ROWS

PANEL = ("task", "relation", "noise", "lr", "n")
"""The settings that get a table or a plot for each of their values."""

MAX_PANELS = 12

# The settings to bring nearest the headline one. Where no cell is nearest in all, the first wins.
_HELD = (
    *("near_miss_share", "train_size", "depth", "batch_size", "optimizer"),
    *("reduction", "hidden", "epochs", "strength"),
)


def of_kind(runs: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    """Keep the runs whose task is of one of these kinds."""
    return runs.filter(pl.col("task").is_in([k for k, task in TASKS.items() if task.kind in kinds]))


def paper_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """Keep the runs on the paper's task, under the paper's relation."""
    return runs.filter(OWN_RELATION, task="equality")


def main_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """Leave out the control tasks, unless the study has no other."""
    relational = of_kind(runs, "relation", "rule")
    return relational if len(relational) else runs


def nearest_headline(runs: pl.DataFrame, *, free: str | None = None) -> pl.DataFrame:
    """Keep, for each panel and method, the one cell that is nearest the headline setting.

    The setting named `free` keeps all its values. Any fixed strength is nearer than "auto",
    except where that is the default.
    """
    if runs.is_empty():
        return runs
    group = [key for key in (*PANEL, "method") if key != free]
    for key in _HELD:
        if key != free:
            for rank in (_distance(key, runs), pl.col(key)):
                runs = runs.filter(rank.eq_missing(rank.min().over(group)))
    return runs


def most_near_misses(runs: pl.DataFrame) -> pl.DataFrame:
    """Keep the runs trained on the largest share of near misses, where that share varies."""
    share = pl.col("near_miss_share")
    return runs.filter(share == share.max().over(PANEL), share > share.min().over(PANEL))


def varying(runs: pl.DataFrame, key: str, *, least: int = 2) -> pl.DataFrame:
    """Keep the runs in which `key` takes at least `least` values while all else stays."""
    others = [name for name in CELL if name != key]
    return runs.filter(pl.col(key).n_unique().over(others) >= least)


def panels(runs: pl.DataFrame, by: Sequence[str] = PANEL) -> list[pl.DataFrame]:
    """Return the runs of each panel: by task, its own relation first, the highest rate first."""
    first = {
        "task": pl.col("task").cast(pl.Enum(list(TASKS))),
        "relation": pl.when(~OWN_RELATION).then("relation"),
        "lr": -pl.col("lr"),
    }
    ordered = runs.sort([first.get(key, pl.col(key)) for key in by], maintain_order=True)
    return ordered.partition_by(by, maintain_order=True)


def spread(parts: list[pl.DataFrame], most: int = MAX_PANELS) -> list[pl.DataFrame]:
    """Return at most `most` evenly spaced parts, the first and the last among them."""
    if len(parts) <= most:
        return parts
    return [parts[round(i * (len(parts) - 1) / (most - 1))] for i in range(most)]


def _distance(key: str, runs: pl.DataFrame) -> pl.Expr:
    value, (usual,) = pl.col(key), KEYS[key].default
    if isinstance(usual, str):
        return (value != usual).cast(pl.Int8)
    if key == "near_miss_share":
        return value

    def headline(task: str, method: str) -> object:
        return defaults(task, method)[key][0]

    if key == "strength":
        on_auto = _for_each(runs, ["task", "method"], lambda *case: headline(*case) == AUTO)
        return pl.when(IS_AUTO, on_auto == 1).then(-1).otherwise((value / usual).log().abs())
    if key == "hidden":
        target = _for_each(runs, ["task", "n", "relation"], default_width)
    else:
        target = _for_each(runs, ["task", "method"], headline)
    if key == "train_size":
        rows = pl.when(value > 1).then(value).otherwise(value * ROWS)
        return pl.when(value == target).then(0).otherwise(1 / rows)
    return (value / target).log().abs()


def _for_each(runs: pl.DataFrame, keys: list[str], number: Callable[..., Any]) -> pl.Expr:
    """Return a column of `number(*keys)`, which is called once for each distinct case."""
    cases = runs.select(keys).unique().rows()
    if not cases:  # Polars 2.0 would leave the column text.
        return pl.lit(None, pl.Float64)
    numbers = {"|".join(map(str, case)): float(number(*case)) for case in cases}
    return pl.concat_str(keys, separator="|").replace_strict(numbers)
