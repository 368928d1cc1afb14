"""Settings and numbers, in the words of the report."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from relprior.plurals import counted
from relprior.prior.methods import METHODS
from relprior.study.results import CELL, IS_AUTO, OWN_RELATION, Results
from relprior.study.run import AUTO, GridCell
from relprior.study.toml_keys import KEYS

METHOD_NAMES = {name: method.title for name, method in METHODS.items()}
ERBP = ("erbp-l1", "erbp-l2")
"""The paper's priors."""

STRENGTH = pl.when(IS_AUTO).then(math.inf).otherwise("strength").alias("strength")
"""The strength as it is shown. "auto" comes after every number, and `spell` gives its name."""

_PHRASES = {
    "task": "{}",
    "relation": "relation “{}”",
    "n": "n = {}",
    "noise": "noise {}",
    "lr": "rate {}",
    "optimizer": "{}",
    "hidden": "width {}",
    "epochs": "{} epochs",
    "strength": "λ = {}",
    "reduction": "{} over the weights",
    "depth": "{} hidden layers",
    "batch_size": "batches of {}",
    "near_miss_share": "near-miss share {}",
    "train_size": "training size {}",
}
_SILENT_AT_DEFAULT = {
    *("task", "noise", "reduction", "depth"),
    *("batch_size", "near_miss_share", "train_size"),
}
_TASK_NAMES = {
    "xor": "XOR",
    "same-different": "same or different",
    "aba-abb": "ABA or ABB",
    "aab-abb": "AAB or ABB",
}


def spell(value: object) -> str:
    """Return the value of a setting as it is written in prose."""
    if isinstance(value, float):
        return AUTO if value == math.inf else f"{value:.10g}"
    return {"adam": "Adam", "sgd": "SGD", **METHOD_NAMES}.get(str(value), str(value))


def method_label(method: str, strength: float | None) -> str:
    """Return a method's name, with its strength if it has one."""
    return ", ".join(filter(None, [METHOD_NAMES[method], phrase("strength", [strength])]))


def task_name(task: str) -> str:
    """Return the name of a task as it is written in prose."""
    return _TASK_NAMES.get(task, task.replace("-", " "))


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Return "a", "a and b" or "a, b and c"."""
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def span(values: Collection[Any] | pl.Series, spelled: Callable[[Any], str] = spell) -> str:
    """Return "3 to 300", or "3" if that is the only value."""
    return " to ".join(dict.fromkeys([spelled(min(values)), spelled(max(values))]))


def unbroken(text: str) -> str:
    """Keep "n = 3" and the like on one line."""
    return re.sub(r" = |(?<=rate) |(?<=ERBP) (?=L)", lambda gap: gap[0].replace(" ", "\xa0"), text)


def phrase(key: str, values: Iterable[Any], conjunction: str = "or") -> str:
    """Return a setting in words, or nothing if it goes without saying."""
    distinct = tuple(sorted(set(values) - {None}))
    if not distinct or (key in _SILENT_AT_DEFAULT and distinct == KEYS[key].default):
        return ""
    words = [task_name(value) if key == "task" else spell(value) for value in distinct]
    return _PHRASES.get(key, "{}").format(listed(words, conjunction))


def describe(runs: pl.DataFrame, keys: Iterable[str]) -> str:
    """Return the values that `keys` take in these runs, such as "n = 10, Adam, width 30"."""
    wanted = set(keys)
    if "strength" in wanted:
        runs = runs.with_columns(STRENGTH)
    if "relation" in wanted:  # A task's own goes without saying.
        runs = runs.with_columns(relation=pl.when(~OWN_RELATION).then("relation"))
    phrases = (phrase(key, runs[key].unique()) for key in _PHRASES if key in wanted)
    return ", ".join(filter(None, phrases))


def describe_rest(runs: pl.DataFrame, said: Iterable[str]) -> str:
    """Describe every setting but those already `said`."""
    return describe(runs, _PHRASES.keys() - set(said))


def describe_each(runs: pl.DataFrame, said: Iterable[str]) -> str:
    """Describe the rest as `describe_rest` does, but say which method has which value."""
    rest = _PHRASES.keys() - set(said)
    parts = dict(by_method(runs))
    split = {key for key in rest if len({describe(p, [key]) for p in parts.values()} - {""}) > 1}
    sharing: dict[str, list[str]] = {}
    for method, part in parts.items():
        sharing.setdefault(describe(part, split), []).append(METHOD_NAMES[method])
    own = [f"{listed(names)}: {setting}" for setting, names in sharing.items() if setting]
    return "; ".join([describe(runs, rest - split), *own])


def plot_note(setting: str, runs: pl.DataFrame) -> str:
    """Return the caption of a plot of these runs, which were trained at `setting`."""
    diverged = (runs["status"] == "diverged").any()
    return f"{setting}. Runs that diverged are left out." if diverged else setting


def methods(runs: pl.DataFrame) -> list[str]:
    """Return the methods of these runs, in the order in which the report introduces them."""
    return sorted(runs["method"].unique(), key=list(METHOD_NAMES).index)


def by_method(runs: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each method with its runs, in the order of `methods`."""
    parts = runs.partition_by("method", as_dict=True)
    return ((method, parts[method,]) for method in methods(runs))


def extent(results: Results) -> str:
    """Say how many networks were trained, and how many of them diverged."""
    runs, run = results.runs, [*GridCell._fields, "seed"]
    diverged = runs.filter(pl.col("status") == "diverged").select(run).n_unique()
    parts = [f"{counted(runs.n_unique(run), 'network')} trained, {diverged or 'none'} diverged"]
    if len(results.own):
        fits = results.own.unique([*CELL, "seed"])
        failed = (fits["status"] != "ok").sum()
        fitted = f"{counted(len(fits), 'model')} fitted, {failed or 'none'} failed"
        parts = [*parts, fitted] if len(runs) else [fitted]
    if len(results.verdicts):
        parts.append(f"{len(results.verdicts):,} given to the verifier")
    if len(results.lessons):
        parts.append(counted(len(results.lessons), "lesson"))
    return ", ".join(parts)


def percent(share: float | None, digits: int = 1) -> str:
    """Return a share as a percentage with no sign after it. Only a perfect score reads 100."""
    if share is None:
        return "–"
    if share == 1:
        return "100"
    return f"{min(100 * share, 100 - 10**-digits):z.{digits}f}".replace("-", "−")
