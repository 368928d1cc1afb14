"""The few findings that open the report. Each is computed, or left out if nothing measured it."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from relprior.plurals import counted
from relprior.prior.methods import WITH_FUSION, WITH_PRIOR
from relprior.study.report.estimates import BALANCED, TEST, gain, over_seeds
from relprior.study.report.wording import ERBP, describe, listed, percent, phrase, span, task_name
from relprior.study.results import IS_AUTO, OWN_RELATION, Results
from relprior.study.selection import (
    PANEL,
    most_near_misses,
    nearest_headline,
    of_kind,
    panels,
    paper_runs,
)

FAMILIES = {"Standard": ("standard",), "Fusion": WITH_FUSION, "ERBP": ERBP, "Tied": ("tied",)}
MAX_RELATIONS = 4

# The longest vectors are the hardest case, and the one with the most unseen pairs.
_LONGEST = pl.col("n") == pl.col("n").max()


class Finding(NamedTuple):
    """A question, its answer, and the section that has the evidence."""

    question: str
    answer: str
    section: str


def findings(results: Results) -> list[Finding]:
    """Answer each question that these results can."""
    longest = paper_runs(results.runs).filter(_LONGEST)
    every = [
        ("Do the networks pass the paper's test?", _test(longest), "headline"),
        ("Do they notice one changed bit?", _near_misses(longest), "headline"),
        ("What about other relations?", _relations(results.runs), "headline"),
        ("Are they right on every input?", _proved(results.verdicts), "proofs"),
        ("How many labels does a proof take?", _taught(results.lessons), "lessons"),
        ("Do they apply a rule to new symbols?", _rules(results.runs), "rules"),
        ("Does a prior harm other tasks?", _harm(results.runs), "controls"),
    ]
    answered = (Finding(question, " ".join(said), section) for question, said, section in every)
    return [finding for finding in answered if finding.answer]


def _test(runs: pl.DataFrame) -> Iterator[str]:
    if scores := _scores(runs, TEST):
        n, rates = describe(runs, ["n"]), phrase("lr", runs["lr"])
        yield f"Telling equal pairs from random ones at {n} and learning {rates}: {scores}."


def _near_misses(runs: pl.DataFrame) -> Iterator[str]:
    if scores := _scores(runs, BALANCED):
        yield f"Telling equal pairs from those one bit apart, where guessing scores 50%: {scores}."
    if scores := _scores(most_near_misses(runs), BALANCED):
        yield f"After training on such pairs: {scores}."


def _relations(runs: pl.DataFrame) -> Iterator[str]:
    others = of_kind(runs, "relation").filter(~OWN_RELATION | (pl.col("task") != "equality"))
    for part in panels(others, ["task", "relation"])[:MAX_RELATIONS]:
        longest = part.filter(_LONGEST)
        if scores := _scores(longest, TEST):
            case = describe(longest, ["relation", "n"])
            yield f"On {task_name(part['task'][0])}, {case}: {scores}."


def _rules(runs: pl.DataFrame) -> Iterator[str]:
    own = of_kind(runs, "rule").filter(OWN_RELATION)
    shown = nearest_headline(own.filter(pl.col("noise") == pl.col("noise").min()))
    if not (scores := _scores(shown, TEST)):
        return
    rules = shown["task"].n_unique()
    yield f"On {counted(rules, 'rule')}, from {span(shown['train_rows'])} examples: {scores}."
    for name, family in _families(shown):
        if (tried := family["task"].n_unique()) < rules:
            yield f"{name} was run on {tried} of them."


def _scores(runs: pl.DataFrame, accuracy: pl.Expr) -> str:
    """Give each family's range of means, over its methods and rates at the headline setting."""
    scores = []
    for name, own in _families(nearest_headline(runs)):
        cells = panels(own, [*PANEL, "method"])
        if means := [found.mean for cell in cells if (found := over_seeds(cell, accuracy))]:
            scores.append(f"{name} {span(means, percent)}%")
    return ", ".join(scores)


def _proved(verdicts: pl.DataFrame) -> Iterator[str]:
    if verdicts.is_empty():
        return
    counts = [
        f"{name} {len(own.filter(verdict='proved'))} of {len(own)}"
        for name, own in _families(verdicts)
    ]
    yield f"Networks proved right on every pair, at n = {span(verdicts['n'])}: {', '.join(counts)}."
    if unproved := set(verdicts["n"]) - set(verdicts.filter(verdict="proved")["n"]):
        yield f"None was proved at {phrase('n', unproved)}."


def _taught(lessons: pl.DataFrame) -> Iterator[str]:
    if lessons.is_empty():
        return
    proved = lessons.filter(verdict="proved")
    yield (
        f"Taught on its own mistakes at n = {span(lessons['n'])}, Tied was proved in "
        f"{len(proved)} of {counted(len(lessons), 'lesson')}."
    )
    if len(proved):
        yield f"That took {span(proved['labels'])} labels: the prior holds most of the answer."


def _harm(runs: pl.DataFrame) -> Iterator[str]:
    """Give each prior's worst control task: at the headline strength, and under "auto"."""
    priors = of_kind(runs, "control").filter(OWN_RELATION, pl.col("method").is_in(WITH_PRIOR))
    fixed, auto = (nearest_headline(priors.filter(each)) for each in (~IS_AUTO, IS_AUTO))
    leads = f"At strength {describe(fixed, ['strength'])}", "With the strength chosen from the data"
    for lead, shown in zip(leads, (fixed, auto), strict=True):
        if worst := [
            f"{name} {loss}" for name, own in _families(shown) if (loss := _worst(own, runs))
        ]:
            yield f"{lead}, against Standard, {listed(worst)}."


def _worst(own: pl.DataFrame, runs: pl.DataFrame) -> str:
    cells = panels(own, [*PANEL, "method"])
    gains = [(found.mean, cell["task"][0]) for cell in cells if (found := gain(cell, runs))]
    if not gains:
        return ""
    least, task = min(gains)
    if round(least, 3) >= 0:
        return "loses on no task"
    return f"loses up to {percent(-least)} points ({task_name(task)})"


def _families(runs: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    for name, methods in FAMILIES.items():
        if len(own := runs.filter(pl.col("method").is_in(methods))):
            yield name, own
