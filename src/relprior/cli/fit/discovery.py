"""`relprior fit --discover`: a classifier that finds its own comparisons."""

from collections.abc import Sequence
from pathlib import Path

from relprior.cli.fit.printing import show_accuracy, show_classes, show_unused
from relprior.cli.progress import QUIET_SECONDS, progress_in_stages
from relprior.cli.terminal import note, say
from relprior.errors import InputError
from relprior.tables.labels import to_labels
from relprior.tables.numbers import Mark
from relprior.tables.pairing import pair_columns
from relprior.tables.table import UNNAMED, Table, folded


def inputs_to_search(table: Table, target: int, left: str | None, right: str | None) -> list[int]:
    """Return the columns of --left and --right, or else all with a name but the target."""
    if left is not None or right is not None:
        lefts, rights = pair_columns(table, target, left, right)
        return sorted(lefts + rights)
    targets = table.matches(table.names[target])
    named = [i for i, name in enumerate(table.names) if not UNNAMED.fullmatch(folded(name))]
    if inputs := [i for i in named if i not in targets]:
        return inputs
    raise InputError(
        f"{table.origin.source} has no column to learn from besides {table.names[target]!r}. "
        "Give it some, or check its separator and --ignore."
    )


def fit_table(
    table: Table,
    target: int,
    inputs: Sequence[int],
    *,
    decimal: Mark | None,
    seed: int,
    output: Path,
    report: Path | None,
) -> None:
    """Train on columns of any kind, say what was found and how well it does, and save."""
    X, y = table.only(inputs), to_labels(table, target).to_numpy().astype(str)
    show_unused("Not read", table, {*inputs, target})
    show_classes(y)

    from relprior.models.table.assessment import assess
    from relprior.models.table.classifier import TableClassifier
    from relprior.models.table.findings.report.page import write_report

    classifier = TableClassifier(decimal=decimal, random_state=seed)
    note("Training...")
    with progress_in_stages(QUIET_SECONDS) as progress:
        classifier.fit(X, y, progress=progress)
        V = classifier._encode(X)
        accuracy = assess(classifier, V, y, progress)
    say(classifier.summary())
    show_accuracy(accuracy)
    classifier.save(output)
    if report:
        title = f"What predicts {table.names[target]} in {Path(table.origin.source).name}"
        write_report(report, classifier._model, classifier.classes_, V, y, accuracy, title)
        note(f"Wrote the report {report}")
