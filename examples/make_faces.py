"""Make up `faces.csv` and its two test sets: pairs of noisy embeddings, of one person or of two."""

import csv
from pathlib import Path

import numpy as np

WIDTH, PEOPLE = 6, 30
NOISE = np.array([0.3, 0.3, 0.4, 0.6, 1.5, 1.5])
FILES = {"faces": (300, 1.0), "faces-strangers": (200, 1.0), "faces-blurred": (200, 1.5)}
"""The rows of each file, and the factor on its noise. Each has people of its own."""


def main() -> None:
    rng = np.random.default_rng(0)
    inputs = [f"{side}_{i}" for side in "ab" for i in range(1, WIDTH + 1)]
    for number, (name, (rows, blur)) in enumerate(FILES.items()):
        centres = rng.normal(size=(PEOPLE, WIDTH))
        with Path(__file__).with_name(f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["a_person", "b_person", *inputs, "pair"])
            for row in range(rows):
                first, other = rng.choice(PEOPLE, 2, replace=False)
                people = [first, other if row % 2 else first]
                shown = centres[people] + blur * NOISE * rng.normal(size=(2, WIDTH))
                names = (f"P{number * PEOPLE + person:02}" for person in people)
                values = (f"{value:z.2f}" for value in shown.ravel())
                writer.writerow([*names, *values, "different" if row % 2 else "same"])


if __name__ == "__main__":
    main()
