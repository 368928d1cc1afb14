"""The learned first layer W, beside the default matrix D."""

import polars as pl

from relprior.prior.methods import WITH_FUSION
from relprior.study.report.exhibits import Plot
from relprior.study.report.heat_maps import weight_matrices
from relprior.study.report.wording import METHOD_NAMES, by_method, describe
from relprior.study.results import Results, run_of
from relprior.study.run import cost, networks
from relprior.study.selection import PANEL, main_runs, nearest_headline, of_kind, panels, spread

TITLE = "What the networks learned"

# A sweep keeps no weights, so these few runs are trained again: only those that take a moment.
MAX_COST = 1e9
MAX_SIDE = 256
MAX_PANELS = 3


def context(results: Results) -> dict[str, object] | None:
    on_bits = of_kind(results.runs, "relation", "control", "nearly")
    shown = nearest_headline(main_runs(on_bits)).filter(
        ~pl.col("method").is_in(WITH_FUSION),
        pl.col("lr") == pl.col("lr").max().over("task", "relation", "n"),
        pl.col("seed") == pl.col("seed").min().over(PANEL),
        pl.col("status") == "ok",
        pl.max_horizontal(2 * pl.col("n"), "hidden") <= MAX_SIDE,
    )
    figures = [figure for part in spread(panels(shown), MAX_PANELS) if (figure := _figure(part))]
    return {"figures": figures} if figures else None


def _figure(panel: pl.DataFrame) -> Plot | None:
    runs = {method: run_of(cell.row(0, named=True)) for method, cell in by_method(panel)}
    if any(cost(run) > MAX_COST for run in runs.values()):
        return None
    last = list(runs.values())[-1].training
    D = last.relation.default_matrix(max(last.hidden, 2 * last.relation.comparisons))[: last.hidden]
    matrices = {"Default matrix D": D} | {
        f"W of {METHOD_NAMES[method]}": networks(run)[-1].layers[0].weight
        for method, run in runs.items()
    }
    title = f"{describe(panel, [*PANEL, 'strength'])}, seed {last.seed}"
    return Plot("weights", title, "The first layer after training", weight_matrices(matrices))
