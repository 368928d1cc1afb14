"""`relprior verify`: prove a claim about a model, or show a row that refutes it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.checks import real_number
from relprior.cli.claim_options import Exactly, Ranges, Then, When, domain_of
from relprior.cli.terminal import say
from relprior.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from relprior.models.classifier_file import ClassifierState
    from relprior.proof import Verdict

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
    when: When = None,
    then: Then = None,
    exactly: Exactly = False,
    ranges: Ranges = None,
    vnnlib: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also write the query there, for an outside verifier."),
    ] = None,
) -> None:
    """Prove that every row that meets a rule gets a class, or show one that does not.

    Without a rule, prove a classifier right on every input of zeros and ones.

    Exits 0 if proved, 1 if refuted and 3 if unknown.
    """
    from relprior.models import verification

    timeout = real_number("--timeout", timeout, positive=True)
    if when is None and then is None and not exactly and not ranges:
        verdict, text = _on_relation(model, timeout, positive, vnnlib)
    elif when is None or then is None or positive is not None:
        raise InputError(
            'A rule needs both --when and --then, as in --when "paid != quoted" --then flagged. '
            "--exactly and --range go with those, and --positive does not."
        )
    else:
        domain = domain_of(ranges) if ranges else None
        verdict = verification.verify(
            model,
            timeout=timeout,
            when=when,
            then=then,
            exactly=exactly,
            domain=domain,
            vnnlib=vnnlib,
        )
        text = str(verdict)
    say(text)
    raise typer.Exit(EXIT_STATUS[verdict.status])


def _on_relation(
    model: Path, timeout: float, positive: str | None, vnnlib: Path | None
) -> tuple[Verdict, str]:
    """Return the verdict on a classifier's own relation, and what to print of it."""
    from relprior.models import verification
    from relprior.models.classifier_file import read_classifier

    state = read_classifier(model)
    label = None if positive is None else _label(state, positive)
    verdict = verification.verify(model, timeout=timeout, positive=label, vnnlib=vnnlib)
    if verdict.counterexample is None or not state.columns:
        return verdict, str(verdict)
    first, *rest = str(replace(verdict, counterexample=None, row=None)).splitlines()
    return verdict, "\n".join([first, *_by_column(verdict.counterexample, state), *rest])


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
