"""Draw the README's plot from the results of the paper's study.

relprior reproduce -o results
python benchmarks/headline_plot.py results/runs.csv docs/headline.png
"""

import argparse
from pathlib import Path

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from relprior.prior.methods import WITH_PRIOR
from relprior.study.report.estimates import BALANCED, TEST, over_seeds
from relprior.study.report.wording import METHOD_NAMES, percent
from relprior.study.result_files import RUNS_FILE, read_table
from relprior.study.selection import nearest_headline

N = 30
RATES = {0.01: "#0072b2", 0.001: "#9ccbe8"}
PANELS = (
    ("The paper's test:\nequal, or random?", 0.0, TEST),
    ("Equal, or\none bit apart?", 0.0, BALANCED),
    ("The same, after training\non one-bit differences", 1.0, BALANCED),
)


def draw_panel(axes: Axes, runs: pl.DataFrame, accuracy: pl.Expr) -> None:
    for offset, (lr, color) in zip((-0.2, 0.2), RATES.items(), strict=True):
        for row, method in enumerate(METHOD_NAMES):
            found = over_seeds(runs.filter(method=method, lr=lr), accuracy)
            if found is None or found.low is None:
                raise SystemExit("These runs lack a cell. Run `relprior reproduce` in full.")
            y = row + offset
            label = f"learning rate {lr}" if row == 0 else None
            axes.barh(y, 100 * found.mean, height=0.37, color=color, label=label)
            axes.plot([100 * found.low, 100 * found.high], [y, y], color="#222", linewidth=0.8)
            axes.text(100 * found.high + 2, y, percent(found.mean), va="center", fontsize=8)
    axes.axvline(50, color="#666", linestyle=":", linewidth=1)
    axes.set_xticks([0, 50, 100], ["0", "50\nchance", "100%"])
    axes.set_xlim(0, 118)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the README's plot.")
    parser.add_argument("runs", type=Path, help="the runs.csv of `relprior reproduce`")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()

    runs = read_table(arguments.runs, RUNS_FILE).filter(task="equality", n=N)
    figure = Figure(figsize=(7.6, 3.7), layout="constrained")
    row = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (title, share, accuracy) in zip(row, PANELS, strict=True):
        draw_panel(axes, nearest_headline(runs.filter(near_miss_share=share)), accuracy)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    names = [name + (" (prior)" if key in WITH_PRIOR else "") for key, name in METHOD_NAMES.items()]
    row[0].set_yticks(range(len(names)), names)
    row[0].invert_yaxis()
    figure.legend(
        *row[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(RATES),
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        title=f"Accuracy on unseen pairs of {N}-bit vectors: "
        f"mean of {runs['seed'].n_unique()} seeds, with its 95% interval",
    )
    figure.savefig(arguments.picture, dpi=150)


if __name__ == "__main__":
    main()
