"""The order of events within their sequences: that of a column, or else that of the rows."""

import re
import warnings
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.models.sequences.event_items import settled
from relprior.models.sequences.log_stamps import log_days
from relprior.plurals import counted
from relprior.tables import kinds, quantities
from relprior.tables.blanks import are_blank
from relprior.tables.cells import FEW, Text
from relprior.tables.inputs import as_inputs
from relprior.tables.numbers import Mark
from relprior.tables.table import Table, data_columns, quoted, squeezed

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_HALF_DAY = 720  # In minutes.
# Numbers and times of day may be amounts or durations, so their name must say that they order.
_CLOCK_NAME = re.compile(
    r"(event|log|unix|start|created)?(t|ts|time|timestamp|epoch|at)(s|ms|us|ns)?"
    r"|(event|step)?(step|seq|pos|position|order|onset)(no|nr|num|number)?"
)


def ordered_rows(
    table: Table, column: int, owners: Rows, decimal: Mark | None, stored: str | None
) -> tuple[Rows, str | None]:
    """Return the rows sorted by their owner and then by a column, and the column's convention.

    Ties keep the order of the table, and a row with a blank stays beside its neighbour.
    """
    if reading := kinds.as_quantity(Text(table.columns[column])):
        quantities.check(reading, as_inputs(table), column)
        convention, moments = None, reading.values
        if len({np.lexsort((v, owners)).tobytes() for v in reading.options.values()}) > 1:
            convention, moments = settled(reading, table, column, decimal, stored)
        elif len(reading.options) == 1:
            convention = next(iter(reading.options))
    elif stamps := log_days(table.columns[column]):
        convention, (moments, passes_new_year) = None, stamps
        if passes_new_year:
            _warn(
                f"{table.origin.source}, column {table.names[column]!r} names no year, and is "
                "taken to pass New Year. If it does not, add the year."
            )
    else:
        convention, moments = None, _ranks_of_codes(table, column)
    _warn_of_doubts(table, column, _steps(moments, owners), reading.kind if reading else None)
    if len(blanks := np.flatnonzero(np.isnan(moments))):
        _warn(
            f"{table.place(int(blanks[0]), column)} is blank ({counted(len(blanks), 'row')} in "
            "all). Such a row is put next to the one above it in its sequence. Fill it in if that "
            "is wrong."
        )
        events = pl.DataFrame({"moment": moments, "owner": owners}, nan_to_null=True)
        filled = pl.col("moment").forward_fill().backward_fill().over("owner")
        moments = events.select(filled).to_series().to_numpy()
    return np.lexsort((moments, owners)), convention


def warn_if_out_of_order(table: Table, used: Collection[int], owners: Rows) -> None:
    """Name a column of times by which the rows of a sequence are out of order, if there is one."""
    clocks = []
    for column in set(data_columns(table)) - set(used):
        readings = [_steps(moments, owners) for moments in _as_clock(table, column)]
        if readings:
            steps = min(readings, key=lambda steps: np.count_nonzero(steps < 0))
            clocks.append((-np.count_nonzero(steps), (steps < 0).any(), column, steps))
    if not clocks:
        return
    # The finest clock has the say. Of two as fine, such as `sent` and `due`, one in order will do.
    _, goes_back, column, steps = min(clocks, key=lambda clock: clock[:3])
    if goes_back:
        name, back = table.names[column], counted(len(steps[steps < 0]), "time")
        how = f"are out of order, going back {back}" if (steps > 0).any() else "run newest first"
        option = f"order={name!r}" if table.origin.described else f"--order {name!r}"
        _warn(
            f"By its column {name!r}, the events of {table.origin.mid_sentence} {how}. They are "
            f"read in the order of the rows. To go by that column, fit with {option}."
        )


def _as_clock(table: Table, column: int) -> list[Floats]:
    """Return a column's values under each of its conventions, if it may tell when events came."""
    cells = table.columns[column]
    if stamps := log_days(cells):
        return [stamps[0]]
    if _CLOCK_NAME.fullmatch(squeezed(table.names[column])):
        reading = kinds.as_quantity(Text(cells)) or quantities.plain_numbers(Text(cells))
    elif (first := kinds.as_quantity(Text(cells.filter(cells != "").head(FEW)))) is None:
        return []
    else:
        reading = quantities.read(Text(cells), "date") if first.kind == "date" else None
    return list(reading.options.values()) if reading else []


def _ranks_of_codes(table: Table, column: int) -> Floats:
    """Rank cells that differ only in their digits, such as `step 9` and `step 10`, exactly."""
    cells = table.columns[column]
    rows = np.flatnonzero(~are_blank(cells))
    if not len(rows):
        raise InputError(
            f"{table.origin.source}, column {table.names[column]!r} is blank in every row, so it "
            "orders nothing. Fill it in, or choose another column."
        )
    cells = cells.gather(rows)
    shapes = cells.str.to_lowercase().str.replace_all("[0-9]+", "0")
    usual = shapes.mode().min()
    is_odd = (shapes != usual) | ~shapes.str.contains("0") | shapes.str.starts_with("-")
    if is_odd.any():
        row = int(is_odd.arg_true()[0])
        raise InputError(
            f"{table.place(int(rows[row]), column)} holds {quoted(cells[row])}, which cannot be "
            "put in order. Give a column of numbers, of dates such as 2024-02-01 09:30:00, of "
            "times, or of numbered codes such as step 1."
        )
    runs = cells.str.extract_all("[0-9]+")
    if runs.list.len()[0] > 1:
        _warn(
            f"{table.place(int(rows[0]), column)} holds {quoted(cells[0])}, which is no number, "
            "date or time. The column is sorted by the numbers in it, from left to right."
        )
    # Without its leading zeros, a longer run of digits is a larger number.
    digits = pl.element().str.strip_chars_start("0")
    keys = runs.list.eval(digits.str.len_bytes().cast(pl.String).str.zfill(8) + digits)
    ranks = np.full(len(table), np.nan)
    ranks[rows] = keys.list.join("").rank("dense").to_numpy()
    return ranks


def _steps(moments: Floats, owners: Rows) -> Floats:
    """Return how much later each filled row is than the one above it in the same sequence."""
    rows = np.flatnonzero(~np.isnan(moments))
    rows = rows[np.argsort(owners[rows], kind="stable")]
    return np.diff(moments[rows])[np.diff(owners[rows]) == 0]


def _warn_of_doubts(table: Table, column: int, steps: Floats, kind: str | None) -> None:
    where, back = f"{table.origin.source}, column {table.names[column]!r}", steps[steps < 0]
    if not len(back):
        return
    if kind == "time" and (back < -_HALF_DAY).all():
        _warn(
            f"{where} seems to pass midnight, and what came after it is put first. Give a column "
            "with the date too, or none if the rows are in order."
        )
    elif (steps <= 0).all() and (steps == 0).any():
        _warn(
            f"{where} runs newest first, with {counted(len(steps) - len(back), 'tie')}. Tied "
            "events keep the order of their rows. If that is newest first too, reverse the table."
        )


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=3)
