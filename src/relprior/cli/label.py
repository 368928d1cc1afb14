"""`relprior label`: ask about the pairs that teach the matcher most."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli import record_options
from relprior.cli.keys import typed_answers
from relprior.cli.progress import progress_bar
from relprior.cli.terminal import note, say

if TYPE_CHECKING:
    from relprior.cli.pair_view import PairView
    from relprior.records.asking import Pool, Question
    from relprior.records.label_file import LabelFile

_WORDS = ("yes", "no", "skip", "undo", "quit")
_ANSWERS = {spelling: word for word in _WORDS for spelling in (word, word[0])}
_MATCH = {"yes": True, "no": False, "skip": None}


def label(
    left: record_options.Left,
    labels: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file of answers, to start or carry on.")
    ],
    right: record_options.Right = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask only about these pairs.")
    ] = None,
    id: record_options.Id = None,
    column: record_options.Column = None,
    ignore: record_options.Ignore = None,
    sheet: record_options.Sheets = None,
    encoding: record_options.Encodings = None,
) -> None:
    """Answer yes or no on the pairs of records that teach `link` the most."""
    from relprior.cli.pair_view import PairView
    from relprior.records.asking import pool_of
    from relprior.records.fields import pair_fields
    from relprior.records.label_file import LabelFile
    from relprior.records.model import prepare
    from relprior.tables.writing import check_destination

    columns = record_options.renamings(column, right)
    check_destination(labels, [path for path in (left, right, pairs) if path])
    tables = record_options.read_tables(left, right, record_options.id_names(id), sheet, encoding)
    fields = pair_fields(tables, columns, ignore or [])
    wanted = record_options.read_wanted(pairs, tables)
    file = LabelFile(labels, tables)
    file.start()
    record_options.show_fields(tables, fields, ignore or [])
    with progress_bar("Finding candidates") as advance:
        pool = pool_of(prepare(tables, fields, advance=advance), wanted)

    with typed_answers(_WORDS) as answers:
        _converse(pool, file, PairView(tables, fields), answers)
    note(f"{labels} holds {_tally(file)}. Give it to `relprior link` as --labels.")


def _converse(pool: Pool, file: LabelFile, view: PairView, answers: Iterator[str]) -> None:
    """Ask until told to quit, or until no pair is left and the last answer stands."""
    from rich.console import Console

    console = Console()
    answered: list[Question] = []
    question = pool.most_informative(*file.read())
    while True:
        if question:
            say(f"\nSo far: {_tally(file)}.")
            console.print(view.of(question.left, question.right))
            answer = _ask("The same? (y)es, (n)o, (s)kip, (u)ndo, (q)uit:", answers)
        else:
            say("\nNo pair is left to ask about.")
            answer = _ask("(u)ndo, (q)uit:", answers) if answered else "quit"

        if answer == "undo" and answered:
            question = answered.pop()
            file.remove(question.left, question.right)
        elif answer == "undo":
            say("This run has no answer to undo. Earlier ones can be changed in the file.")
        elif answer == "quit" or question is None:
            return
        else:
            file.add(question.left, question.right, _MATCH[answer])
            answered.append(question)
            question = pool.most_informative(*file.read())


def _ask(prompt: str, answers: Iterator[str]) -> str:
    """Return one of `_WORDS`. The end of the input is a quit."""
    while True:
        print(prompt, end=" ", flush=True)
        typed = next(answers, "quit")
        say(_ANSWERS.get(typed, f"{typed[:20]!r} is none of these."))
        if typed in _ANSWERS:
            return _ANSWERS[typed]


def _tally(file: LabelFile) -> str:
    labels, asked = file.read()
    yes = int(labels.match.sum())
    skipped = int((labels.of(asked) < 0).sum())
    return f"{yes:,} yes, {len(labels.match) - yes:,} no and {skipped:,} skipped"
