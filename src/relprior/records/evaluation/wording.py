"""An evaluation in words, line by line."""

import math

import polars as pl

from relprior.plurals import counted
from relprior.records.evaluation.estimate import Estimate
from relprior.records.evaluation.result import Result
from relprior.records.evaluation.strata import Sample
from relprior.records.evaluation.truth import Comparison
from relprior.tables.table import quoted

_NAMES = "precision", "recall", "F1"
_KINDS = {
    "merge": ("The worst merges, of records that differ:", "wrong pair"),
    "split": ("The worst splits, of records that are the same:", "missed pair"),
}
_LONGEST = 120


def measured(seen: Comparison) -> list[str]:
    """Return a table of the measures, what they count, and the worst mistakes."""
    lines = [" " * 8 + "".join(f"{name:>11}" for name in _NAMES)]
    for name, accuracy in (("pairwise", seen.pairwise), ("B-cubed", seen.b_cubed)):
        if accuracy:
            lines.append(f"{name:8}" + "".join(f"{_percent(share):>11}" for share in accuracy))
    lines += ["", *seen.remarks]
    for kind, (heading, noun) in _KINDS.items():
        mistakes = seen.mistakes.filter(mistake=kind).partition_by("rank")
        lines += ["", heading] if mistakes else []
        for examples in mistakes:
            lines += _mistake(examples, noun)
    return lines


def estimated(result: Result, sample: Sample, found: Estimate | None, pending: int) -> list[str]:
    """Return the estimates, what they rest on, and what they cannot see."""
    matches, near = int(sample.sizes[0]), int(sample.sizes[1:].sum())
    lines = [*_intervals(found), ""] if found else []
    lines.append(
        f"The sample has {counted(len(sample.pairs), 'pair')}, drawn at random from "
        f"{counted(matches, 'match', 'matches')} and "
        f"{counted(near, 'near non-match', 'near non-matches')}."
    )
    if pending:
        basis = (
            f"The figures rest on its first {found.used:,}" if found else "It has no estimate yet"
        )
        lines.append(f"{basis}, with {counted(pending, 'pair')} still to answer.")
    if found and found.skipped:
        lines.append(
            f"It has {counted(found.skipped, 'skip')}. The intervals allow for either answer. "
            "To be asked about a skipped pair again, delete its row from the labels."
        )
    if not near:
        lines.append(f"Recall cannot be estimated without non-matches. {need_of_pairs(result)}")
    elif found:
        lines.append(
            "A match that the search never brings cannot be drawn, so the true recall may be lower "
            "than this interval. The answers are taken to be right."
        )
    return lines


def outdated(found: Estimate | None) -> list[str]:
    """Say why a stored sample is replaced, and what it had shown."""
    reason = (
        "The earlier sample was drawn from a different result. It cannot speak for this one, which "
        "may have learned from its answers, so a new one is drawn."
    )
    if found is None:
        return [reason, ""]
    return [f"{reason} Of the earlier result, it said:", *_intervals(found), "", "Of this one:"]


def need_of_pairs(result: Result) -> str:
    """Say how to get a result that has near non-matches."""
    if result.whole:
        return "They are found from the records' cells, which `relprior link --clusters` writes."
    return "Evaluate what `relprior link` writes with --all, or with --clusters."


def _intervals(found: Estimate) -> list[str]:
    rows = zip(_NAMES, found.value, found.low, found.high, strict=True)
    return [
        f"{'':9}{'estimate':>11}   95% interval",
        *(
            f"{name:9}{_percent(value):>11}   {_percent(low)} to {_percent(high)}"
            for name, value, low, high in rows
            if not math.isnan(low)
        ),
    ]


def _mistake(examples: pl.DataFrame, noun: str) -> list[str]:
    first = examples.row(0, named=True)
    whole, part = ("cluster", "entity") if first["mistake"] == "merge" else ("entity", "cluster")
    place = f" in {whole} {quoted(first[whole])}" if first[whole] else ""
    lines = [f"  {counted(first['pairs'], noun)}{place}"]
    for row in examples.iter_rows(named=True):
        name = " ".join(filter(None, [row.get("source_table"), quoted(row["id"])]))
        name += f" and {row['records'] - 1:,} more" if row["records"] > 1 else ""
        name += f", of {part} {quoted(row[part])}" if row[part] else ""
        cells = row["cells"] if len(row["cells"]) <= _LONGEST else row["cells"][:_LONGEST] + "..."
        lines.append("    " + " ".join(f"{name}: {cells}".split()).removesuffix(":"))
    return lines


def _percent(share: float) -> str:
    """Return a percentage, which is 100.0% only if nothing at all is wrong."""
    return "-" if math.isnan(share) else f"{share if share == 1 else min(share, 0.999):.1%}"
