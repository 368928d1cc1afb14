"""Text files: find the separator, and split lines into cells.

`csv.Sniffer` and `polars.read_csv` cannot do this alone: a title above the header defeats the
first, and the second tells neither a row's line nor how many cells it had.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from relprior.errors import InputError
from relprior.tables.limits import check_shape
from relprior.tables.table import Grid, Origin, trimmed

# The comma loses a tie, as it is also found inside numbers and names.
_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 200
_BATCH_CELLS = 20_000
_LONGEST_LINE = 10_000_000
# Tried only where a word begins, or a long one would take quadratic time.
_WORD_AND_MORE = re.compile(r"(?<!\S)(?=\S*?[^\W\d])\S++ ++\S")


def read_delimited(source: str, text: str) -> Grid:
    """Split CSV, TSV and their like into cells."""
    if re.match(r'\s*(<[!?]|<html|<table|\{\s*"|\[\s*[\[{]|%PDF)', text[:200], re.IGNORECASE):
        raise InputError(
            f"{source} holds a web page, XML, JSON or PDF, not a table. "
            "Save the table as CSV, TSV, xlsx or Parquet."
        )
    check_shape(source, max(text.count("\n"), text.count("\r")), 1)
    lines = io.StringIO(text.rstrip("\x1a"), newline="").readlines()
    if max(map(len, lines), default=0) > _LONGEST_LINE:
        raise InputError(
            f"{source} has a line of over {_LONGEST_LINE:,} characters, which is the limit. "
            "Check that it is a table, with one row on each line."
        )
    if lines and (declared := re.match(r'"?sep=([^"\r\n])"?\W*$', lines[0], re.IGNORECASE)):
        separator, lines[0] = declared[1], "\n"
    else:
        separator = _separator(source, lines)
    origin = Origin(source, "line", decimal_point=separator in ", ")
    if '"' in text or separator == " ":
        positions, rows = _split_quoted(origin, lines, separator)
    else:
        positions, rows = _split_plain(origin, lines, separator)
    widths = rows.list.len()
    columns = range(widths.to_numpy().max(initial=0))
    cells = pl.DataFrame({str(i): rows.list.get(i, null_on_oob=True) for i in columns})
    cells = trimmed(cells)
    if '="' in text:
        # An export writes ="007" so that a spreadsheet keeps the zeros.
        cells = cells.select(pl.all().str.replace(r'^="([^"]*)"$', "$1"))
    return Grid(origin, cells, positions, widths, separator)


def _split_plain(origin: Origin, lines: list[str], separator: str) -> tuple[pl.Series, pl.Series]:
    """Return each row's line and cells. With no quotes to heed, Polars can do the splitting."""
    check_shape(origin.source, len(lines), 1 + max((x.count(separator) for x in lines), default=0))
    rows = pl.Series(lines, dtype=pl.String).str.split(separator)
    return pl.int_range(1, len(rows) + 1, eager=True), rows


def _split_quoted(origin: Origin, lines: list[str], separator: str) -> tuple[pl.Series, pl.Series]:
    """Return each row's line and cells. Rows pass to Polars in batches, to save memory."""
    positions: list[int] = []
    batches = [pl.Series(dtype=pl.List(pl.String))]
    batch: list[list[str]] = []
    widest = 0
    for position, cells in _records(origin, lines, separator):
        positions.append(position)
        batch.append(cells)
        widest = max(widest, len(cells))
        if len(batch) * widest >= _BATCH_CELLS:
            check_shape(origin.source, len(positions), widest)
            batches.append(_as_lists(batch))
            batch = []
    check_shape(origin.source, len(positions), widest)
    rows = pl.concat([*batches, _as_lists(batch)], rechunk=True)
    return pl.Series(positions, dtype=pl.Int64), rows


def _as_lists(rows: list[list[str]]) -> pl.Series:
    # Many times quicker than letting Polars convert the rows one by one.
    cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    owners = np.repeat(np.arange(len(rows)), np.fromiter(map(len, rows), int))
    frame = pl.DataFrame({"": cells, "row": owners})
    return frame.group_by("row", maintain_order=True).agg("").get_column("")


def _separator(source: str, lines: list[str]) -> str:
    """Return the separator that gives the most lines the same number of cells."""
    sample = [line[:100_000] for line in lines[:_SAMPLE_LINES]]

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(InputError):
            widths.update(len(cells) for _, cells in _records(Origin(source), sample, separator))
        # Lines of one cell may be titles, but not if they are most of a long file.
        titles = widths.pop(1, 0)
        agreed = max(widths.values(), default=0)
        return agreed if titles <= max(agreed, 5) else 0

    best = max(_SEPARATORS, key=agreement)
    if agreement(best):
        return best
    spaced_numbers = sum(bool(re.search(r"\d +[-+]?\d", line)) for line in sample)
    header_is_spaced = any(_WORD_AND_MORE.search(line) for line in sample[:5])
    return " " if header_is_spaced and spaced_numbers >= len(sample) / 2 else ","


def _records(origin: Origin, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each record that is not a blank line, and the line that it begins on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error as error:
            if reader.line_num > start + 1 or "expected after" not in str(error):
                raise InputError(
                    f"{origin.place(start + 1)} opens a quotation mark that is not closed, or "
                    f"has a cell of over {csv.field_size_limit():,} characters. Mend that cell."
                ) from None
            cells = _split_loosely(lines[start].rstrip(" \r\n"), separator)
        if cells:
            yield start + 1, cells


def _split_loosely(line: str, separator: str) -> list[str]:
    """Split a line with text after a closing quote: padding, or a cell such as `"Big" Al`."""
    end = re.escape(separator)
    cells = re.findall(rf' *+(?:"((?:[^"]|"")*+)" *|([^{end}]*)){end}', line + separator)
    return [inside.replace('""', '"') or bare for inside, bare in cells]
