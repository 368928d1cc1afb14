"""`relprior verify`: prove a model right on every binary input, or show one that it gets wrong."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.checks import real_number
from relprior.cli.terminal import say
from relprior.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from relprior.models.classifier_file import ClassifierState

EXIT_STATUS = {"proved": 0, "refuted": 1, "unknown": 3}


def verify(
    model: Annotated[Path, typer.Argument(help="A model file, from `fit` or from Python.")],
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="When to give up and say unknown.")
    ] = 60,
    positive: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The label for equal rows, if not the model's own."),
    ] = None,
) -> None:
    """Prove a classifier right on every input of zeros and ones, or refute it.

    Exits 0 if proved, 1 if refuted and 3 if unknown.
    """
    from relprior.models import verification
    from relprior.models.classifier_file import read_classifier

    timeout = real_number("--timeout", timeout, positive=True)
    state = read_classifier(model)
    label = None if positive is None else _label(state, positive)
    verdict = verification.verify(model, timeout=timeout, positive=label)

    if verdict.counterexample is not None and state.columns:
        columns = _by_column(verdict.counterexample, state)
        say("\n".join([str(verdict).splitlines()[0], *columns, *verdict.notes]))
    else:
        say(str(verdict))
    raise typer.Exit(EXIT_STATUS[verdict.status])


def _label(state: ClassifierState, label: str) -> object:
    """Return the label, of whatever type, that is spelled `label`."""
    from relprior.tables.table import listed

    labels = [str(each) for each in state.classes]
    if label not in labels:
        raise InputError(f"--positive is {label!r}, but the model's labels are {listed(labels)}.")
    return state.classes[labels.index(label)]


def _by_column(x: NDArray, state: ClassifierState) -> list[str]:
    """Return a line for each comparison, then one for each column that is not compared."""
    from relprior.proof.verdict import uncompared

    relation = state.network.relation
    names = [name.replace("\n", "\\n") for name in state.columns or ()]
    width = max(map(len, names))
    cells = [f"{name:<{width}} = {value:g}" for name, value in zip(names, x, strict=True)]
    return [
        f"  {cells[i]}   {cells[j]}" + ("   <- differ" if x[i] != x[j] else "")
        for i, j in zip(relation.left, relation.right, strict=True)
    ] + [f"  {cells[i]}" for i in uncompared(relation)]
