"""Run a study, or what is left of it, and write its results."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import polars as pl

from relprior.checks import whole_number
from relprior.errors import InputError, RelpriorWarning
from relprior.plurals import counted
from relprior.study.batches import parcels, stacks
from relprior.study.folder import JOURNAL_FILE, REPORT_FILE, claimed, set_aside
from relprior.study.journal import appending, read_journal
from relprior.study.own.staleness import Wanted, warn_of_stale
from relprior.study.provenance import Provenance, provenance
from relprior.study.reading import plain_study, read_study
from relprior.study.result_files import write_results
from relprior.study.results import FAILED, Results, collect
from relprior.study.work import Work, keys_of, remaining, schedule
from relprior.study.workers import Finished, in_processes, in_threads, serial_blas

MAX_JOBS = 1024
MANY_UNITS = 500
"""With this many units of work or more, processes are worth the time that they take to start."""
PACKAGED = Path(__file__).with_name("packaged")


class Hardware(NamedTuple):
    """The options of `sweep` that say where it trains."""

    jobs: int | None = None
    scheduler: str | None = None
    device: str | None = None


class Reuse(NamedTuple):
    """The journal has `found` of the `wanted` results.

    `others` are the provenances of results that it has, but from other code or another trainer.
    """

    found: int
    wanted: int
    others: set[Provenance]


def sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] = "results",
    *,
    jobs: int | None = None,
    progress: Callable[[float], object] | None = None,
    scheduler: str | None = None,
    device: str | None = None,
) -> pl.DataFrame:
    """Run a study, and return a row for each run, checkpoint and test set.

    `study` is a TOML file, or a dict of the same keys. In a dict, a `task` may also be a function
    from a seed to `{"train": (X, y), "a test set": (X, y), ...}`, and a `method` any scikit-learn
    classifier. Either is given alone, or as `{name: value}`.

    The table is written to runs.csv in the folder `out`, beside report.html, and beside
    verdicts.csv and lessons.csv if the study asks for them. What an earlier sweep into that folder
    finished is not trained again. As work ends, `progress` is called with the share that is done,
    from 0 to 1.

    `jobs` runs train at once, by default one for each core, or they go to the Dask cluster at the
    address `scheduler`; runs.csv depends on neither. With a `device` such as "cuda", PyTorch
    trains stacks of networks there in place of the engine.
    """
    hardware = Hardware(jobs, scheduler, device)
    given = study if isinstance(study, Mapping) else _path("study", study)
    results, _ = run_study(given, _path("out", out), hardware, progress)
    return results.all_runs


def run_study(
    study: Path | Mapping[str, Any],
    folder: Path,
    hardware: Hardware,
    progress: Callable[[float], object] | None = None,
    begin: Callable[[Reuse], object] | None = None,
) -> tuple[Results, list[Path]]:
    """Run a study as `sweep` does, and return all its tables and the files that were written.

    `begin` is called before any training, with what the journal lets the sweep reuse.
    """
    hardware = _checked(hardware)
    costs = _scheduled(study)
    name = study.stem if isinstance(study, Path) else folder.resolve().name

    with claimed(folder), serial_blas():
        results = _complete(costs, folder / JOURNAL_FILE, hardware, progress, begin)
        set_aside(folder, results)
        tables = write_results(results, folder)
        # The report takes a while to import, which no worker and no refusal need wait for.
        from relprior.study.report.page import write_report

        write_report(results, folder / REPORT_FILE, name=name)
    _warn_of_failures(results)
    return results, [*tables, folder / REPORT_FILE]


def _scheduled(study: Path | Mapping[str, Any]) -> dict[Work, float]:
    if isinstance(study, Mapping):
        return schedule(plain_study(study))
    keys = read_study(study)
    try:
        return schedule(keys, study.parent)
    except InputError as error:
        raise InputError(f"{study}: {error}") from None


def _warn_of_failures(results: Results) -> None:
    failed = results.own.filter(status=FAILED)
    for (task, method), rows in failed.partition_by("task", "method", as_dict=True).items():
        message = (
            f"{method!r} failed on {task!r}, in {counted(len(rows), 'row')} of runs.csv, which the "
            f"next sweep tries again. {rows['error'][0]}"
        )
        warnings.warn(message, RelpriorWarning, stacklevel=4)


def _complete(
    costs: Mapping[Work, float],
    journal: Path,
    hardware: Hardware,
    progress: Callable[[float], object] | None,
    begin: Callable[[Reuse], object] | None,
) -> Results:
    """Perform the work that the journal lacks, and record it there."""
    source, wanted = provenance(hardware.device), {key for work in costs for key in keys_of(work)}
    recorded, others = read_journal(journal, source, Wanted(wanted))
    outcomes = {key: outcome for key, outcome in recorded.items() if key in wanted}
    warn_of_stale(recorded, wanted)
    if begin is not None:
        begin(Reuse(len(outcomes), len(wanted), others))

    left = remaining(costs, outcomes)
    total, to_do = sum(costs.values()), sum(left.values())
    if left:
        with appending(journal, source) as record, closing(_dispatch(left, hardware)) as finished:
            for batch, found in finished:
                # A failure may have been one of memory or of a missing package, so it is not kept.
                record({key: outcome for key, outcome in found.items() if outcome[0] != FAILED})
                outcomes |= {key: found[key] for key in found if key not in outcomes}
                to_do -= sum(left[work] for work in batch)
                if progress is not None:
                    progress(max(0.0, 1 - to_do / total) if len(outcomes) < len(wanted) else 1.0)
    elif progress is not None:
        progress(1.0)
    return collect(outcomes)


def _dispatch(costs: Mapping[Work, float], hardware: Hardware) -> Finished:
    jobs, scheduler, device = hardware
    if scheduler is not None:
        from relprior.study.cluster import on_cluster

        batches = parcels(costs) if device is None else stacks(costs)
        return on_cluster(batches, device, scheduler, jobs)
    if device is not None:  # PyTorch spreads one stack over the whole device.
        return in_threads(stacks(costs), device, jobs or 1)
    jobs = min(jobs or joblib.cpu_count(), len(costs))
    if jobs > 1 and len(costs) >= MANY_UNITS:
        return in_processes(parcels(costs), jobs)
    return in_threads(((work,) for work in costs), None, jobs)


def _checked(hardware: Hardware) -> Hardware:
    jobs, scheduler, device = hardware
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(
            f"scheduler must be an address such as tcp://127.0.0.1:8786, but it is {scheduler!r}."
        )
    if device is not None and scheduler is None:  # A cluster's devices are not to be seen here.
        from relprior.training.reference import require_device

        require_device(device)
    return Hardware(
        None if jobs is None else whole_number("jobs", jobs, most=MAX_JOBS),
        scheduler,
        None if device is None else str(device),
    )


def _path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, but it is {value!r}.")
    return Path(value)
