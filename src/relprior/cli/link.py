"""`relprior link`: find the records that stand for the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.checks import real_number
from relprior.cli import master_options, record_options
from relprior.cli.progress import progress_in_stages
from relprior.cli.terminal import note, print_csv
from relprior.errors import InputError
from relprior.plurals import counted

if TYPE_CHECKING:
    import polars as pl

    from relprior.records.linkage import Linkage


def link(
    left: record_options.Left,
    right: record_options.Right = None,
    more: record_options.More = None,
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
    kind: record_options.Kinds = None,
    must_agree: record_options.MustAgree = None,
    distinct: record_options.Distinct = None,
    threshold: record_options.Threshold = None,
    one_to_one: Annotated[
        bool, typer.Option("--one-to-one", help="Match no record more than once.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Write every candidate pair, not just the matches.")
    ] = False,
    clusters: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each record with its cluster."),
    ] = None,
    previous: master_options.Previous = None,
    changes: master_options.Changes = None,
    master: master_options.Master = None,
    prefer: master_options.Prefer = None,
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
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Find and compare pairs on this Dask cluster."),
    ] = None,
    sheet: record_options.Sheets = None,
    encoding: record_options.Encodings = None,
) -> None:
    """Find the records that are the same, within one table or across several."""
    if threshold is not None:
        real_number("--threshold", threshold, positive=True, most=1)
    paths = [path for path in (left, right, *(more or ())) if path]
    of_entities = {"--clusters": clusters, "--master": master, "--previous": previous}
    grouping = next((option for option, path in of_entities.items() if path), None)
    pooled = len(paths) > 2 or bool(grouping or distinct)
    if one_to_one and len(paths) == 1:
        raise InputError("--one-to-one needs two tables. To group duplicates, use --clusters.")
    if one_to_one and pooled:
        raise InputError(
            "--one-to-one links two tables, without clusters. To give no entity two records of "
            "one table, name that table with --distinct."
        )
    if grouping and pairs:
        raise InputError(f"{grouping} groups all the records. Leave it out, or leave out --pairs.")
    if changes and not previous:
        raise InputError("--changes lists what differs from --previous. Add that, or leave it out.")
    rules = master_options.rules(prefer, master)
    output = None if output == Path("-") else output
    _check_destinations(
        tables={"-o": output, "--clusters": clusters, "--master": master, "--changes": changes},
        others={"--report": report, "--save": save},
        inputs=[path for path in (*paths, labels, pairs, saved) if path],
    )
    others = output, master, changes, report, save
    replaces = master_options.check_previous(previous, clusters, others)

    from relprior.records.labels import LABEL_COLUMNS, PAIR_COLUMNS
    from relprior.tables.reading import read_table

    inputs = record_options.read_inputs(
        paths,
        id=id,
        column=column,
        ignore=ignore,
        kind=kind,
        must_agree=must_agree,
        distinct=distinct,
        sheet=sheet,
        encoding=encoding,
        pooled=pooled,
        saved=saved,
    )
    matcher, tables = inputs.matcher, inputs.tables
    matcher.threshold = threshold or matcher.threshold
    answers = read_table(labels, expected=LABEL_COLUMNS, allow_empty=True) if labels else None
    wanted = read_table(pairs, expected=PAIR_COLUMNS, allow_empty=True) if pairs else None
    earlier = read_table(previous, expected=["cluster"]) if previous else None
    master_options.check_rules(rules, tables)
    if saved:
        note(f"The matcher is from {saved}.")
    linkage: Linkage
    with progress_in_stages() as progress:
        if grouping:
            linkage = entities = matcher.resolve(
                tables, answers, earlier, fit=not saved, scheduler=scheduler, progress=progress
            )
        else:
            linkage = matcher.match(
                tables,
                labels=answers,
                pairs=wanted,
                one_to_one=one_to_one,
                fit=not saved,
                scheduler=scheduler,
                progress=progress,
            )

    if save:
        matcher.save(save)
        note(f"Saved the matcher as {save}")
    if report:
        linkage.save_report(report)
        note(f"Wrote the review page {report}")
    if master:
        _write(master, entities.master(rules).to_dict(), ids=("cluster",))
    if changes:
        _write(changes, entities.changes.to_dict(), ids=("cluster",))
    if clusters:  # After those, so that a run which fails on one can be repeated.
        if replaces:
            master_options.keep_copy(clusters)
        _write_clusters(clusters, linkage.clusters, tables.pooled)
    shown = linkage.pairs if everything or pairs else linkage.matches
    _write_pairs(output, shown(details=True))
    note(linkage.summary())
    _list_contradictions(linkage.contradictions())


def _list_contradictions(labels: pl.DataFrame) -> None:
    from relprior.tables.table import quoted

    for *records, probability, match, against in labels.iter_rows():
        half = len(records) // 2
        left, right = (": ".join(map(str, each)) for each in (records[:half], records[half:]))
        objection = (
            f"the tables give a match the probability {probability:.3f}"
            if against == "tables"
            else "a chain of yes joins two records that are labelled no"
        )
        pair = f"{quoted(left)} with {quoted(right)}"
        note(f"  {pair} is labelled {'yes' if match else 'no'}, but {objection}.")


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


def _write_pairs(path: Path | None, pairs: pl.DataFrame) -> None:
    import polars as pl

    from relprior.records.labels import PAIR_COLUMNS

    columns = pairs.to_dict()
    columns["probability"] = columns["probability"].round(6)
    columns["match"] = columns["match"].cast(pl.Int8)
    _write(path, columns, ids=PAIR_COLUMNS)


def _write_clusters(path: Path, clusters: pl.DataFrame, pooled: bool) -> None:
    columns, ids = clusters.to_dict(), tuple(clusters.columns[: 1 + pooled])
    columns[ids[-1]] = columns[ids[-1]].cast(str)
    _write(path, columns, ids=ids)


def _write(path: Path | None, columns: dict[str, pl.Series], ids: tuple[str, ...]) -> None:
    """Write a table, or print it if there is no path."""
    from relprior.tables.writing import TYPED_SUFFIXES, delimited_text, write_table

    if path is None or path.suffix.lower() not in TYPED_SUFFIXES:
        columns = _defused(columns, ids)
    if path is None:
        print_csv(delimited_text(list(columns.items())))
    else:
        write_table(path, list(columns.items()), retype=False)
        note(f"Wrote {counted(len(columns[ids[0]]), 'row')} to {path}")


def _defused(columns: dict[str, pl.Series], ids: tuple[str, ...]) -> dict[str, pl.Series]:
    from relprior.tables.writing import defused

    columns, count = defused(columns, ids)
    if count:
        note(
            f"Put an apostrophe before {counted(count, 'cell')} that a spreadsheet would take for "
            "a formula. An .xlsx or .parquet file holds such cells unchanged."
        )
    return columns
