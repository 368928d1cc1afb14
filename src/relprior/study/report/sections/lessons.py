"""How many labels it takes to reach a proof."""

import polars as pl

from relprior.study.report.exhibits import Plot
from relprior.study.report.plots import labels_until_proved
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
    return {
        "rows": rows.sort("n").to_dicts(),
        "plot": Plot(
            "lessons", "Labels at the end of each lesson", "", labels_until_proved(lessons)
        ),
        "max_labels": lessons["max_labels"].max(),
        "timeout": lessons["timeout"].max(),
    }
