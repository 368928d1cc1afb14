"""`relprior sweep`: run a study file."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.progress import duration, progress_bar
from relprior.cli.terminal import note, say
from relprior.plurals import counted

if TYPE_CHECKING:
    from relprior.study.sweeping import Reuse

Out = Annotated[
    Path,
    typer.Option("--out", "-o", metavar="FOLDER", help="Where the tables and report.html go."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Runs at once. By default, one for each core."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Train on the Dask cluster that has this scheduler."),
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="DEVICE", help="Train stacks of networks with PyTorch, as on cuda."
    ),
]


def sweep(
    study: Annotated[Path, typer.Argument(help="A TOML file whose lists are crossed.")],
    out: Out = Path("results"),
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = None,
) -> None:
    """Run a study of your own, and write its table of runs and its report.

    What an earlier sweep into the same folder finished is not trained again.
    """
    started = time.monotonic()
    from relprior.study import sweeping
    from relprior.study.report.wording import extent

    hardware = sweeping.Hardware(jobs, scheduler, device)
    try:
        with progress_bar("Training") as advance:
            results, files = sweeping.run_study(study, out, hardware, advance, _tell_reuse)
    except KeyboardInterrupt:
        note(f"Interrupted. What is finished is kept in {out}. Run the same command to carry on.")
        raise
    note(f"The report links its plots as SVG and PDF, and its tables as CSV and LaTeX, in {out}.")
    note(f"Finished in {duration(time.monotonic() - started)}: {extent(results)}.")
    for file in files:
        say(str(file))


def _tell_reuse(reuse: "Reuse") -> None:
    found, wanted, others = reuse
    if found:
        note(f"Reusing {found:,} of {counted(wanted, 'result')}, which leaves {wanted - found:,}.")
    for code, trainer in sorted(others) if found < wanted else ():
        note(f"Not reusing the results of other code or another trainer: {code}, {trainer}.")
