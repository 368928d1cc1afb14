"""Pairwise precision, recall and F1 of the clusters of whole tables, with right and wrong labels.

    python benchmarks/records/entities.py DATA [--sets NAME ...] [--draws N]

DATA has a folder for each set, with table.csv and truth.csv (id, entity). The set "generated" needs
none, and is the one to choose constants on. Labelled pairs are left out of the scores.
"""

import argparse
import warnings
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
from numpy.typing import NDArray
from people import one_table

from relprior.errors import RelpriorWarning
from relprior.records.decisions import decide
from relprior.records.features.fields import pair_fields
from relprior.records.labels import Labels
from relprior.records.tables import Pairs, tables_of
from relprior.records.version1.model import prepare, train

SETS = ("generated", "fake-people", "febrl3", "chicago-sites", "patent-applicants")
CONDITIONS = ((0, 0), (1, 1), (50, 0), (50, 1), (50, 3), (200, 0), (200, 1), (200, 10))
"""How many labels, and how many of them are wrong."""


def read_set(data: Path, name: str) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """Return a table, and the number of each record's entity."""
    if name == "generated":
        table, entities = one_table(200, Random(0))
        return table, np.array(entities)
    table, truth = (
        pl.read_csv(data / name / f"{file}.csv", infer_schema=False) for file in ("table", "truth")
    )
    entities = table["id"].replace_strict(truth["id"], truth["entity"])
    return table, np.unique(entities.to_numpy(), return_inverse=True)[1]


def drawn(candidates: Pairs, entities: NDArray, count: int, wrong: int, seed: int) -> Labels:
    """Label random candidates. One seed gives the same pairs, however many answers are wrong."""
    pairs = np.random.default_rng(seed).permutation(candidates)[:count]
    return Labels(pairs, np.equal(*entities[pairs].T) ^ (np.arange(count) < wrong))


def scores(clusters: NDArray, entities: NDArray, left_out: Pairs) -> NDArray[np.float64]:
    """Return the pairwise precision, recall and F1, in percent."""

    def together(*groupings: NDArray) -> int:
        groups = np.column_stack(groupings)
        sizes = np.unique(groups, axis=0, return_counts=True)[1]
        labelled = (groups[left_out[:, 0]] == groups[left_out[:, 1]]).all(axis=1)
        return int(sizes @ (sizes - 1) // 2 - labelled.sum())

    right, called, true = together(clusters, entities), together(clusters), together(entities)
    return 100 * right / np.array([max(called, 1), true, (called + true) / 2])


def measure(data: Path, name: str, draws: int) -> None:
    """Print a row for each condition. The cost is against the same labels with none wrong."""
    table, entities = read_set(data, name)
    tables = tables_of(table, None, "id")
    fields = pair_fields(tables, {}, [])
    comparer, clean = prepare(tables, fields), np.zeros(1)
    for count, wrong in CONDITIONS:
        found = []
        for seed in range(draws if count else 1):
            labels = drawn(comparer.candidates.pairs, entities, count, wrong, seed)
            clusters = decide(train(comparer, fields, labels), comparer, labels).clusters
            found.append(scores(clusters, entities, labels.pairs))
        precision, recall, f1 = np.transpose(found)
        clean = clean if wrong else f1
        cost = f"{np.mean(clean - f1):.1f} | {np.max(clean - f1):.1f}" if wrong else " | "
        print(
            f"| {name} | {count} | {wrong} | {precision.mean():.1f} | {recall.mean():.1f} "
            f"| {f1.mean():.1f} ± {f1.std():.1f} | {cost} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RelpriorWarning)
    print("| set | labels | wrong | precision | recall | F1 | mean cost | worst cost |")
    print("|---" * 8 + "|")
    for name in options.sets:
        measure(options.data, name, options.draws)


if __name__ == "__main__":
    main()
