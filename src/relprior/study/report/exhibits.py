"""The plots and tables that a section hands over, to be both shown and exported."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from relprior.study.report.drawing import Drawing
from relprior.study.report.estimates import Estimate
from relprior.study.results import CELL

MAX_STEM = 120
"""Characters in a file's name, which with its folders must fit the 260 of a path on Windows."""
ACCURACY = "Accuracy in %: the mean over seeds, with its 95% interval"
MARKS = "* marks a layer too narrow for all of D, and † a cell in which some runs diverged"


class Plot(NamedTuple):
    """A drawing and its caption. Its files are named after `subject` and `title`."""

    subject: str
    title: str
    note: str
    drawing: Drawing


class Entry(NamedTuple):
    """One cell of a table, which is one line of its CSV file.

    It prints as `text` and then `estimate`. The line holds `facts` and then the estimate's numbers.
    """

    row: str
    column: str
    facts: Mapping[str, object]
    estimate: Estimate | None = None
    text: str = ""


class Table(NamedTuple):
    """Entries and their caption. Its files are named after `subject` and `title`."""

    subject: str
    title: str
    note: str
    entries: list[Entry]
    headings: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        """The `headings`, and then any others in the order in which the entries name them."""
        return list(dict.fromkeys([*self.headings, *(entry.column for entry in self.entries)]))

    @property
    def rows(self) -> dict[str, list[Entry | None]]:
        """For each row's label, its entry in each column."""
        found = {(entry.row, entry.column): entry for entry in self.entries}
        labels, columns = dict.fromkeys(row for row, _ in found), self.columns
        return {row: [found.get((row, column)) for column in columns] for row in labels}


def settings(cell: pl.DataFrame) -> dict[str, object]:
    """Return the settings of a cell's runs, as runs.csv gives them."""
    first = cell.row(0, named=True)
    return {key: first[key] for key in CELL}


def marks(*, truncated: bool = False, diverged: bool = False) -> str:
    """Return the signs that `MARKS` explains."""
    return "*" * truncated + "†" * diverged


def noted(*sentences: str) -> str:
    """Join the sentences of a caption, leaving out those that are empty."""
    return " ".join(f"{each.rstrip('.')}." for each in sentences if each)


def file_stem(exhibit: Plot | Table) -> str:
    """Return a name such as "headline-rate-0p01-n-10", with no dot for LaTeX to trip on."""
    words = f"{exhibit.subject} {exhibit.title}".casefold().replace("λ", "strength")
    words = re.sub(r"(?<=\d)\.(?=\d)", "p", unicodedata.normalize("NFKD", words))
    plain = re.findall("[a-z0-9]+", words.encode("ascii", "ignore").decode())
    return "-".join(plain)[:MAX_STEM].rstrip("-")
