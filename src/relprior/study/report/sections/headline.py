"""Every method at the one setting that was fixed in advance."""

import polars as pl

from relprior.study.report.exhibits import Plot
from relprior.study.report.method_tables import method_tables
from relprior.study.report.plots import accuracy_curves
from relprior.study.report.wording import describe, describe_rest, plot_note
from relprior.study.results import Results
from relprior.study.selection import PANEL, nearest_headline, of_kind, panels, paper_runs
from relprior.study.toml_keys import KEYS

TITLE = "Headline results"


def context(results: Results) -> dict[str, object] | None:
    shown = nearest_headline(of_kind(results.runs, "relation"))
    if shown.is_empty():
        return None
    return {
        "plot": _plot(shown),
        "tables": method_tables(shown, "headline"),
        "other_relations": len(paper_runs(shown)) < len(shown),
    }


def _plot(runs: pl.DataFrame) -> Plot:
    """Plot the first task against n, at the rate nearest the default one."""
    first = panels(runs, ["task", "relation"])[0]
    distance = (pl.col("lr") / KEYS["lr"].default[0]).log().abs()
    shown = first.filter(pl.col("lr") == pl.col("lr").sort_by(distance, "lr").first())
    setting = f"Means and 95% intervals, stretched near 100%. {describe_rest(shown, PANEL)}"
    return Plot(
        "headline",
        f"Accuracy on unseen pairs, {describe(shown, ['task', 'relation', 'lr'])}",
        plot_note(setting, shown),
        accuracy_curves(shown, "n", "Bits in each vector, n"),
    )
