"""The four ESBN tasks on images of glyphs: the two-level prior beside its peers.

Each model takes, for each task and variant, the best setting of its grid on 100 tuning glyphs. It
is then trained and scored afresh on 100 others. Every finished run is a line of the results file,
and is not run again; delete the file after changing a model.

    OMP_NUM_THREADS=1 python benchmarks/images/run.py
"""

import argparse
import json
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

import torch
from glyphs import glyph_sets
from models import HEADS
from problems import TASKS
from training import VARIANTS, Run, Score, score

from relprior.tasks.rule_patterns import RULES

RATES = ((0.003, 0.0003), (0.01, 0.003))  # Of the head, and of the encoder.
TUNING_SEEDS = 2

Cell = tuple[str, str, str]  # A model, a task and a variant.


class Results:
    """The scores of runs, kept in a file of JSON lines and computed only where missing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.glyphs = dict(zip(("test", "tuning"), glyph_sets(), strict=True))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            whole, newline, _ = file.read().rpartition(b"\n")
            file.truncate(len(whole + newline))  # An interrupted write leaves part of a line.
        self.scores = {
            (line["glyphs"], Run(**line["run"])): Score(**line["score"])
            for line in map(json.loads, whole.splitlines())
        }

    def of(self, run: Run, glyphs: str) -> Score:
        if (glyphs, run) not in self.scores:
            found = self.scores[glyphs, run] = score(run, self.glyphs[glyphs])
            line = {"glyphs": glyphs, "run": asdict(run), "score": asdict(found)}
            with self.path.open("a") as file:
                print(json.dumps(line), file=file)
        return self.scores[glyphs, run]


def grid(model: str, task: str, variant: str) -> list[Run]:
    contexts = [0, RULES[task].slots]
    # The ESBN paper normalises each pair of this task by itself. Our model is told of no task.
    if task == "match-to-sample" and model != "relprior":
        contexts.append(2)
    return [
        Run(model, task, variant, context, *rates, seed=0)
        for context, rates in product(contexts, RATES)
    ]


def tune(cell: Cell, results: Results) -> Run:
    def merit(run: Run) -> float:
        repeats = [replace(run, seed=seed) for seed in range(TUNING_SEEDS)]
        return fmean(results.of(repeat, "tuning").unseen for repeat in repeats)

    return max(grid(*cell), key=merit)


def table(variant: str, scores: dict[Cell, list[Score]]) -> str:
    """Mean accuracy on unseen glyphs ± its standard error, and the worst task's fit in training."""
    rows = [[variant, *TASKS, "mean", "lowest in training"], ["---"] * (len(TASKS) + 3)]
    for model in HEADS:
        tasks = [scores[model, task, variant] for task in TASKS]
        unseen = [[each.unseen for each in seeds] for seeds in tasks]
        cells = [f"{fmean(seeds):.1f} ± {stdev(seeds) / len(seeds) ** 0.5:.1f}" for seeds in unseen]
        fit = min(fmean(each.seen for each in seeds) for seeds in tasks)
        rows.append([model, *cells, f"{fmean(map(fmean, unseen)):.1f}", f"{fit:.1f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--results", type=Path, default=Path("results/images.jsonl"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error(f"A standard error needs at least 2 seeds, but --seeds is {options.seeds}.")
    torch.set_flush_denormal(True)  # A fitted model's gradients would slow every step.
    results = Results(options.results)
    chosen = {cell: tune(cell, results) for cell in product(HEADS, TASKS, options.variants)}
    scores: dict[Cell, list[Score]] = {cell: [] for cell in chosen}
    for seed, (cell, run) in product(range(options.seeds), chosen.items()):
        scores[cell].append(results.of(replace(run, seed=seed), "test"))
    print(*(table(variant, scores) for variant in options.variants), sep="\n\n")


if __name__ == "__main__":
    main()
