"""How many of the headline networks are right on every input."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from relprior.study.report.exhibits import Entry, Table, noted
from relprior.study.report.wording import METHOD_NAMES, by_method, describe, describe_rest, percent
from relprior.study.results import Results
from relprior.study.selection import PANEL, panels

TITLE = "Right on every input?"
KINDS = ("proved", "refuted", "unknown")


class Row(NamedTuple):
    """One method's verdicts: in all, and in each panel, where it may have none."""

    method: str
    overall: Counter[str]
    panels: list[Counter[str]]


def context(results: Results) -> dict[str, object] | None:
    verdicts = results.verdicts
    if verdicts.is_empty():
        return None
    parts = panels(verdicts)
    rows = [
        Row(method, _count(own), [_count(part.filter(method=method)) for part in parts])
        for method, own in by_method(verdicts)
    ]
    setting = describe_rest(verdicts, PANEL)
    return {
        "kinds": KINDS,
        "shares": _shares(rows, setting),
        "cases": _cases(rows, parts, setting),
        "rows": rows,
        "titles": [describe(part, PANEL) for part in parts],
        "setting": setting,
        "timeout": verdicts["timeout"].max(),
    }


def _count(verdicts: pl.DataFrame) -> Counter[str]:
    return Counter(verdicts["verdict"])


def _shares(rows: list[Row], setting: str) -> Table:
    entries = []
    for method, found, _ in rows:
        for kind in KINDS:
            share = found[kind] / found.total()
            facts = {"method": method, "verdict": kind, "share": share}
            facts |= {"count": found[kind], "networks": found.total()}
            name = METHOD_NAMES[method]
            entries.append(Entry(name, kind.capitalize(), facts, text=percent(share)))
    note = noted("Share of each verdict, in %", setting)
    return Table("proofs", "All headline networks", note, entries)


def _cases(rows: list[Row], parts: list[pl.DataFrame], setting: str) -> Table:
    entries = []
    for index, part in enumerate(parts):
        label, case = describe(part, PANEL), part.select(PANEL).row(0, named=True)
        for row in rows:
            if found := row.panels[index]:
                facts = case | {"method": row.method} | {kind: found[kind] for kind in KINDS}
                unknown = f" ({found['unknown']} unknown)" if found["unknown"] else ""
                text = f"{found['proved']}/{found.total()}{unknown}"
                entries.append(Entry(label, METHOD_NAMES[row.method], facts, text=text))
    note = noted("Networks proved, of those verified", setting)
    return Table("proofs", "Case by case", note, entries)
