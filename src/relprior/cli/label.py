"""`relprior label`: ask about the pairs that teach the matcher most."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relprior.cli import record_options
from relprior.cli.keystrokes import ANSWERS, TAKE_BACK, is_keyboard, typed_answers
from relprior.cli.progress import progress_bar
from relprior.cli.terminal import note, say

if TYPE_CHECKING:
    from relprior.cli.pair_view import PairView
    from relprior.records.labels.asking import Pool, Question
    from relprior.records.labels.file import LabelFile
    from relprior.records.tables import Pairs

    _Stored = tuple[Question, bool | None]

_MATCH = {"yes": True, "no": False, "skip": None}


def label(
    left: record_options.Left,
    labels: record_options.Answers,
    right: record_options.Right = None,
    more: record_options.More = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask only about these pairs.")
    ] = None,
    id: record_options.Id = None,
    column: record_options.Column = None,
    ignore: record_options.Ignore = None,
    kind: record_options.Kinds = None,
    must_agree: record_options.MustAgree = None,
    distinct: record_options.Distinct = None,
    sheet: record_options.Sheets = None,
    encoding: record_options.Encodings = None,
) -> None:
    """Answer yes or no on the pairs of records that teach `link` the most."""
    from relprior.cli.pair_view import PairView
    from relprior.records.labels.asking import Pool
    from relprior.records.labels.file import LabelFile
    from relprior.records.labels.sample import is_of_a_pool, read_sample, sample_path
    from relprior.records.model import prepare
    from relprior.records.summary import describe_fields
    from relprior.tables.writing import check_destination

    paths = [path for path in (left, right, *(more or ())) if path]
    check_destination(labels, [path for path in (*paths, pairs) if path])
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
        pooled=not pairs and is_of_a_pool(labels),
    )
    tables, fields, agree = inputs.tables, inputs.fields, inputs.agree
    wanted = record_options.read_wanted(pairs, tables)
    file = LabelFile(labels, tables)
    file.start()
    sample = read_sample(labels, tables) if wanted is None else wanted[:0]
    note(describe_fields(tables, fields, agree, ignore or []))
    with progress_bar("Finding candidates") as advance:
        pool = Pool(prepare(tables, fields, None, advance), wanted, agree)

    if len(sample):
        note(f"The random sample in {sample_path(labels)} is asked first, for `relprior evaluate`.")
    with typed_answers() as answers:
        _converse(pool, sample, file, PairView(tables, fields), answers)
    note(f"{labels} holds {_tally(file)}. Give it to `relprior link` as --labels.")


def _converse(
    pool: Pool, sample: Pairs, file: LabelFile, view: PairView, answers: Iterator[str]
) -> None:
    """Ask and store the answers, until told to quit or the input ends."""
    from rich.console import Console

    console = Console()
    question = _next(pool, sample, file)
    stored: list[_Stored] = []
    # How things stood before each input, for when that turns out to be a letter of a word.
    history: list[tuple[Question | None, list[_Stored]]] = []
    shown: object = ()
    while True:
        if shown != (question, stored):
            shown = question, stored
            say(f"\nSo far: {_tally(file)}." if question else "\nNo pair is left to ask about.")
            if len(sample):
                say(_place_in(sample, file))
            if question:
                console.print(view.of(question.left, question.right))
        if not question and not stored:
            return
        choices = "The same? (y)es, (n)o, (s)kip, " if question else ""
        print(f"{choices}(u)ndo, (q)uit:", end=" ", flush=True)
        typed = next(answers, "quit")
        if typed == TAKE_BACK:
            say("The last key was part of a word, and is taken back.")
            question, earlier = history.pop()
            stored = _rewrite(file, stored, earlier)
            continue

        history.append((question, stored))
        answer = ANSWERS.get(typed)
        hint = " Press Enter, then answer." if is_keyboard() else ""
        say(answer or f"{typed[:20]!r} is none of these.{hint}")
        if answer == "undo" and stored:
            question, stored = stored[-1][0], _rewrite(file, stored, stored[:-1])
        elif answer == "undo":
            say("This run has no answer to undo. Earlier ones can be changed in the file.")
        elif answer in _MATCH and question:
            stored = _rewrite(file, stored, [*stored, (question, _MATCH[answer])])
            question = _next(pool, sample, file)
        elif answer == "quit" or (answer and not is_keyboard()):  # A pipe may never end.
            return


def _next(pool: Pool, sample: Pairs, file: LabelFile) -> Question | None:
    """Return the sample's first open pair or, after its last, the one that teaches most."""
    from relprior.records.labels.asking import Question
    from relprior.records.labels.sample import unasked

    labels, asked = file.read()
    if len(pending := unasked(sample, asked)):
        return Question(int(pending[0, 0]), int(pending[0, 1]), float("nan"))
    return pool.most_informative(labels, asked)


def _place_in(sample: Pairs, file: LabelFile) -> str:
    from relprior.records.labels.sample import unasked

    if pending := len(unasked(sample, file.read()[1])):
        return f"Pair {len(sample) - pending + 1:,} of the sample's {len(sample):,}."
    return "The sample is answered: `relprior evaluate` has its estimate."


def _rewrite(file: LabelFile, old: list[_Stored], new: list[_Stored]) -> list[_Stored]:
    """Change this run's rows from `old` to `new`, which it returns. One list starts the other."""
    for question, _ in old[len(new) :]:
        file.remove(question.left, question.right)
    for question, match in new[len(old) :]:
        file.add(question.left, question.right, match)
    return new


def _tally(file: LabelFile) -> str:
    labels, asked = file.read()
    yes = int(labels.match.sum())
    skipped = int((labels.of(asked) < 0).sum())
    return f"{yes:,} yes, {len(labels.match) - yes:,} no and {skipped:,} skipped"
