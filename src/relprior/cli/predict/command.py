"""The options of `relprior predict`, and the kind of answer that the model calls for."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.errors import InputError

if TYPE_CHECKING:
    from relprior.tables.numbers import Mark


def predict(
    model: Annotated[Path, typer.Argument(help="A model file, from `fit` or from Python.")],
    data: Annotated[Path, typer.Argument(help="The table: CSV, TSV, Parquet or a workbook.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .xlsx or .parquet file. Without it, CSV is printed.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            "--columns",
            metavar="COLUMNS",
            help="The model's inputs in order, if it has no names for them or other ones. "
            "For a sequence model: ITEM,SEQUENCE or ITEM,SEQUENCE,ORDER.",
        ),
    ] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Draw a sequence model's surprise, as .png, .svg or .pdf."
        ),
    ] = None,
) -> None:
    """Add each row's predicted class, and its probability, to a table.

    A sequence model adds the item that it expected, its probability, and the surprise in bits.
    """
    from relprior.models.classifier_file import SEQUENCE_KIND
    from relprior.storage.model_file import MATCHER_KIND, read_model
    from relprior.tables.reading import read_table
    from relprior.tables.writing import check_destination, check_table_name

    if output == Path("-"):
        output = None
    if output:
        check_destination(output, [model, data])
        check_table_name(output)
    kind = read_model(model).kind
    if kind == MATCHER_KIND:
        raise InputError(f"{model} holds a record matcher. Apply it with `relprior link --model`.")
    if plot and kind != SEQUENCE_KIND:
        raise InputError(
            f"--plot draws surprise along a sequence, but {model} holds a classifier. Leave out "
            "--plot, or give a model from `relprior fit --sequence`."
        )
    if plot:
        check_destination(plot, [model, data])
        if output and plot.resolve() == output.resolve():
            raise InputError(f"--plot and -o both name {output}. Give each a file of its own.")
    read = partial(read_table, data, sheet=sheet, encoding=encoding)
    mark: Mark | None = decimal.value if decimal else None
    if kind == SEQUENCE_KIND:
        from relprior.cli.predict.sequences import predict_events

        predict_events(model, read, columns, mark, output, plot)
    else:
        from relprior.cli.predict.classes import predict_classes

        predict_classes(model, read, columns, mark, output)
