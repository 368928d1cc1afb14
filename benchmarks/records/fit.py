"""Fit the record matcher's constants, on all the cases and with each public set left out.

    python benchmarks/records/fit.py DATA [--left-out FOLDER]

It rewrites src/relprior/records/scoring/constants.json. FOLDER gets a file for each public set,
for accuracy.py. Of the sets of pairs, only training and validation pairs are used.

First the usual levels of each role are counted from the truth. Then each stage's tied weights are
fitted by logistic regression, to the merges that the stage makes and those that it declines. What
it meets depends on its weights, so that is done a few times over. A set that is left out gives no
count and no row; the other sets' rows are those met under the weights of the whole fit.
"""

import argparse
import json
import re
import warnings
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from collection import FAMILIES, Case, faults, generated, generated_people, public, shuffled
from hazards import hazards
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit
from trials import grader_of

from relprior.errors import RelpriorWarning
from relprior.records.entities.counting import before_any, count
from relprior.records.entities.evidence import alone
from relprior.records.entities.merging import Judge
from relprior.records.entities.resolution import Resolution, merged
from relprior.records.labels import Labels
from relprior.records.scoring import constants as shipped
from relprior.records.scoring.channels import ROLES
from relprior.records.scoring.constants import SETTINGS, Constants
from relprior.records.scoring.grader import Grader
from relprior.records.scoring.levels import LEVELS
from relprior.records.scoring.readout import SIGNED, Prior, tying
from relprior.records.scoring.variation import Counts, Variation, estimate, histogram

TURNS = (4, 3, 2, 2)
"""How often each stage is run and fitted."""
REAL = 3.0
"""A public set counts as this many generated ones."""
START = {"similarity": 2.0, "bias": -2.0, "repeat": -1.0, "few lookalikes": 0.7}
START["defining fields never differ so"] = 2.0  # Few cases are clean enough to move it.
USUAL_WEIGHT, PULL = 0.5, 0.003
"""Weights start at START or at USUAL_WEIGHT, and are pulled there this slightly."""
SMALL = (
    "values agree",
    "values differ",
    "digits agree",
    "digits differ",
)
START |= dict.fromkeys((*SMALL, "larger size", "smaller size", "matched"), 0.1)
MOST = {SETTINGS[False]: {"repeat": 0.4, "repeats": 1.3, "matched": 1.0}, SETTINGS[True]: {}}
"""These feed one stage's result into the next. Any larger, they would let a mistake grow."""
SLIPS = 0.01


class Rows(NamedTuple):
    """Tied inputs, and how much each counts as a match and as none."""

    X: NDArray
    yes: NDArray
    no: NDArray


def importance(case: Case) -> float:
    return REAL if case.name in FAMILIES else 1.0


def entities_of(case: Case, grader: Grader) -> NDArray[np.intp]:
    """Return each node's entity. In a set of pairs, that is as far as its matches show it."""
    if case.entities is not None:
        return case.entities[grader.records]
    pairs, match = case.numbered(case.train)
    graph = sparse.coo_array((match[match], grader.nodes[pairs[match]].T), (len(grader),) * 2)
    return connected_components(graph, directed=False)[1]


def true_levels(case: Case, grader: Grader) -> tuple[NDArray, NDArray]:
    """Count the levels among the links within entities, and among the lookalikes."""
    if case.entities is None:
        pairs, match = case.numbered(case.train)
        pairs = grader.nodes[pairs]
    else:
        pairs = grader.links
        match = np.equal(*entities_of(case, grader)[pairs].T)
    grades, channels = grader.grade(pairs), grader.scale.channels
    each = 1 / np.maximum(np.bincount(pairs[match].ravel(), minlength=len(grader)), 1)
    matches = histogram(grades.levels, match * each[pairs].mean(axis=1))
    even = dict.fromkeys(ROLES, [1 / LEVELS] * LEVELS)
    counts = before_any(grader)._replace(confirmed=matches)
    variation = estimate(channels, counts, Constants(even, even, []))
    fooling = expit(alone(grader, variation, pairs, grades).strangers) * ~match
    return matches, histogram(grades.levels, fooling)


def usual(levels: dict[str, NDArray], graders: dict[str, Grader]) -> dict[str, list[float]]:
    """Average each role's shares of levels over its channels. One with few pairs counts less."""
    sums = {role: np.full(LEVELS, 0.01) for role in ROLES}
    for name, counts in levels.items():
        roles = [role for _, role in graders[name].scale.channels]
        for role, row in zip(roles, counts, strict=True):
            sums[role] += row / (row.sum() + 50) / roles.count(role)
    return {role: (each / each.sum()).round(5).tolist() for role, each in sums.items()}


