"""All that a study asks for, as independent units of work."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import astuple, replace
from pathlib import Path

from relprior.errors import InputError
from relprior.prior.methods import METHODS
from relprior.study.grid import blocks_of, plan, require_affordable
from relprior.study.own.fit import Fit, fit_keys, fitted_scores
from relprior.study.proofs_and_lessons import (
    Course,
    Verification,
    course_cost,
    teach,
    verification_cost,
    verify,
)
from relprior.study.results import Key, Outcomes, cells, run_keys, run_of
from relprior.study.run import Run, scored_networks
from relprior.study.selection import nearest_headline, of_kind
from relprior.study.toml_keys import KEYS, checked, lesson_sizes, verify_timeout

MAX_LESSONS = 100_000

Work = Run | Verification | Course | Fit
Batch = tuple[Work, ...]


def schedule(study: Mapping[str, object], folder: Path = Path()) -> dict[Work, float]:
    """Return each unit of work of a parsed study file, with its estimated cost.

    The paths in it are relative to `folder`.
    """
    keys = dict(study)
    timeout = verify_timeout(keys.pop("verify", False))
    sizes = lesson_sizes(keys.pop("teach", []))
    runs, fits = _planned(keys, folder)
    costs: dict[Work, float] = dict(runs.items())
    for verification in _verifications(runs, timeout) if timeout else ():
        costs.pop(verification.run, None)  # It scores its network too, so that is trained once.
        costs[verification] = verification_cost(verification)
    costs.update(fits.items())
    costs |= {course: course_cost(course) for course in _courses(sizes, keys)}
    require_affordable(sum(costs.values()), len(costs))
    return costs


def remaining(costs: Mapping[Work, float], done: Container[Key]) -> dict[Work, float]:
    """Return the units of work that are still to do, each with its estimated cost."""
    left: dict[Work, float] = {}
    verified = {keys_of(work)[0] for work in costs if isinstance(work, Verification)}
    for work, cost in costs.items():
        if isinstance(work, Run):
            keyed = zip(work.checkpoints, run_keys(work), strict=True)
            epochs = tuple(end for end, key in keyed if key not in done and key not in verified)
            left |= _stopping_at(epochs, work, cost)
        elif not all(key in done for key in keys_of(work)):
            left[work] = cost
    return left


def keys_of(work: Work) -> list[Key]:
    """Return the keys of the outcomes that a unit of work gives."""
    match work:
        case Run():
            return run_keys(work)
        case Verification():
            (key,) = run_keys(work.run)
            return [key, ("verdicts", *key[1:], work.timeout)]
        case Course():
            return [("lessons", *astuple(work))]
        case Fit():
            return fit_keys(work)


def trained_by(work: Work) -> Run | None:
    """Return the run that a unit of work begins with, if any."""
    return work.run if isinstance(work, Verification) else work if isinstance(work, Run) else None


def perform(batch: Batch, device: str | None = None) -> Outcomes:
    """Do some units of work, and return their outcomes as plain values."""
    trained = scored_networks([run for work in batch if (run := trained_by(work))], device)
    outcomes: Outcomes = {}
    for work in batch:
        found: list[tuple[object, ...]]
        match work:
            case Run():
                found = [scores for _, scores in next(trained)]
            case Verification():
                ((network, scores),) = next(trained)
                found = [scores, verify(work, network)]
            case Course():
                found = [teach(work)]
            case Fit():
                found = fitted_scores(work, device)
        outcomes.update(zip(keys_of(work), map(tuple, found), strict=True))
    return outcomes


def _planned(keys: Mapping[str, object], folder: Path) -> tuple[dict[Run, float], dict[Fit, float]]:
    top, blocks = blocks_of(keys)
    given = [block[key] for block in (top, *blocks) for key in ("task", "method") if key in block]
    entries = (entry for each in given for entry in (each if isinstance(each, list) else [each]))
    if not any(isinstance(e, Mapping) or callable(e) or hasattr(e, "fit") for e in entries):
        return plan(keys), {}
    from relprior.study.own.plan import separate  # It loads scikit-learn, which takes a second.

    grids, fits = separate(keys, folder)
    return plan({"grid": grids}) if grids else {}, fits


def _stopping_at(epochs: tuple[int, ...], run: Run, cost: float) -> dict[Work, float]:
    """Cut a run down to the checkpoints `epochs`: one unit each, if each is trained afresh."""
    if run.chooses or METHODS[run.setting.method].cools:
        whole = sum(run.checkpoints)
        return {replace(run, checkpoints=(end,)): cost * end / whole for end in epochs}
    if epochs == run.checkpoints:
        return {run: cost}
    share = max(epochs, default=0) / run.checkpoints[-1]
    return {replace(run, checkpoints=epochs): cost * share} if epochs else {}


def _verifications(runs: Iterable[Run], timeout: float) -> Iterator[Verification]:
    candidates = of_kind(cells(runs), "relation")
    if candidates.is_empty():
        raise InputError(
            "verify checks a network against equality, reversal or permutation, but no run has "
            'such a task. Add "equality" to task, or leave verify out.'
        )
    for row in nearest_headline(candidates).iter_rows(named=True):
        yield Verification(run_of(row), timeout)


def _courses(sizes: tuple[int, ...], keys: Mapping[str, object]) -> list[Course]:
    seeds = checked({"seeds": keys.get("seeds", list(KEYS["seeds"].default))})["seeds"]
    if (count := len(sizes) * len(seeds)) > MAX_LESSONS:
        raise InputError(
            f"teach asks for {count:,} lessons, one for each n and seed, and the limit is "
            f"{MAX_LESSONS:,}. Shorten it, or use fewer seeds."
        )
    return [Course(n, seed) for seed in seeds for n in sizes] if sizes else []
