"""Cross the lists of a study into its runs."""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, product
from typing import Any

from relprior.errors import InputError
from relprior.prior.methods import WITH_PRIOR
from relprior.study.run import GridCell, Run, cost
from relprior.study.toml_keys import KEYS, checked, default_width, defaults
from relprior.tasks.catalogue import TASKS
from relprior.tasks.rule_patterns import RULES

MAX_ROWS = 1_000_000
MAX_GRIDS = 1000
MAX_COST = 1e16  # About a month on one core.
SAMPLE = 20

Grid = Mapping[str, Collection[Any]]


def plan(study: Mapping[str, object]) -> dict[Run, float]:
    """Return each distinct run of a parsed study file, with its estimated cost.

    Whatever could stop the sweep later is refused here. The runs come seed by seed, so that any
    stretch of a sweep is a fair sample of its work, and neighbours share their data.
    """
    grids = _grids(study)
    _require_noise_is_used(grids)
    _require_few_rows(grids)
    _require_sample_is_affordable(grids)

    epochs: dict[tuple[GridCell, int], set[int]] = defaultdict(set)
    for part in (part for grid in grids for part in _parts(grid)):
        for setting, seed in product(_settings(part), part["seeds"]):
            epochs[setting, seed].update(part["epochs"])
    runs = [Run(setting, tuple(sorted(read)), seed) for (setting, seed), read in epochs.items()]
    runs.sort(key=lambda run: run.data_key)

    costs = _costs(runs)
    require_affordable(sum(costs.values()), len(costs))
    return costs


def require_affordable(total: float, runs: int) -> None:
    """Refuse a study whose total cost is over about a month of one core."""
    if total > MAX_COST:
        raise InputError(
            f"The study's {runs:,} runs would keep a core busy for about {total / MAX_COST:,.0f} "
            "months, and the limit is one. Use fewer epochs, fewer seeds or smaller networks."
        )


def _require_sample_is_affordable(grids: list[Grid]) -> None:
    """Refuse a far too costly grid from a sample of its cells. Costing all takes minutes."""
    rng = random.Random(0)
    for part in (part for grid in grids for part in _parts(grid)):
        cells = math.prod(len(part[name]) for name in GridCell._fields)
        if cells > 10 * SAMPLE:
            epochs, runs = tuple(sorted(part["epochs"])), cells * len(part["seeds"])
            draws = (
                {k: [rng.choice(list(part[k]))] for k in GridCell._fields} for _ in range(SAMPLE)
            )
            mean = sum(cost(Run(next(_settings(draw)), epochs, 0)) for draw in draws) / SAMPLE
            if mean * runs > 10 * MAX_COST:
                require_affordable(mean * runs, runs)


def blocks_of(study: Mapping[str, object]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the top-level keys of a study, and those of each [[grid]], as yet unchecked."""
    top = dict(study)
    blocks = top.pop("grid", [{}])
    if not (isinstance(blocks, list) and blocks and all(isinstance(b, dict) for b in blocks)):
        raise InputError("Each grid must begin with the line [[grid]], in double brackets.")
    if len(blocks) > MAX_GRIDS:
        raise InputError(
            f"The study has {len(blocks):,} [[grid]] blocks, and the limit is {MAX_GRIDS:,}. "
            "Join those that differ in one key, with a list."
        )
    return top, blocks


def _grids(study: Mapping[str, object]) -> list[Grid]:
    top, blocks = blocks_of(study)
    shared = {name: KEYS[name].default for name in ("task", "method")} | checked(top)
    grids: list[Grid] = []
    for number, block in enumerate(blocks, start=1):
        try:
            grids.append(shared | checked(block))
        except InputError as error:
            raise InputError(f"In [[grid]] number {number}: {error}") from None
    if not all("n" in grid or set(grid["task"]) <= set(RULES) for grid in grids):
        raise InputError("n, the length of each vector, is missing. Add a line such as n = 10.")
    return grids


def _require_few_rows(grids: list[Grid]) -> None:
    for counted, rows in enumerate(accumulate(map(_rows, grids)), start=1):
        if rows > MAX_ROWS:
            raise InputError(
                f"The study would write {'over ' * (counted < len(grids))}{rows:,} rows, one for "
                f"each run and checkpoint, and the limit is {MAX_ROWS:,}. Shorten its lists, or "
                "split it into [[grid]] blocks that each vary a few keys."
            )


def _require_noise_is_used(grids: list[Grid]) -> None:
    noisy = [grid for grid in grids if any(grid.get("noise", ()))]
    if noisy and not any(task in RULES for grid in noisy for task in grid["task"]):
        raise InputError(
            "noise is added to the items of a rule task, but no run has such a task. Add one such "
            'as "aba-abb" to task, or leave noise out.'
        )


def _parts(grid: Grid) -> Iterator[Grid]:
    """Split a grid by task and method, so that no list is crossed with one that ignores it."""
    for task, method in product(grid["task"], grid["method"]):
        part = {**defaults(task, method), **grid, "task": [task], "method": [method]}
        if method not in WITH_PRIOR:
            part |= {"strength": [None], "reduction": [None]}
        if TASKS[task].kind != "relation":
            part["near_miss_share"] = [0.0]
        if task in RULES:
            part["train_size"] = [_examples(task, size) for size in part["train_size"]]
        else:
            part["noise"] = [0.0]
        yield part


def _examples(task: str, size: float) -> float:
    return size if size > 1 else max(2, round(size * RULES[task].examples))


def _rows(grid: Grid) -> int:
    return sum(math.prod(map(len, part.values())) for part in _parts(grid))


def _settings(part: Grid) -> Iterator[GridCell]:
    for task, n, relation in product(part["task"], part["n"], part["relation"]):
        widths = [hidden or default_width(task, n, relation) for hidden in part["hidden"]]
        lists = {**part, "n": [n], "relation": [relation], "hidden": widths}
        yield from map(GridCell._make, product(*(lists[name] for name in GridCell._fields)))


def _costs(runs: list[Run]) -> dict[Run, float]:
    """Return each run's cost. Costing a cell draws its data, and so checks its settings."""
    by_cell: dict[tuple[GridCell, tuple[int, ...]], float] = {}
    for run in runs:
        if (cell := (run.setting, run.checkpoints)) not in by_cell:
            by_cell[cell] = cost(run)
    return {run: by_cell[run.setting, run.checkpoints] for run in runs}
