"""`relprior export`: write a model in a form that runs without relprior."""

from pathlib import Path
from typing import Annotated

import typer

from relprior.cli.terminal import say


def export(
    model: Annotated[Path, typer.Argument(help="A model file, from `fit` or from Python.")],
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
) -> None:
    """Export a classifier to ONNX, checked against ONNX Runtime."""
    from relprior.models.classifier_file import read_classifier
    from relprior.models.onnx import write_onnx
    from relprior.tables.table import listed
    from relprior.tables.writing import check_destination

    check_destination(onnx, [model])
    state = read_classifier(model)
    dtype = write_onnx(onnx, state)
    columns = f": {listed(state.columns)}" if state.columns else ""
    say(f"Wrote {onnx}. ONNX Runtime gives the same logits as the model.")
    say(f"Input 'features', {dtype}, rows of {state.network.relation.in_features}{columns}")
    say(f"Outputs 'logits' and 'probabilities', for {listed(map(str, state.classes))}")
