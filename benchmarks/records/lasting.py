"""What adding records costs with a saved matcher, and which entities keep their ids.

python benchmarks/records/lasting.py cost
python benchmarks/records/lasting.py ids FOLDER_OF_CHICAGO_SITES
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import polars as pl
from people import one_table

import relprior as rp


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return run(), time.process_time() - start


def pair_f1(one: pl.Series, other: pl.Series) -> float:
    """Return the F1, in percent, of the pairs of one grouping against those of another."""
    both = pl.DataFrame({"one": one, "other": other})

    def pairs(*keys: str) -> int:
        return sum(size * (size - 1) for size in both.group_by(keys).len()["len"])

    return 200 * pairs("one", "other") / (pairs("one") + pairs("other"))


def members(clusters: pl.DataFrame) -> dict[int, frozenset[str]]:
    return {n: frozenset(ids) for n, ids in clusters.group_by("cluster").agg("id").rows()}


def cost(people: int) -> None:
    table, truth = one_table(people, Random(0))
    matcher = rp.RecordMatcher()
    before = matcher.resolve(table[: round(len(table) / 1.01)]).clusters
    whole, slow = timed(lambda: matcher.resolve(table, fit=False).clusters)
    added, quick = timed(lambda: matcher.resolve(table, previous=before, fit=False).clusters)
    refit, slowest = timed(lambda: rp.RecordMatcher().resolve(table))
    expected = set(members(whole).values())
    print(f"{len(before):,} records, and {len(table) - len(before):,} more")
    print("| run | CPU, s | F1 | entities that the saved matcher's whole run lacks |")
    for name, found, seconds in (
        ("whole, with a fit", refit.clusters, slowest),
        ("whole, saved matcher", whole, slow),
        ("saved matcher and previous", added, quick),
    ):
        groups, f1 = set(members(found).values()), pair_f1(found["cluster"], pl.Series(truth))
        print(
            f"| {name} | {seconds:.1f} | {f1:.2f} | {len(groups - expected)} of {len(groups):,} |"
        )
    print(f"The master list takes {timed(refit.master)[1]:.1f} s.")


def ids(folder: Path, seeds: int) -> None:
    """An entity is untouched if none of its records is now with a new one."""
    table, truth = (
        pl.read_csv(folder / f"{n}.csv", infer_schema=False) for n in ("table", "truth")
    )
    print("| draw | matcher | untouched | same records | same id too | regrouped, id kept | F1 |")
    for seed in range(seeds):
        shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
        saved = rp.RecordMatcher()
        before = saved.resolve(shuffled[: round(len(table) / 1.05)]).clusters
        new = set(table["id"]) - set(before["id"])
        entity = table["id"].replace_strict(truth["id"], truth["entity"])
        for name, matcher in (("saved", saved), ("fitted again", rp.RecordMatcher())):
            after = matcher.resolve(table, previous=before, fit=matcher is not saved).clusters
            now = members(after)
            touched, groups = (
                set().union(*(each for each in now.values() if each & new)),
                set(now.values()),
            )
            untouched = {n: each for n, each in members(before).items() if not each & touched}
            same = [n for n, each in untouched.items() if each in groups]
            kept, regrouped = sum(now.get(n) == untouched[n] for n in same), untouched.keys() - same
            f1 = pair_f1(after["cluster"], entity)
            print(
                f"| {seed} | {name} | {len(untouched):,} | {len(same):,} | {kept:,} | "
                f"{len(regrouped & now.keys())} of {len(regrouped)} | {f1:.1f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=("cost", "ids"))
    parser.add_argument("folder", type=Path, nargs="?", help="with table.csv and truth.csv")
    parser.add_argument("--people", type=int, default=12_500, help="each has 4 records on average")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    if given.what == "cost":
        cost(given.people)
    else:
        ids(given.folder, given.seeds)


if __name__ == "__main__":
    main()
