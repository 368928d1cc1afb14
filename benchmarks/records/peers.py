"""Precision, recall and F1 of Splink and dedupe, with labelled pairs left out of the scores.

    python benchmarks/records/peers.py DATA [--sets NAME ...] [--peers NAME ...] [--draws N]

It needs splink, pyarrow, nicknames and dedupe, and not relprior. dedupe 3.0.3 fails with BTrees 6.5
and runs with 6.1. It cannot run without labels, and its questions cannot be seeded.
"""

import argparse
import importlib
from pathlib import Path
from types import ModuleType

import numpy as np
from collection import (
    FAMILIES,
    Case,
    Scores,
    cluster_scores,
    generated_people,
    match_scores,
    public,
    shuffled,
)

LABELS = {"splink": (0, 200), "dedupe": (200,)}


def measure(peer: ModuleType, case: Case, count: int, seed: int) -> Scores:
    found, labelled = peer.answer(case, count, seed)
    return (cluster_scores if len(case.tables) == 1 else match_scores)(case, found, labelled)


def main() -> None:
    names = [*FAMILIES, "generated-people"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", nargs="+", choices=LABELS, default=LABELS)
    parser.add_argument("--draws", type=int, default=1)
    options = parser.parse_args()
    cases = {case.name: shuffled(case) for case in [*public(options.data), generated_people()]}
    print("| set | peer | labels | precision | recall | F1 |")
    print("|---" * 6 + "|")
    for name in options.sets:
        for peer in options.peers:
            module = importlib.import_module(f"{peer}_tables")
            for count in LABELS[peer] if name in module.SETS else ():
                seeds = range(options.draws if count else 1)
                found = [measure(module, cases[name], count, seed) for seed in seeds]
                precision, recall, f1 = np.transpose(found)
                spread = f" ± {f1.std():.1f}" if len(found) > 1 else ""
                print(
                    f"| {name} | {peer} | {count} | {precision.mean():.1f} | {recall.mean():.1f} "
                    f"| {f1.mean():.1f}{spread} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
