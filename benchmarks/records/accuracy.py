"""F1 and calibration of the record matcher: with no labels, with right ones and with wrong ones.

    OPENBLAS_NUM_THREADS=1 python benchmarks/records/accuracy.py DATA --left-out FOLDER

fit.py writes FOLDER, so that each public set is scored with constants that were fitted without it.
Generated cases have the shipped constants, and a seed that the fit did not use.
"""

import argparse
import json
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from collection import FAMILIES, Case, generated, generated_people, public, shuffled
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from trials import Outcome, answerable, asked, chosen, first, grader_of, outcome, scored

from relprior.errors import RelpriorWarning
from relprior.records.entities.resolution import Resolution, merged
from relprior.records.labels import Labels
from relprior.records.model import model_of, taught, untaught
from relprior.records.scoring.constants import Constants, shipped
from relprior.records.scoring.readout import tying

DRAWS, CHOSEN_DRAWS = 3, 2
CHECKED = 1500
"""In cases of fewer records, the shortcuts here are checked against a whole run of the matcher."""
UNSEEN = 1
"""The seed of the generated cases."""

Runs = dict[str, list[Outcome]]
"""For each condition, the outcome of each draw."""


def judged(case: Case, found: Resolution, labels: Labels) -> Outcome:
    """Decide with weights that are already learned, as `train` and `resolve` go on to do."""
    threshold = model_of(found, labels, asked(case)).threshold
    return scored(case, merged(found.judge, labels) if len(labels.match) else found, threshold)


def from_zero(found: Resolution, labels: Labels, directions: NDArray) -> Resolution:
    """Fit weights along some directions, under a standard normal prior whose mean is zero."""
    learner = LogisticRegression(max_iter=1000)
    learner.fit(found.inputs(labels.pairs) @ directions, labels.match)
    weights = directions @ learner.coef_[0]
    weights[-1] += learner.intercept_[0]
    return merged(replace(found.judge, weights=weights), Labels.none())


def measure(case: Case, constants: Constants) -> Runs:
    grader, none = grader_of(case), Labels.none()
    start = untaught(grader, (), constants)
    draws = [answerable(case, grader, seed) for seed in range(DRAWS)]
    questions = [chosen(grader, known, 200, constants) for known in draws[:CHOSEN_DRAWS]]

    def learned(sources: Sequence[Labels], count: int, wrong: int = 0) -> list[Outcome]:
        given = (first(each, count, wrong) for each in sources)
        return [judged(case, taught(start, labels, constants), labels) for labels in given]

    def unguided(directions: NDArray) -> list[Outcome]:
        given = (first(each, 200) for each in draws)
        return [judged(case, from_zero(start, labels, directions), labels) for labels in given]

    one_stage = untaught(grader, (), replace(constants, stages=constants.stages[:1]))
    tied = np.column_stack([*tying(grader.scale.channels, start.judge.variation).values()])
    runs = {
        "none": [judged(case, start, none)],
        "50 random": learned(draws, 50),
        "200 random": learned(draws, 200),
        "50 chosen": learned(questions, 50),
        "200 chosen": learned(questions, 200),
        "200 random, 1 wrong": learned(draws, 200, 1),
        "200 random, 10 wrong": learned(draws, 200, 10),
        "200 chosen, 10 wrong": learned(questions, 200, 10),
        "first stage alone": [judged(case, one_stage, none)],
        "200, mean zero, tied": unguided(tied),
        "200, mean zero, untied": unguided(np.eye(len(tied))),
        "none, shipped constants": [judged(case, untaught(grader, (), shipped()), none)],
    }
    if len(start.tables) < CHECKED:
        assert runs["50 random"][0] == outcome(case, grader, first(draws[0], 50), constants)
    return runs


def f1(outcomes: Sequence[Outcome]) -> NDArray[np.float64]:
    return np.array([each.scores.f1 for each in outcomes])


def spread(values: NDArray) -> str:
    return f"{values.mean():.1f}" + (f" ± {values.std():.1f}" if len(values) > 1 else "")


def cost(runs: Runs, condition: str) -> str:
    """Return the mean and the worst loss of F1, against the same labels with none wrong."""
    lost = f1(runs[condition.split(",")[0]]) - f1(runs[condition])
    return f"{lost.mean().round(1) + 0:.1f} ({lost.max().round(1) + 0:.1f})"


def show(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def report(results: dict[str, Runs]) -> None:
    conditions = list(next(iter(results.values())))
    right, wrong, ablated = conditions[:5], conditions[5:8], conditions[8:]
    sets = [runs for name, runs in results.items() if name in FAMILIES]
    for title, shown in ("F1", right), ("F1 of the ablations", ablated):
        rows = [[name, *(spread(f1(runs[c])) for c in shown)] for name, runs in results.items()]
        means = (spread(np.mean([f1(runs[c]) for runs in sets], axis=0)) for c in shown)
        show(title, ["set", *shown], [*rows, ["mean of the public sets", *means]])
    calibrated = "none", "200 random", "200 chosen"
    errors = (
        [name, *(f"{np.mean([each.calibration for each in runs[c]]):.1f}" for c in calibrated)]
        for name, runs in results.items()
    )
    show("Calibration error", ["set", *calibrated], errors)
    costs = ([name, *(cost(runs, c) for c in wrong)] for name, runs in results.items())
    show("Cost of wrong labels: mean (worst)", ["set", *wrong], costs)


def unlabelled(case: Case) -> list[str]:
    grader, none = grader_of(case), Labels.none()
    scores, calibration = judged(case, untaught(grader, (), shipped()), none)
    return [case.name, *(f"{each:.1f}" for each in (*scores, calibration))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--left-out", type=Path, metavar="FOLDER", required=True)
    names = [*FAMILIES, "generated-people", "generated"]
    parser.add_argument("--sets", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RelpriorWarning)

    results = {}
    for case in [*map(shuffled, public(options.data)), generated_people()]:
        if case.name in options.sets:
            constants = shipped()
            if case.name in FAMILIES:
                file = options.left_out / f"{case.name}.json"
                constants = Constants(**json.loads(file.read_bytes()))
            results[case.name] = runs = measure(case, constants)
            print(case.name, {c: f1(runs[c]).round(1).tolist() for c in runs}, file=sys.stderr)
    if results:
        report(results)
    if "generated" in options.sets:
        columns = "case", "precision", "recall", "F1", "calibration error"
        show("Generated cases, with no labels", columns, map(unlabelled, generated(UNSEEN)))


if __name__ == "__main__":
    main()
