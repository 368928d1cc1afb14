"""`relprior teach`: train on a table, and on counterexamples until a rule is proved."""

from pathlib import Path
from typing import Annotated

import typer

from relprior.checks import real_number, whole_number
from relprior.cli.claim_options import Exactly, Ranges, domain_of
from relprior.cli.fit.command import check_outputs, without_ignored
from relprior.cli.fit.printing import show_classes, show_unused
from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.cli.progress import QUIET_SECONDS, progress_in_stages
from relprior.cli.terminal import note, say
from relprior.cli.verify import EXIT_STATUS
from relprior.errors import InputError


def teach(
    data: Annotated[Path, typer.Argument(help="The table: CSV, TSV, Parquet or a workbook.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of classes to learn.")],
    when: Annotated[
        str, typer.Option(metavar="RULE", help='A rule about a row, such as "paid != quoted".')
    ],
    then: Annotated[
        str, typer.Option(metavar="CLASS", help="The class of every row that meets the rule.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    exactly: Exactly = False,
    ranges: Ranges = None,
    max_labels: Annotated[int, typer.Option(help="The most rows to add.")] = 1000,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="When to give up on one proof.")
    ] = 60,
    seed: Annotated[int, typer.Option(help="Seeds the training and the added rows.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column or pattern to drop. It may be repeated."),
    ] = None,
) -> None:
    """Train a classifier on a table, adding counterexamples until it is proved to keep a rule.

    Exits 0 if proved, 1 if refuted and 3 if unknown. The model is saved in each case.
    """
    from relprior.cli.fit.discovery import inputs_to_search
    from relprior.tables.labels import to_labels
    from relprior.tables.reading import read_table

    seed = whole_number("--seed", seed, least=0, most=2**32 - 1)
    max_labels = whole_number("--max-labels", max_labels)
    timeout = real_number("--timeout", timeout, positive=True)
    domain = domain_of(ranges) if ranges else None
    if data.suffix.lower() == ".safetensors":
        raise InputError(
            f"{data} is a model file, but teach trains a new classifier. Give it a table of rows "
            "and their classes. A sequence model cannot be taught a rule."
        )
    check_outputs(data, output, None)
    table = read_table(data, sheet=sheet, encoding=encoding, expected=[target])
    table = without_ignored(table, ignore or [], table.find(target))
    column = table.find(target)
    inputs = inputs_to_search(table, column, None, None)
    y = to_labels(table, column).to_numpy().astype(str)
    show_unused("Not read", table, {*inputs, column})
    show_classes(y)

    from relprior.models import teaching
    from relprior.models.table.classifier import TableClassifier
    from relprior.models.teaching.lesson import told

    note("Training...")
    with progress_in_stages(QUIET_SECONDS) as progress:
        lesson = teaching.teach(
            TableClassifier(decimal=decimal.value if decimal else None, random_state=seed),
            max_labels=max_labels,
            timeout=timeout,
            when=when,
            then=then,
            exactly=exactly,
            domain=domain,
            X=table.only(inputs),
            y=y,
            progress=progress,
        )
    lesson.classifier.save(output)
    say(lesson.classifier.summary())
    places = [table.positions[row] for row in lesson.contradictions]
    say(told(lesson, places, f"{table.origin.unit}s of {table.origin.source}"))
    status = lesson.verdict.status
    say(f"Saved as {output}" + ("" if status == "proved" else ", without the guarantee"))
    raise typer.Exit(EXIT_STATUS[status])
