"""How often the 95% intervals of `relprior evaluate` cover the truth, and how wide they are.

    OPENBLAS_NUM_THREADS=1 python benchmarks/records/intervals.py DATA
    OPENBLAS_NUM_THREADS=1 python benchmarks/records/intervals.py --generated SEED

Each case is linked once, without labels. Then many samples are drawn, and answered from the truth.
The design of the sample and of the intervals was chosen on the generated cases of seed 1.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from collection import Case, generated, public, shuffled
from numpy.typing import NDArray

import relprior as rp
from relprior.records.evaluation.estimate import estimate
from relprior.records.evaluation.result import Result, read_result
from relprior.records.evaluation.strata import SIZE, population
from relprior.tables.frames import as_table

COLUMNS = (
    "set",
    "answers",
    "precision",
    "covered",
    "width",
    "recall",
    "covered",
    "width",
    "recall within reach",
    "covered",
)


def linked(case: Case) -> tuple[Result, NDArray[np.intp]]:
    """Return what `link` writes with --clusters or --all, and the entities of its records."""
    linkage = rp.RecordMatcher().match(*case.tables, one_to_one=case.one_to_one)
    frame = linkage.clusters if len(case.tables) == 1 else linkage.pairs()
    result = read_result(as_table(frame, case.name))
    right = (result.records["source"] == "right").to_numpy()
    rows = result.records["id"].cast(int).to_numpy() + right * len(case.tables[0])
    return result, case.entities[rows]


def true_pairs(case: Case) -> int:
    parts = np.split(case.entities, [len(case.tables[0])])
    left, right = (np.bincount(part, minlength=case.entities.max() + 1) for part in parts)
    return int(left @ (left - 1) // 2 if len(case.tables) == 1 else left @ right)


def rows(case: Case, sizes: list[int], draws: int) -> Iterator[list[str]]:
    result, entities = linked(case)
    pool = population(result, lambda text, done: None)
    true = np.equal(*entities[pool.pairs.pairs(np.arange(pool.sizes.sum()))].T)
    right = true[: pool.sizes[0]].sum()
    if not right:
        return
    truths = right / pool.sizes[0], right / true_pairs(case), right / true.sum()
    for size in sizes:
        samples = (pool.draw(size, seed) for seed in range(draws))
        found = [estimate(s, np.equal(*entities[s.pairs].T).astype(np.int8)) for s in samples]
        low, high = np.array([(each.low, each.high) for each in found]).transpose(1, 2, 0)
        cells = []
        for truth, k in zip(truths, (0, 1, 1), strict=True):
            covered = (low[k] - 1e-9 <= truth) & (truth <= high[k] + 1e-9)
            cells += [truth, covered.mean(), (high[k] - low[k]).mean()]
        yield [case.name, f"{size:,}", *(f"{100 * cell:.1f}" for cell in cells[:-1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", nargs="?", type=Path)
    source.add_argument("--generated", type=int, metavar="SEED")
    parser.add_argument("--sizes", type=int, nargs="+", default=[SIZE, 1000])
    parser.add_argument("--draws", type=int, default=400)
    args = parser.parse_args()
    warnings.simplefilter("ignore", rp.RelpriorWarning)
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for case in public(args.data) if args.data else generated(args.generated):
        if case.entities is not None:
            for row in rows(shuffled(case), args.sizes, args.draws):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
