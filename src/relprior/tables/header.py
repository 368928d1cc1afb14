"""Find the table among a file's cells: below any title, and above any totals and notes."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.margins import NUMBER, Row, without_margins
from relprior.tables.table import Grid, Table, listed, quoted

_SAMPLE_ROWS = 200
# What may stand above dates or codes: a word, but not one for a missing value.
_NAME = re.compile(r"(?!(#?n/?a|nan|null|none|unknown|\\n)$)(?=.*\w)\D+", re.IGNORECASE)
_COMMENT = r"^(#\s|##|```)"


def find_table(grid: Grid) -> Table:
    """Return the table in `grid`. Warn of each row with content that is left out below it."""
    cells = grid.cells
    widths = pl.repeat(cells.width, cells.height) if grid.widths is None else grid.widths
    filled = pl.sum_horizontal(0, pl.all() != "")
    rows = marked = pl.DataFrame()
    if cells.width:
        is_marked = cells.select((filled == 1) & pl.first().str.contains(_COMMENT)).to_series()
        rows = cells.with_columns(position=grid.positions, width=widths)
        marked = rows.filter(is_marked)
        rows = rows.filter(cells.select(filled > 0).to_series() & ~is_marked)
    if rows.is_empty():
        raise InputError(f"{grid.origin.source} is empty. It needs a header and rows below it.")

    top = rows.head(_SAMPLE_ROWS).select(cells.columns).rows()
    at = _header_index(top)
    _require_names(grid, top[at], rows["position"][at])
    names = _names(top[at], top[at - 1] if at else ())
    body = rows[at + 1 :]
    body = _with_marked_records(grid, rows[at], body, marked)
    repeats_header = [pl.nth(i) == cell for i, cell in enumerate(top[at]) if cell]
    body = body.filter(~pl.all_horizontal(repeats_header))
    body = without_margins(grid.origin, body)
    names = _aligned(grid, names, rows["width"][at], body)
    kept = [i for i, name in enumerate(names) if name or (body[:, i] != "").any()]
    columns = tuple(body[:, i] for i in kept)
    return Table(grid.origin, tuple(names[i] for i in kept), columns, body["position"])


def _with_marked_records(
    grid: Grid, header: pl.DataFrame, body: pl.DataFrame, marked: pl.DataFrame
) -> pl.DataFrame:
    """Return the body with the rows that look like comments but may be records: `# 1 Plumbing,`.

    Those are below the header and have as many cells as it has, as every row of a sheet does.
    """
    doubtful = marked.filter(
        pl.col("position") > header["position"][0],
        pl.col("width") >= header["width"][0],
        ~pl.first().str.starts_with("```"),
    )
    if doubtful.is_empty():
        return body
    are_comments = body.height > 0 and all(map(NUMBER.fullmatch, body[:_SAMPLE_ROWS, 0]))
    outcome = "left out, as the column holds numbers" if are_comments else "read as a record"
    warnings.warn(
        f"{grid.origin.place(doubtful['position'][0])} holds only {quoted(doubtful[0, 0])}, which "
        f"may be a comment. Each such row ({doubtful.height:,} in all) is {outcome}.",
        RelpriorWarning,
        stacklevel=2,
    )
    return body if are_comments else pl.concat([body, doubtful]).sort("position")


def _header_index(rows: Sequence[Row]) -> int:
    """Return which row is the header: as a rule, the first to fill most of the columns in use."""
    lower = rows[len(rows) // 2 :]
    used = [i for i in range(len(rows[0])) if 2 * sum(bool(row[i]) for row in lower) >= len(lower)]
    spans = [sum(bool(row[i]) for i in used) for row in rows]
    # The corner above a frame's index is empty, and counts as named.
    spans = [span + (0 in used and not row[0]) for span, row in zip(spans, rows, strict=True)]
    at = next((i for i, span in enumerate(spans) if 2 * span > len(used)), 0)

    # Export details and group names can span the table too. Above numbers, the header is the
    # fullest row of words. Above text any row could be it, and only a comment's mark tells.
    above_numbers = all(map(_has_number, lower[:3]))
    for i in range(at + 1, len(rows) - 1):
        if _has_number(rows[i]):
            if spans[i] >= len(used):
                break
            continue
        is_better = spans[i] > spans[at] or (_repeats(rows[at]) and _repeats(rows[i]))
        if is_better and (above_numbers or re.match(_COMMENT, rows[at][0])):
            at = i
    return at if _names_all(rows[at], used) else _words_above_digits(rows, used, at)


def _words_above_digits(rows: Sequence[Row], used: Sequence[int], at: int) -> int:
    """Return the index of the next full row if it has words above dates or codes, or else `at`."""
    lower = rows[len(rows) // 2 :]
    most = max(0.8 * len(lower), 3)
    coded = [i for i in used if sum(_has_digit(row[i]) for row in lower) >= most]
    for i in range(at + 1, len(rows) - 1):
        cells = [rows[i][column] for column in coded if column or rows[i][0]]
        if cells and _names_all(rows[i], used):
            return i if all(map(_NAME.fullmatch, cells)) else at
    return at


def _has_number(row: Row) -> bool:
    return any(map(NUMBER.fullmatch, row))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdecimal, cell))


def _names_all(row: Row, columns: Sequence[int]) -> bool:
    """Say whether a row gives each column, but perhaps an index, a name of its own."""
    names = [row[i] for i in columns if i or row[i]]
    return all(names) and len(set(names)) == len(names)


def _repeats(row: Row) -> bool:
    """Say whether a row is like `a,a,b,b` or `x,y,x,y`, the two levels of a grouped header."""
    cells = [cell for cell in row if cell]
    return 1 < len(set(cells)) < len(cells)


def _require_names(grid: Grid, header: Row, position: int) -> None:
    cells = [cell for cell in header if cell]
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    # Years are names, and so are the 0, 1, 2 of a frame made from an array.
    counts = [int(number) for number in numbers if number.isdecimal() and len(number) < 100]
    steps = {b - a for a, b in pairwise(counts)}
    is_series = len(counts) == len(numbers) and len(steps) == 1 and min(steps) > 0
    if 2 * len(numbers) > len(cells) and not is_series:
        raise InputError(
            f"{grid.origin.place(position)} should name the columns, but it holds data: "
            f"{listed(cells, 6)}. Add a header row above it."
        )


def _names(header: Row, above: Row) -> list[str]:
    """Return the column names. A name that repeats gets its group's name in front: `Before x`."""
    # NumPy writes its header as a comment.
    names = [re.sub(r"^#\s+", "", header[0]), *header[1:]]
    repeated = {name for name, count in Counter(names).items() if name and count > 1}
    if repeated and sum(map(bool, above)) > 1:
        groups = pl.Series(above).replace("", None).forward_fill().fill_null("")
        return [
            f"{g} {n}".strip() if n in repeated else n for g, n in zip(groups, names, strict=True)
        ]
    return names


def _aligned(grid: Grid, names: list[str], width: int, body: pl.DataFrame) -> list[str]:
    """Return the column names. Refuse rows with too many cells, and warn of those with too few."""
    beyond = [pl.nth(i) != "" for i in range(width, len(names))]
    long = body.filter(pl.any_horizontal(False, *beyond))
    if long.height:
        # R writes row numbers, and no name above them.
        counts = body[:, 0].cast(pl.Int64, strict=False).diff().fill_null(0)[1:] > 0
        if len(counts) > 1 and counts.all() and (body["width"] == width + 1).all():
            return ["", *names[:width]]
        raise InputError(
            f"{grid.origin.place(long['position'][0])} has {long['width'][0]} cells, but the "
            f"header has {width}. Put quotation marks around any cell that holds the separator."
        )
    named = max(i for i, name in enumerate(names) if name) + 1
    short = body.filter(pl.col("width") < named)
    if short.height:
        warnings.warn(
            f"{grid.origin.place(short['position'][0])} has only {short['width'][0]} of {named} "
            f"cells. In each such row ({short.height:,} in all), the last are taken to be empty.",
            RelpriorWarning,
            stacklevel=2,
        )
    return names
