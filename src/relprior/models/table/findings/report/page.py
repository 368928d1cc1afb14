"""The page: held-out accuracy, the comparisons, and a plot of each against the label."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.models.accuracy import HELD_OUT_EVERY, Accuracy
from relprior.models.table.conditions import Condition
from relprior.models.table.findings import summary
from relprior.models.table.findings.comparisons import Comparison, comparison_of, outcomes
from relprior.models.table.findings.report.plots import Bar, bars
from relprior.models.table.measures import Values
from relprior.models.table.model import TableModel
from relprior.plurals import counted
from relprior.storage.pages import templates_in, write_page

COLOURS = 10
"""Those of page.css. The rarer classes beyond them share a grey."""


class Plot(NamedTuple):
    """A comparison, or a condition on one column, against the label."""

    caption: str
    importance: float
    bars: list[Bar]
    hint: str | None


def write_report(
    path: str | os.PathLike[str],
    model: TableModel,
    labels: NDArray,
    V: Values,
    y: NDArray,
    accuracy: Accuracy | None,
    title: str,
) -> None:
    """Write the page of a model whose outputs are `labels`, for rows V with the labels y."""
    classes, codes = _commonest_first(y)
    hints = summary.hints_of(model, labels)

    def plot(comparison: Comparison) -> Plot:
        yes_or_no = isinstance(comparison._subject, Condition)
        counts = bars(outcomes(comparison, V), codes, len(classes), yes_or_no=yes_or_no)
        caption = summary.caption(model, comparison)
        return Plot(caption, comparison.importance, counts, hints.get(comparison))

    singles = summary.single_conditions(model)[: summary.MOST_CONDITIONS]
    template = templates_in(Path(__file__).with_name("templates")).get_template("page.html")
    page = template.render(
        title=title,
        accuracy=accuracy,
        held_out_every=HELD_OUT_EVERY,
        classes=classes,
        everything=Bar("all rows", np.bincount(codes).tolist()),
        rule=summary.told_rule(model, labels),
        headline=summary.headline(model),
        importance=summary.IMPORTANCE,
        comparisons=[plot(comparison) for comparison in model.comparisons],
        singles=[plot(comparison_of(model.encoder, each, 0, 0)) for each in singles],
        remarks=summary.remarks(model),
        counted=counted,
    )
    write_page(path, page)


def _commonest_first(y: NDArray) -> tuple[list[str], NDArray[np.intp]]:
    """Return the names of the classes that get a colour, and each row's place among them."""
    labels, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    names = [str(label) for label in labels[order]]
    if len(names) > COLOURS + 1:
        names[COLOURS:] = [f"{len(names) - COLOURS:,} rarer classes"]
    return names, np.argsort(order)[codes].clip(max=len(names) - 1)
