"""The paper's claims, and two tests of our own, each judged on the headline runs."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from relprior.prior.methods import WITH_FUSION, WITH_PRIOR
from relprior.study.report.estimates import BALANCED, HARM, TEST, Estimate, gain, over_seeds, side
from relprior.study.report.exhibits import Entry, Table, noted, settings
from relprior.study.report.subset_wording import Place, scope
from relprior.study.report.wording import ERBP, METHOD_NAMES, describe, methods
from relprior.study.results import IS_AUTO, OWN_RELATION, Results
from relprior.study.selection import PANEL, nearest_headline, of_kind, panels, paper_runs

TITLE = "The claims, checked"
LEARNED = 0.95
"""The accuracy from which a network counts as having learned the task."""
VERDICTS = {"holds": "✓", "fails": "✗", "unclear": "?"}

_KEYS = ("task", "n", "lr", "method")

Measure = Callable[[pl.DataFrame, pl.DataFrame], Estimate | None]
"""What a claim is judged on, computed from the runs of one cell and those of the whole study."""


def _accuracy(accuracy: pl.Expr) -> Measure:
    return lambda cell, _: over_seeds(cell, accuracy)


class Claim(NamedTuple):
    """The claim holds where `measure` lies on the side of `bar` that `above` names.

    It is judged on the tasks of `kind`, at a fixed strength or else under "auto".
    """

    statement: str
    measured: str
    methods: tuple[str, ...]
    measure: Measure
    bar: float = LEARNED
    above: bool = True
    kind: str = "relation"
    auto: bool = False
    ours: bool = False


_LEARNS = f"Test accuracy in %. The claim holds where it is above {LEARNED:.0%}."
_HARMLESS = (
    "Points of test accuracy gained over the standard network, seed for seed, on the control "
    f"tasks. The claim holds where less than {100 * HARM:g} point is lost."
)

CLAIMS = (
    Claim(
        "A standard network does not learn equality.",
        f"Test accuracy in %. The claim holds where it is below {LEARNED:.0%}.",
        ("standard",),
        _accuracy(TEST),
        above=False,
    ),
    Claim(
        "With hard-wired comparison units, a network learns it.",
        _LEARNS,
        WITH_FUSION,
        _accuracy(TEST),
    ),
    Claim("With the weight prior, an ordinary network learns it.", _LEARNS, ERBP, _accuracy(TEST)),
    Claim(
        "The prior does better than a standard network.",
        "Points of test accuracy gained, seed for seed. The claim holds where the gain is above 0.",
        ERBP,
        gain,
        bar=0,
    ),
    Claim("The prior does no harm to other tasks.", _HARMLESS, ERBP, gain, -HARM, kind="control"),
    Claim(
        "What a prior learns is equality in general.",
        "Balanced accuracy in % on equal pairs and near misses, a harder test than the paper's. "
        f"The claim holds where it is above {LEARNED:.0%}.",
        WITH_PRIOR,
        _accuracy(BALANCED),
        ours=True,
    ),
    Claim(
        "With its strength on auto, a prior does no harm to other tasks.",
        _HARMLESS,
        WITH_PRIOR,
        gain,
        -HARM,
        kind="control",
        auto=True,
        ours=True,
    ),
)


class Case(NamedTuple):
    """A claim in one panel, for one method."""

    estimate: Estimate
    verdict: str


class Judgement(NamedTuple):
    """A claim's table, and for each verdict that occurs in it, how often and where."""

    claim: Claim
    setting: str
    methods: list[str]
    rows: list[tuple[str, list[Case | None]]]
    verdicts: dict[str, tuple[int, str]]
    export: Table


def context(results: Results) -> dict[str, object] | None:
    if _bearing(results.runs).is_empty():
        return None
    return {"marks": VERDICTS, "judgements": [judge(claim, results.runs) for claim in CLAIMS]}


def judge(claim: Claim, runs: pl.DataFrame) -> Judgement:
    """Judge a claim in each panel, for each of its methods."""
    shown = of_kind(_bearing(runs), claim.kind).filter(pl.col("method").is_in(claim.methods))
    shown = nearest_headline(shown.filter(IS_AUTO) if claim.auto else shown)
    columns = methods(shown)
    same = [key for key in PANEL if shown[key].n_unique() == 1]
    rows, verdicts, entries = [], {}, []
    for panel in panels(shown):
        label = describe(panel, set(PANEL) - set(same))
        cases: list[Case | None] = []
        for method in columns:
            cell = panel.filter(method=method)
            cases.append(case := _case(claim, claim.measure(cell, runs)))
            if case:
                verdicts[cell.select(_KEYS).row(0)] = case.verdict
                facts, said = settings(cell) | {"verdict": case.verdict}, f"{case.verdict}:"
                entries.append(Entry(label, METHOD_NAMES[method], facts, case.estimate, said))
        if any(cases):
            rows.append((label, cases))
    setting = describe(shown, [*same, "strength"])
    export = Table("claim", claim.statement, noted(setting, claim.measured), entries)
    return Judgement(claim, setting, columns, rows, _where(verdicts), export)


def _bearing(runs: pl.DataFrame) -> pl.DataFrame:
    """Keep the runs that bear on the claims, which are about the prior for equality."""
    return pl.concat([paper_runs(runs), of_kind(runs, "control").filter(OWN_RELATION)])


def _case(claim: Claim, found: Estimate | None) -> Case | None:
    if found is None:
        return None
    if not (sign := side(found, claim.bar)):
        return Case(found, "unclear")
    return Case(found, "holds" if (sign > 0) == claim.above else "fails")


def _where(verdicts: dict[Place, str]) -> dict[str, tuple[int, str]]:
    found = {}
    for verdict in VERDICTS:
        if places := {place for place, each in verdicts.items() if each == verdict}:
            everywhere = len(places) == len(verdicts)
            found[verdict] = len(places), "" if everywhere else scope(_KEYS, places, verdicts)
    return found
