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
    from relprior.models import onnx as of_pairs
    from relprior.models.classifier_file import TABLE_KIND, read_classifier
    from relprior.storage.model_file import read_model, reported_as_damage
    from relprior.tables.table import listed
    from relprior.tables.writing import check_destination

    check_destination(onnx, [model])
    if (file := read_model(model)).kind == TABLE_KIND:
        from relprior.models.table.files import model_file
        from relprior.models.table.files import onnx as of_table

        with reported_as_damage(model):
            _, table, classes, _ = model_file.decode(file)
        of_table.write_onnx(onnx, table, classes)
        names = [table.encoder.columns[i].name for i in table.needed]
        features = f"float64, rows of {len(names)}: {listed(names)}"
        features += ". The file's metadata says how to encode them."
    else:
        state = read_classifier(model)
        dtype, classes = of_pairs.write_onnx(onnx, state), state.classes
        features = f"{dtype}, rows of {state.network.relation.in_features}"
        features += f": {listed(state.columns)}" if state.columns else ""
    say(f"Wrote {onnx}. ONNX Runtime gives the same logits as the model.")
    say(f"Input 'features', {features}")
    say(f"Outputs 'logits' and 'probabilities', for {listed(map(str, classes))}")
