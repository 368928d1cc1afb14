"""The options of `relprior fit`, and the kind of model that they and the table call for."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relprior.checks import one_of, whole_number
from relprior.cli.fit.printing import show_unused
from relprior.cli.options import Decimal, Encoding, Sheet
from relprior.cli.terminal import say
from relprior.errors import InputError, PairingError

if TYPE_CHECKING:
    from relprior.tables.numbers import Mark
    from relprior.tables.table import Table

_COLUMNS_HELP = "Columns on the {} side: names or patterns, such as '{}_*', separated by commas."
_OTHER_WAYS = "\nTo choose them yourself, use --left and --right, or --items for words."
_DEFAULTS: dict[str, Any] = {"method": "tied", "strength": "auto", "hidden": None, "epochs": None}


def fit(
    data: Annotated[Path, typer.Argument(help="The table: CSV, TSV, Parquet or a workbook.")],
    target: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column of classes, or of items, to learn.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    left: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help=_COLUMNS_HELP.format("left", "a"))
    ] = None,
    right: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help=_COLUMNS_HELP.format("right", "b"))
    ] = None,
    items: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMNS",
            help="Columns of words, separated by commas, for a rule about which words repeat.",
        ),
    ] = None,
    match_case: Annotated[
        bool,
        typer.Option("--match-case", help="With --items or --sequence, tell Le from le."),
    ] = False,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="The method, such as erbp-l2.")
    ] = _DEFAULTS["method"],
    strength: Annotated[
        str, typer.Option(metavar="NUMBER", help="The prior's strength; auto chooses it.")
    ] = _DEFAULTS["strength"],
    hidden: Annotated[int | None, typer.Option(help="The number of hidden units.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the rows.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed and table give the same model.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Find which columns to compare, and how.")
    ] = False,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column or pattern to drop. It may be repeated."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="PAGE", help="Write what --discover found as an HTML page."),
    ] = None,
    sequence: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|all",
            help="Learn what comes next. Each row is an event, and this column says whose; "
            "all makes the table one sequence.",
        ),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="With --sequence, the numbers, dates or times that put the events in order.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMNS",
            help="For pairs: the column that says what a row shows, or two, one for each side. "
            "Accuracy and strength are then judged on unseen groups.",
        ),
    ] = None,
) -> None:
    """Train a classifier on a table's columns or words, or a model of its sequences of events."""
    from relprior.cli.fit.discovery import fit_table, inputs_to_search
    from relprior.cli.fit.pairs import fit_pairs, paired_numbers, without_groups
    from relprior.prior.methods import METHODS
    from relprior.tables.reading import read_table

    parameters: dict[str, Any] = {
        "method": one_of("--method", method.lower(), METHODS),
        "strength": _strength(strength),
        "hidden": hidden,
        "epochs": epochs,
        "random_state": whole_number("--seed", seed, least=0, most=2**32 - 1),
    }
    settings = " and ".join(
        f"--{k}" for k, default in _DEFAULTS.items() if parameters[k] != default
    )
    asked = "--discover" if discover else "--report" if report else None
    if sequence is None:
        sides = left is not None or right is not None
        _check_choices(items, match_case, sides, asked, settings, order)
        if groups is not None and (other := asked or (items is not None and "--items")):
            raise InputError(
                f"--groups is for a model of paired columns, and {other} for another kind. "
                "Give one or the other."
            )
    else:
        _refuse_with_sequence(
            left=left is not None,
            right=right is not None,
            items=items is not None,
            method=parameters["method"] != _DEFAULTS["method"],
            strength=parameters["strength"] != _DEFAULTS["strength"],
            epochs=epochs is not None,
            discover=discover,
            ignore=bool(ignore),
            report=report is not None,
            groups=groups is not None,
        )
    check_outputs(data, output, report)
    table = read_table(data, sheet=sheet, encoding=encoding, expected=[target])
    mark: Mark | None = decimal.value if decimal else None
    if sequence is not None:
        from relprior.cli.fit.sequences import fit_sequences
        from relprior.cli.sequence_options import roles_of

        roles = roles_of(table, target, sequence, order)
        hidden = None if hidden is None else whole_number("--hidden", hidden)
        fit_sequences(table, roles, match_case, mark, hidden=hidden, seed=seed, output=output)
        return
    table = without_ignored(table, ignore or [], table.find(target))
    shown = None
    if groups is not None:
        table, shown = without_groups(table, groups, table.find(target))
        settings = f"{settings} and --groups" if settings else "--groups"
    column = table.find(target)

    def find_comparisons(cause: str | None) -> None:
        inputs = inputs_to_search(table, column, left, right)
        if cause:
            among = "" if left is None else " among the columns of --left and --right"
            say(f"Finding the comparisons{among}, as with --discover. {cause}")
        fit_table(table, column, inputs, decimal=mark, seed=seed, output=output, report=report)

    if items is not None:
        from relprior.cli.fit.words import fit_items

        fit_items(table, column, items, match_case, parameters, output)
    elif asked:
        find_comparisons(None if discover else "They are what --report shows.")
    else:
        try:
            X = paired_numbers(table, target, left, right, mark)
        except PairingError as error:
            if settings:
                raise InputError(
                    f"{error} Or leave out {settings}, and fit finds the comparisons itself."
                ) from None
            find_comparisons(error.cause + (_OTHER_WAYS if left is None else ""))
        else:
            fit_pairs(table, column, X, shown, parameters, output)
    say(f"Trained on all {len(table):,} rows and saved as {output}")


