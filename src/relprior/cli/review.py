"""`relprior review`: answer pairs and correct entities in a browser."""

import sys
from typing import Annotated

import typer

from relprior.checks import real_number, whole_number
from relprior.cli import master_options, record_options
from relprior.cli.progress import progress_in_stages
from relprior.cli.terminal import note, say


def review(
    paths: record_options.Paths,
    labels: record_options.Answers,
    pool: Annotated[
        bool, typer.Option("--pool", help="De-duplicate two tables too, as link --clusters does.")
    ] = False,
    previous: master_options.Previous = None,
    prefer: master_options.Prefer = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="The port to listen on; 0 takes a free one.")
    ] = 0,
    browser: Annotated[
        bool, typer.Option("--open", help="Open the page in the default browser.")
    ] = False,
    id: record_options.Id = None,
    column: record_options.Column = None,
    ignore: record_options.Ignore = None,
    kind: record_options.Kinds = None,
    must_agree: record_options.MustAgree = None,
    distinct: record_options.Distinct = None,
    threshold: record_options.Threshold = None,
    sheet: record_options.Sheets = None,
    encoding: record_options.Encodings = None,
) -> None:
    """Answer doubtful pairs, correct entities and download the results, in a browser."""
    whole_number("--port", port, least=0, most=65535)
    if threshold is not None:
        real_number("--threshold", threshold, positive=True, most=1)

    from relprior.records.labels.sample import is_of_a_pool
    from relprior.records.review.live import serving
    from relprior.tables.reading import read_table
    from relprior.tables.writing import check_destination

    rules = master_options.rules(prefer, master=True)
    check_destination(labels, [path for path in (*paths, previous) if path])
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
        pooled=bool(pool or previous or prefer) or is_of_a_pool(labels),
    )
    inputs.matcher.threshold = threshold
    earlier = read_table(previous, expected=["cluster"]) if previous else None
    with progress_in_stages() as progress:
        page = serving.review(
            inputs.tables,
            labels,
            inputs.matcher,
            previous=earlier,
            rules=rules,
            port=port,
            progress=progress,
        )
    with page:
        note(f"Each answer is saved in {labels} at once. Ctrl-C stops. Open this in a browser:")
        say(page.url)
        sys.stdout.flush()
        if browser:
            typer.launch(page.url)
        page.wait()
