"""`relprior link`: find the records that stand for the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relprior.checks import real_number
from relprior.cli import record_options
from relprior.cli.progress import progress_bar
from relprior.cli.terminal import note
from relprior.errors import InputError
from relprior.plurals import counted

if TYPE_CHECKING:
    from relprior.records.model import Model


def link(
    left: record_options.Left,
    right: record_options.Right = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .xlsx or .parquet file. Without it, CSV is printed.",
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Known answers: left_id, right_id and match."),
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Decide just these pairs, and write a row for each."),
    ] = None,
    id: record_options.Id = None,
    column: record_options.Column = None,
    ignore: record_options.Ignore = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="The least probability of a match. By default, estimated."),
    ] = None,
    one_to_one: Annotated[
        bool, typer.Option("--one-to-one", help="Match no record more than once.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Write every candidate pair, not just the matches.")
    ] = False,
    clusters: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For one table: write each record with its cluster."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Write an HTML page for review.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the matcher, for --model.")
    ] = None,
    saved: Annotated[
        Path | None,
        typer.Option("--model", metavar="FILE", help="Apply a saved matcher, and learn nothing."),
    ] = None,
    sheet: record_options.Sheets = None,
    encoding: record_options.Encodings = None,
) -> None:
    """Find the records that are the same, in two tables or within one."""
    if threshold is not None:
        real_number("--threshold", threshold, positive=True, most=1)
    if one_to_one and right is None:
        raise InputError("--one-to-one needs two tables. To group duplicates, use --clusters.")
    if clusters and (right or pairs):
        raise InputError(
            "--clusters groups all the records of one table. "
            f"Leave it out, or leave out {right or '--pairs'}."
        )
    if saved and (column or ignore):
        raise InputError(
            f"{saved} says which columns are compared. Leave out --column and --ignore, "
            "or leave out --model to learn afresh."
        )
    columns = record_options.renamings(column, right)
    output = None if output == Path("-") else output
    _check_destinations(
        tables={"-o": output, "--clusters": clusters},
        others={"--report": report, "--save": save},
        inputs=[path for path in (left, right, labels, pairs, saved) if path],
    )

    from relprior.cli import matches
    from relprior.records import storage
    from relprior.records.decisions import decide, pairs_to_score
    from relprior.records.fields import pair_fields
    from relprior.records.labels import LABEL_COLUMNS, read_labels
    from relprior.records.model import prepare, train
    from relprior.records.summary import basis
    from relprior.storage.model_file import write_model
    from relprior.tables.reading import read_table

    parameters: dict[str, Any] = {"id": "id", "columns": columns, "ignore": ignore or []}
    model, parameters = _load(saved) if saved else (None, parameters)
    parameters["id"] = record_options.id_names(id) if id else parameters["id"]
    parameters["threshold"] = threshold or parameters.get("threshold")

    tables = record_options.read_tables(left, right, parameters["id"], sheet, encoding)
    fields = model.fields if model else pair_fields(tables, columns, parameters["ignore"])
    answers = read_table(labels, expected=LABEL_COLUMNS, allow_empty=True) if labels else None
    known, wanted = read_labels(answers, tables), record_options.read_wanted(pairs, tables)
    record_options.show_fields(tables, fields, parameters["ignore"])

    with progress_bar("Finding candidates") as advance:
        comparer = prepare(tables, fields, model.rarities if model else None, advance)
    count = len(pairs_to_score(comparer, known) if wanted is None else wanted)
    note(f"{counted(count, 'pair')} to score.")
    if model is None:
        with progress_bar("Learning"):
            model = train(comparer, fields, known, wanted)
        note(basis(model))
    else:
        note(f"The matcher is from {saved}. {basis(model)}")
        if len(known.match):
            note(f"The labels in {labels} decide their own pairs, and teach it nothing.")
    model = replace(model, threshold=parameters["threshold"] or model.threshold)
    with progress_bar("Scoring") as advance:
        decisions = decide(model, comparer, known, wanted, one_to_one=one_to_one, advance=advance)

    if save:
        write_model(save, storage.encode(model, parameters))
        note(f"Saved the matcher as {save}")
    if report:
        from relprior.records.review import write_review

        write_review(report, model, comparer, decisions)
        note(f"Wrote the review page {report}")
    if clusters:
        matches.write_clusters(clusters, decisions, tables)
    shown = decisions if everything or pairs else decisions.take(decisions.match)
    matches.write_pairs(output, shown, model, comparer)
    note(matches.tally(decisions, model, tables))


def _check_destinations(
    tables: dict[str, Path | None], others: dict[str, Path | None], inputs: Sequence[Path]
) -> None:
    """Refuse what could not be written, or would be written over. The keys are options."""
    from relprior.tables.writing import TABLE_SUFFIXES, check_destination, check_table_name

    options: dict[Path, str] = {}
    for option, path in (tables | others).items():
        if path is None:
            continue
        check_destination(path, inputs)
        if (earlier := options.setdefault(path.resolve(), option)) != option:
            raise InputError(f"{earlier} and {option} both name {path}. Give each its own file.")
        if option in tables:
            check_table_name(path)
        elif path.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(
                f"{option} does not write a table, but {path} is a table's name. "
                "Give it another extension, or name the result with -o."
            )


def _load(path: Path) -> tuple[Model, dict[str, Any]]:
    """Return a saved matcher's model and parameters."""
    from relprior.records.matcher import RecordMatcher
    from relprior.storage.model_file import MATCHER_KIND, read_model, reported_as_damage

    file = read_model(path)
    if file.kind != MATCHER_KIND:
        raise InputError(
            f"{path} holds a model of the kind {file.kind!r}, not a record matcher. "
            "Give a file made by `relprior link --save`."
        )
    with reported_as_damage(path):
        matcher = RecordMatcher._from_file(file)
    return matcher._model, matcher._parameters()
