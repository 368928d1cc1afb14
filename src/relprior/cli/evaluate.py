"""`relprior evaluate`: how accurate a file of clusters or of matches is."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from relprior.cli.progress import progress_in_stages
from relprior.cli.terminal import note, say
from relprior.errors import InputError

if TYPE_CHECKING:
    from relprior.tables.frames import Frame


def evaluate(
    result: Annotated[
        Path,
        typer.Argument(metavar="CLUSTERS_OR_MATCHES", help="A file that `relprior link` wrote."),
    ],
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The true entities, as id and entity; or true pairs."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Where the sample is answered. With --truth, pairs to leave out of the count.",
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Pairs to sample, 200 by default. A larger N adds more."),
    ] = None,
) -> None:
    """Measure precision and recall against the truth, or estimate them from a sample."""
    from relprior.records.evaluation import evaluation
    from relprior.records.labels import LABEL_COLUMNS
    from relprior.tables.reading import read_table

    if truth:
        given = read_table(labels, expected=LABEL_COLUMNS, allow_empty=True) if labels else None
        found = read_table(result, allow_empty=True)
        say(evaluation.evaluate(found, read_table(truth), given, size=size).summary())
    elif labels:
        _estimate(result, labels, size)
    else:
        raise InputError(
            f"To evaluate {result}, give the true entities as --truth. If you have none, give "
            "--labels, with your file of labels or a new name, and a sample is drawn to answer."
        )


def _estimate(result: Path, labels: Path, size: int | None) -> None:
    """Keep a sample beside the labels, and say what its answers show. The labels are only read."""
    from relprior.records.evaluation import evaluation
    from relprior.records.labels import LABEL_COLUMNS
    from relprior.records.labels.sample import sample_path
    from relprior.tables.reading import read_table
    from relprior.tables.writing import check_destination, write_table

    path = sample_path(labels)
    check_destination(path, [result, labels])
    started = labels.exists() and labels.stat().st_size
    answers = read_table(labels, expected=LABEL_COLUMNS, allow_empty=True) if started else None
    stored = read_table(path, allow_empty=True) if path.exists() else None
    table = read_table(result, allow_empty=True)
    with progress_in_stages() as progress:
        found = evaluation.evaluate(
            table, None, answers, sample=stored, size=size, progress=progress
        )
    sample, pending = cast("Frame", found.sample), cast("Frame", found.pending)
    say(found.summary())
    drawn = sample["result"].to_list()
    if stored is None or stored.columns[stored.find("result")].to_list() != drawn:
        write_table(path, list(sample.to_dict().items()))
    if len(pending):
        note(
            f"The sample is in {path}. To answer it, run `relprior review` or `relprior label` on "
            f"the tables, with --labels {labels}. Then run this again, before you link again."
        )