def rows_of(case: Case, found: Resolution, tied: NDArray) -> Rows:
    """Return the decisions of a stage. Those between clusters are right in part, and count more."""
    grader, (merges, last) = found.judge.grader, (found.forest.merges, found.forest.last)
    if case.entities is None:
        pairs, share = case.numbered(case.train)
        X, weights = found.inputs(pairs), np.ones(len(pairs))
    else:
        entities, right = entities_of(case, grader), []
        members = [Counter([entity]) for entity in entities]
        for small, large in merges.pairs:
            a, b = members[small], members[large]
            right.append(sum(n * b[entity] for entity, n in a.items()) / a.total() / b.total())
            b.update(a)
        table = sparse.csr_array((np.ones(len(grader)), (last.partition.cluster, entities)))
        sizes = last.partition.sizes[last.edges].prod(axis=1)
        declined = table[last.edges[:, 0]].multiply(table[last.edges[:, 1]]).sum(axis=1) / sizes
        X, share = np.vstack([merges.inputs, last.inputs(last.edges)]), np.append(right, declined)
        weights = np.append(merges.sizes.prod(axis=1), sizes) ** 0.35
    weights = weights * importance(case) / max(weights @ share, 60)
    hard = (X @ found.judge.weights > -6) | (share > 0)
    weights = weights * np.where(hard, 1, 20 * (np.arange(len(X)) % 20 == 0))
    kept = weights > 0
    return Rows(X[kept] @ tied, (weights * share)[kept], (weights * (1 - share))[kept])


def regression(rows: list[Rows], names: list[str], most: dict[str, float]) -> dict[str, float]:
    X, yes, no = map(np.concatenate, zip(*rows, strict=True))
    start = np.array([START.get(name, USUAL_WEIGHT) for name in names])

    def loss(w: NDArray) -> tuple[float, NDArray]:
        p = expit(X @ w)
        q = SLIPS + (1 - 2 * SLIPS) * p
        slope = (no / (1 - q) - yes / q) * (1 - 2 * SLIPS) * p * (1 - p)
        value = -(yes @ np.log(q) + no @ np.log(1 - q)) / len(rows)
        return value + PULL * np.sum((w - start) ** 2), slope @ X / len(rows) + 2 * PULL * (
            w - start
        )

    bounds = [(None if name in SIGNED else 0, most.get(name)) for name in names]
    best = minimize(loss, start, jac=True, bounds=bounds).x
    return dict(zip(names, best.round(3).tolist(), strict=True))


def resolved(grader: Grader, variation: Variation, tied: dict[str, float]) -> Resolution:
    weights = Prior(grader.scale.channels, variation, tied).mean
    return merged(Judge(grader, variation, weights), Labels.none())


def fit(cases: list[Case], left_out: list[str]) -> dict[str | None, Constants]:
    """Return the constants of the whole fit, under None, and those without each named case."""
    graders = {case.name: grader_of(case) for case in cases}
    levels = {case.name: true_levels(case, graders[case.name]) for case in cases}
    fits = {
        out: Constants(
            *(
                usual({n: each[k] for n, each in levels.items() if n != out}, graders)
                for k in (0, 1)
            ),
            stages=[],
        )
        for out in (None, *left_out)
    }
    counts: dict[str, Counts] = {name: before_any(grader) for name, grader in graders.items()}
    setting = {name: SETTINGS[grader.within] for name, grader in graders.items()}
    tied = {each: defaultdict(lambda: USUAL_WEIGHT, START) for each in SETTINGS}

    def fitted(met: list[tuple[str, Rows]], names: list[str], out: str | None) -> dict:
        kept = [(setting[name], rows) for name, rows in met if name != out]
        return {
            each: regression([rows for of, rows in kept if of == each], names, MOST[each])
            for each in SETTINGS
        }

    for stage, turns in enumerate(TURNS):
        variations = {
            n: estimate(g.scale.channels, counts[n], fits[None]) for n, g in graders.items()
        }
        met: list[tuple[str, Rows]] = []
        for _ in range(turns):
            met = met[-2 * len(cases) :]
            for case in cases:
                grader, variation = graders[case.name], variations[case.name]
                directions = tying(grader.scale.channels, variation)
                found = resolved(grader, variation, tied[setting[case.name]])
                met.append(
                    (case.name, rows_of(case, found, np.column_stack([*directions.values()])))
                )
            tied = fitted(met, list(directions), None)
        print(f"stage {stage + 1}: {tied}", flush=True)
        for out, constants in fits.items():
            own = fitted(met, list(directions), out)
            fits[out] = replace(constants, stages=[*constants.stages, own])
        for name, grader in graders.items() if stage + 1 < len(TURNS) else ():
            forest = resolved(grader, variations[name], tied[setting[name]]).forest
            counts[name] = count(forest, Labels.none(), first=stage == 0)
    return fits


def as_json(constants: Constants) -> str:
    """Return a line for each role and each weight."""
    text = json.dumps(asdict(constants), indent=2)
    return re.sub(r"\[[\d\s.,e-]+\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--left-out", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RelpriorWarning)
    cases = [
        *map(shuffled, public(options.data)),
        *generated(0),
        generated_people(2500, 1),
        *faults(),
        *hazards(),
    ]
    fits = fit(cases, list(FAMILIES) if options.left_out else [])
    Path(shipped.__file__).with_suffix(".json").write_text(as_json(fits.pop(None)))
    for name, constants in fits.items():
        options.left_out.mkdir(exist_ok=True)
        (options.left_out / f"{name}.json").write_text(as_json(constants))


if __name__ == "__main__":
    main()
