"""`relprior reproduce`, whole and cold, in this checkout and in a checkout of a release.

    python benchmarks/against_release.py RELEASE [--jobs 2] [--rounds 1]

Each is a new process with an empty compilation cache, report included, and they take turns.
Processor time counts the workers too. The last lines show whether the two did the same study.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

RUN = [
    "task", "n", "method", "hidden", "depth", "strength", "optimizer", "lr", "batch_size",
    "near_miss_share", "train_size", "epochs", "seed",
]  # fmt: skip


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def reproduce(checkout: Path, options: list[str]) -> tuple[float, float, pl.DataFrame]:
    """Return the seconds on the wall, the seconds of processor time, and the table of runs."""
    with tempfile.TemporaryDirectory() as name:
        paths = {"PYTHONPATH": str(checkout / "src"), "NUMBA_CACHE_DIR": f"{name}/cache"}
        command = [sys.executable, "-m", "relprior", "reproduce", "-o", "results", *options]
        wall, processor = time.perf_counter(), processor_seconds()
        subprocess.run(command, cwd=name, env=os.environ | paths, check=True, capture_output=True)
        wall, processor = time.perf_counter() - wall, processor_seconds() - processor
        return wall, processor, pl.read_csv(f"{name}/results/runs.csv", infer_schema=False)


def compare_results(old: pl.DataFrame, new: pl.DataFrame) -> None:
    both = old.join(new, on=RUN, nulls_equal=True, suffix="_new")
    print(f"\nRows: {len(old):,} in the release, {len(new):,} here, {len(both):,} in both.")
    before, after = (pl.col(f"test_accuracy{end}").cast(float) * 100 for end in ("", "_new"))
    means = both.group_by("method").agg(before.mean(), after.mean()).sort("method")
    for method, release, here in means.iter_rows():
        print(f"{method}: mean test accuracy {release:.2f} in the release, {here:.2f} here")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("--jobs", help="by default, one for each core")
    parser.add_argument("--rounds", type=int, default=1, help="the fastest round counts")
    parser.add_argument("--quick", action="store_true", help="the headline setting alone")
    given = parser.parse_args()
    if not (given.release / "src" / "relprior").is_dir():
        parser.error(f"{given.release} has no src/relprior. Give the root of a checkout.")
    options = ["--quick"] * given.quick + (["--jobs", given.jobs] if given.jobs else [])
    checkouts = given.release.resolve(), Path(__file__).resolve().parents[1]
    rounds = [[reproduce(each, options) for each in checkouts] for _ in range(given.rounds)]

    print("| seconds | release | this checkout | saved |\n|---|---|---|---|")
    for column, title in enumerate(["wall", "processor"]):
        old, new = (min(each[side][column] for each in rounds) for side in range(2))
        print(f"| {title} | {old:.0f} | {new:.0f} | {1 - new / old:.0%} |")
    compare_results(*(table for *_, table in rounds[0]))


if __name__ == "__main__":
    main()