def _strength(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise InputError(f"--strength must be a number or auto, but it is {text!r}.") from None


def _check_choices(
    items: str | None,
    match_case: bool,
    sides: bool,
    asked: str | None,
    settings: str,
    order: str | None,
) -> None:
    """Refuse options that would have no effect. `asked` is the one that asks for discovery."""
    if order is not None:
        raise InputError(
            "--order sorts the events of a sequence. Give --sequence too, with the column that "
            "says whose event a row is, or --sequence all for one sequence."
        )
    if items is not None and sides:
        raise InputError(
            "--items compares words, and --left and --right compare numbers. Give one or the other."
        )
    if match_case and items is None:
        raise InputError("--match-case is about words. Give --items too, or leave it out.")
    if asked and items is not None:
        raise InputError(
            f"{asked} is for a model that finds its own comparisons, and --items for a rule about "
            "words. Give one or the other."
        )
    if asked and settings:
        raise InputError(
            f"{asked} is for a model that finds its own comparisons, which also chooses its own "
            f"network and strength. Leave out {settings}, or {asked}."
        )


def _refuse_with_sequence(**given: bool) -> None:
    if options := " and ".join(f"--{name}" for name, is_given in given.items() if is_given):
        raise InputError(
            "--sequence learns what comes next from --target alone, and decides for itself how "
            f"long and how strongly to train. Leave out {options}, or --sequence for a classifier."
        )


def check_outputs(data: Path, output: Path, report: Path | None) -> None:
    from relprior.tables.writing import TABLE_SUFFIXES, check_destination

    check_destination(output, [data])
    if output.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{output} is a table's name. Call the model model.safetensors, say.")
    if report:
        check_destination(report, [data])
        if report.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(f"{report} is a table's name. Call the page report.html, say.")
        if report.resolve() == output.resolve():
            raise InputError(f"--report and -o both name {output}. Give each a file of its own.")


def without_ignored(table: Table, patterns: list[str], target: int) -> Table:
    """Drop the columns of --ignore. A pattern never matches the target."""
    from relprior.tables.selection import select

    others = [i for i in range(len(table.names)) if i != target]
    ignored = {
        i for pattern in patterns for i in table.matches(pattern) or select(table, pattern, others)
    }
    if target in ignored:
        raise InputError(f"{table.names[target]!r} is the target. Take it out of --ignore.")
    kept = [i for i in range(len(table.names)) if i not in ignored]
    show_unused("Ignored", table, kept)
    return table.only(kept)
