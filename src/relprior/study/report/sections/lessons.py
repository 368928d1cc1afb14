"""How many labels it takes to reach a proof."""

import polars as pl

from relprior.study.report.exhibits import Entry, Plot, Table
from relprior.study.report.plots import labels_until_proved
from relprior.study.report.wording import spell
from relprior.study.results import Results

TITLE = "Labels until proved"


def context(results: Results) -> dict[str, object] | None:
    lessons = results.lessons
    if lessons.is_empty():
        return None
    labels = pl.col("labels").filter(pl.col("verdict") == "proved")
    rows = lessons.group_by("n").agg(
        lessons=pl.len(),
        proved=labels.len(),
        fewest=labels.min(),
        median=labels.median(),
        most=labels.max(),
    )
    by_n = rows.sort("n").to_dicts()
    return {
        "rows": by_n,
        "export": _export(by_n),
        "plot": Plot(
            "lessons", "Labels at the end of each lesson", "", labels_until_proved(lessons)
        ),
        "max_labels": lessons["max_labels"].max(),
        "timeout": lessons["timeout"].max(),
    }


def _export(rows: list[dict[str, object]]) -> Table:
    entries = [
        Entry(
            f"n = {row['n']}",
            measure.capitalize(),
            {"n": row["n"], "measure": measure, "value": value},
            text="–" if value is None else spell(value),
        )
        for row in rows
        for measure, value in row.items()
        if measure != "n"
    ]
    return Table("lessons", TITLE, "Labels are counted in the lessons that were proved.", entries)
