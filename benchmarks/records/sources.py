"""Whether pooling tables costs accuracy, against one table and against linking two.

python benchmarks/records/sources.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from collection import (
    Case,
    Scores,
    cluster_scores,
    generated_people,
    match_scores,
    public,
    shuffled,
)

import relprior as rp

SEEDS = range(3)


def by_source(case: Case) -> dict[str, Scores]:
    """Resolve a table whole, and as a table for each `Source` with only the columns it fills."""
    table = case.tables[0]
    parts = {
        name: part.select(column for column in part.drop("Source") if column.count())
        for (name,), part in table.partition_by("Source", as_dict=True).items()
    }
    runs = {
        "one table": table,
        "one table without `Source`": table.drop("Source"),
        f"{len(parts)} tables": parts,
    }
    found = {}
    for name, tables in runs.items():
        clusters = rp.RecordMatcher().resolve(tables).clusters
        in_order = table["id"].replace_strict(clusters["id"], clusters["cluster"])
        found[name] = cluster_scores(case, in_order.to_numpy())
    return found


def two_ways(case: Case) -> dict[str, Scores]:
    """Link two tables and resolve them. Only the pairs across them count."""
    left, right = case.tables
    matches = rp.RecordMatcher().match(left, right).matches()
    pairs = matches.select(pl.col("left_id", "right_id").cast(int)).to_numpy()
    found = {"linked": match_scores(case, pairs + np.array([0, len(left)]))}
    for name, distinct in {"resolved": [], "resolved, both distinct": ["a", "b"]}.items():
        entities = rp.RecordMatcher().resolve({"a": left, "b": right}, distinct=distinct)
        found[name] = cluster_scores(case, entities.clusters["cluster"].to_numpy())
    return found


def report(title: str, runs: list[dict[str, Scores]]) -> None:
    for name in runs[0]:
        means = np.mean([run[name] for run in runs], axis=0)
        print(f"| {title} | {name} |", *(f"{mean:.1f} |" for mean in means), flush=True)


if __name__ == "__main__":
    sites = next(case for case in public(Path(sys.argv[1])) if case.name == "chicago-sites")
    print("| records | as | precision | recall | F1 |\n|---|---|--:|--:|--:|")
    report(sites.name, [by_source(shuffled(sites))])
    report("generated people", [two_ways(generated_people(2000, seed)) for seed in SEEDS])
