"""Figures printed as they come, and then as a Markdown table of means over seeds."""

from collections import defaultdict
from statistics import fmean


class Results:
    def __init__(self, corner: str, digits: int = 3) -> None:
        self.corner, self.digits = corner, digits
        self.cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, column: str, seed: int, figure: float, note: str = "") -> None:
        self.cells[row][column].append(figure)
        print(f"{row}; {column}; seed {seed}: {figure:.{self.digits}f} {note}".strip(), flush=True)

    def print_table(self, mean_row: bool = False) -> None:
        means = {
            row: {column: fmean(figures) for column, figures in cells.items()}
            for row, cells in self.cells.items()
        }
        columns = list(dict.fromkeys(column for cells in means.values() for column in cells))
        if mean_row:
            means["mean"] = {c: fmean(cells[c] for cells in means.values()) for c in columns}
        print(f"\n| {self.corner} |", " | ".join(columns), "|")
        print("|---" * (1 + len(columns)) + "|")
        for row, cells in means.items():
            texts = (f"{cells[c]:.{self.digits}f}" if c in cells else "" for c in columns)
            print(f"| {row} |", " | ".join(texts), "|")
