"""`relprior fit --items`: a rule about which words in a row repeat."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from relprior.cli.fit.printing import show_accuracy, show_classes, show_unused
from relprior.cli.terminal import note, say
from relprior.models.accuracy import held_out_accuracy
from relprior.models.words.classifier import WordClassifier
from relprior.models.words.fitting import fit_words, item_columns, training_rows_of_table
from relprior.models.words.rows import Rows
from relprior.tables.labels import to_labels
from relprior.tables.table import Table, listed


def fit_items(
    table: Table,
    target: int,
    patterns: str,
    match_case: bool,
    parameters: dict[str, Any],
    output: Path,
) -> None:
    """Train on columns of words, say how well that went, and save."""
    items = item_columns(table, target, patterns)
    rows = training_rows_of_table(table, items, match_case=match_case)
    y = to_labels(table, target).to_numpy().astype(str)
    names = [table.names[i] for i in items]
    say(f"Items: {listed(names)}, with {len(rows.vocabulary):,} different words")
    show_unused("Left out", table, [*items, target])
    show_classes(y)

    def train(rows: Rows, y: NDArray) -> WordClassifier:
        return fit_words(rows, y, columns=names, match_case=match_case, **parameters)

    note("Training...")
    accuracy = held_out_accuracy(
        lambda held: train(rows.take(~held), y[~held]).predict(rows.take(held)),
        y,
        parameters["random_state"],
    )
    show_accuracy(accuracy)
    model = train(rows, y)
    _show_unseen_words(model, rows, y)
    model.save(output)


def _show_unseen_words(model: WordClassifier, rows: Rows, y: NDArray) -> None:
    """Say how many answers stay the same with new words, which held-out rows cannot show."""
    before, after = model.predict(rows), model.predict(rows.with_unseen_words(model.keywords))
    say(f"Strength {model.strength_:g}. Right on {(before == y).mean():.1%} of the training rows.")
    if model.keywords:
        say(f"The class also depends on these words: {listed(model.keywords)}")
    other = " other" if model.keywords else ""
    say(
        f"With every{other} word replaced by an unseen one, "
        f"{(before == after).sum():,} of its {len(y):,} answers stay the same."
    )
