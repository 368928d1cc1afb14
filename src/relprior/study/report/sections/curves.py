"""Accuracy against each setting that the study varies."""

from typing import NamedTuple

import polars as pl

from relprior.study.report.exhibits import Plot
from relprior.study.report.plots import accuracy_curves
from relprior.study.report.wording import STRENGTH, describe, describe_rest, plot_note
from relprior.study.results import CELL, IS_AUTO, Results
from relprior.study.selection import (
    PANEL,
    main_runs,
    nearest_headline,
    of_kind,
    panels,
    spread,
    varying,
)

TITLE = "One setting at a time"


class Curve(NamedTuple):
    """A plot against `key`, drawn if it takes at least `least` values."""

    key: str
    label: str
    explanation: str
    least: int = 2


CURVES = (
    Curve(
        "strength",
        "Strength of the prior, λ",
        "How hard the weights are pulled toward D. Methods without a prior are dashed lines.",
    ),
    Curve(
        "hidden",
        "Width",
        "Units in each hidden layer. D has two rows for each comparison. A narrower layer gets "
        "only the first of them, and its prior leaves the other positions uncompared.",
    ),
    Curve("epochs", "Epochs", "Passes over the training rows."),
    Curve(
        "train_size", "Training rows", "The test rows stay the same as the training set shrinks."
    ),
    Curve(
        "near_miss_share",
        "Near-miss share",
        "The share of the unequal training pairs that differ in just one bit.",
    ),
    Curve(
        "batch_size",
        "Batch size",
        "Rows in each step. The epochs stay the same, so larger batches take fewer steps.",
    ),
    Curve("depth", "Depth", "Hidden layers. The prior is on the first."),
    Curve("optimizer", "Optimiser", "Adam beside plain gradient descent, at the same rate."),
    Curve("reduction", "Scale of the penalty", "Its mean over the weights, beside its sum."),
    # Two or three values of these are easier to read from the headline tables.
    Curve("lr", "Learning rate", "The size of each step.", least=3),
    Curve("n", "Length of each vector, n", "Bits in u and in v, or numbers in an item.", least=4),
    Curve("noise", "Noise", "Its deviation, where that of the symbols is 1.", least=3),
)


def context(results: Results) -> dict[str, object] | None:
    figures = [figure for curve in CURVES if (figure := _figure(results.runs, curve))]
    return {"figures": figures} if figures else None


def along(runs: pl.DataFrame, key: str, least: int = 2) -> pl.DataFrame:
    """Return the runs that vary `key` with all else as near the headline setting as can be."""
    if key == "n":
        # The width follows n, so no two values of n need share all their other settings.
        headline = nearest_headline(runs)
        others = [name for name in PANEL if name != "n"]
        return headline.filter(pl.col("n").n_unique().over(others) >= least)
    varied = varying(runs, key, least=least)
    if varied.is_empty():
        return varied
    varied = nearest_headline(varied, free=key)
    same = [name for name in CELL if name not in ("method", "strength", "reduction")]
    baselines = runs.filter(pl.col(key).is_null(), ~IS_AUTO).join(varied, on=same, how="semi")
    return pl.concat([varied, nearest_headline(baselines)]) if len(baselines) else varied


def _figure(runs: pl.DataFrame, curve: Curve) -> dict[str, object] | None:
    if curve.key == "strength":  # The control tasks have a table of their own for it,
        runs = main_runs(runs)
    elif curve.key == "train_size":  # and the rules have plots of their own.
        runs = of_kind(runs, "relation", "control", "nearly")
    shown = along(runs, curve.key, curve.least)
    if shown.is_empty():
        return None
    by = [key for key in PANEL if key != curve.key]
    # Counts and shares of rows can only share an axis as counts.
    x = "train_rows" if curve.key == "train_size" else curve.key
    parts = panels(shown, by)
    plots = [
        Plot(
            f"accuracy by {curve.key}",
            describe(panel, by),
            plot_note(describe_rest(panel, [*by, curve.key]), panel),
            accuracy_curves(panel.with_columns(STRENGTH), x, curve.label),
        )
        for panel in spread(parts)
    ]
    return {"curve": curve, "plots": plots, "possible": len(parts)}
