"""Time, memory and F1 of `relprior link` and of Splink, on two generated tables of people.

Each is a process of its own, from CSV files to a CSV file, with no labels. Needs Linux or macOS,
and splink here or in the Python that `--splink` names.

    python benchmarks/records/scale.py [--sizes N ...] [--splink PYTHON]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

SIZES = (20_000, 100_000, 200_000)
WARM_UP = 5000
COMMANDS = {
    "relprior": ["-m", "relprior", "link", "left.csv", "right.csv", "-o"],
    "Splink": [Path(__file__).resolve().with_name("splink_people.py"), "left.csv", "right.csv"],
}
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float


def write_tables(folder: Path, size: int) -> int:
    """Write the two tables, and return the number of true matches."""
    from people import two_tables

    left, right = two_tables(size)
    left.write_csv(folder / "left.csv")
    right.write_csv(folder / "right.csv")
    return len(left.join(right, on="id"))


def f1_of(path: Path, matches: int) -> float:
    import polars as pl

    found = pl.read_csv(path, columns=["left_id", "right_id"], infer_schema=False)
    return 200 * (found["left_id"] == found["right_id"]).sum() / (len(found) + matches)


def cost_of(arguments: list, folder: Path) -> Cost:
    log, start = folder / "log.txt", time.perf_counter()
    with log.open("w") as file:
        process = subprocess.Popen(arguments, cwd=folder, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(log.read_text())
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Cost(wall, cpu, usage.ru_maxrss * RSS_UNIT / 1e9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="records in each table")
    parser.add_argument("--splink", default=sys.executable, help="a Python that has splink")
    options, costs = parser.parse_args(), {}
    sizes, pythons = options.sizes, {"relprior": sys.executable, "Splink": options.splink}
    print("| records a table | tool | wall, s | CPU, s | peak, GB | F1 |\n" + "|---" * 6 + "|")
    # A child's peak memory counts its parent's, so a worker holds the tables.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as worker:
        folder = Path(name)
        for turn, size in enumerate([WARM_UP, *sizes]):
            matches = worker.submit(write_tables, folder, size).result()
            for tool, command in COMMANDS.items():
                output = folder / f"{tool}-{turn}.csv"
                wall, cpu, peak = costs[tool, size] = cost_of(
                    [pythons[tool], *command, output], folder
                )
                f1 = worker.submit(f1_of, output, matches).result()
                if turn:
                    cells = f"{wall:.1f} | {cpu:.1f} | {peak:.2f} | {f1:.2f}"
                    print(f"| {size:,} | {tool} | {cells} |", flush=True)

    def compare(what: str, a: Cost, b: Cost) -> None:
        wall, cpu, peak = (x / y for x, y in zip(a, b, strict=True))
        print(f"- {what}: {wall:.2f}× the wall time, {cpu:.2f}× the CPU, {peak:.2f}× the memory")

    print()
    for size in sizes:
        compare(f"relprior to Splink at {size:,}", costs["relprior", size], costs["Splink", size])
    for tool in COMMANDS if len(sizes) > 1 else ():
        first, last = sizes[0], sizes[-1]
        compare(f"{tool}, {last:,} to {first:,}", costs[tool, last], costs[tool, first])


if __name__ == "__main__":
    main()
