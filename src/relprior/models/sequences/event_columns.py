"""The columns that a sequence model adds to a table of events."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from relprior.errors import InputError
from relprior.models.sequences.event_items import spelling_of_items
from relprior.models.sequences.events import Events, Layout, Roles, read_events
from relprior.storage.model_file import reported_as_damage
from relprior.tables.frames import spelled_value
from relprior.tables.numbers import Mark
from relprior.tables.table import Table, listed

if TYPE_CHECKING:
    from relprior.models.sequences.model import SequenceModel


def layout_of(model: SequenceModel) -> Layout | None:
    """Return how the model's training table was read, or None if it was fitted on lists."""
    with reported_as_damage("The model"):
        return None if model.columns_ is None else Layout.from_description(model.columns_)


def events_for(
    model: SequenceModel, table: Table, roles: Roles | None, decimal: Mark | None
) -> Events:
    """Read a table as the model's training table was read, or from the columns in `roles`."""
    how = "--columns ITEM,SEQUENCE[,ORDER], with all as SEQUENCE if the table is one sequence"
    if table.origin.described:
        how = "item=, and sequence= and order= if the frame has such columns"
    if layout := layout_of(model):
        layout = replace(layout, roles=roles or layout.roles)
    elif roles:
        layout = Layout(roles, spelling_of_items(model.items_))
    else:
        raise InputError(f"The model was fitted on lists, and knows no columns. Name them: {how}.")
    if not roles and (missing := [name for name in layout.roles.names if not table.matches(name)]):
        raise InputError(
            f"{table.origin.source} lacks {listed(missing)}, which the model reads. It has "
            f"{listed(table.names)}. Add or rename what is missing, or name other columns: {how}."
        )
    return read_events(table, layout, model.items_, decimal)


def added_columns(
    model: SequenceModel, events: Events, progress: Callable[[int, int], object] | None
) -> dict[str, pl.Series]:
    """Return `expected`, `probability` and `surprise`, in the order of the table's rows."""
    found = model.expect(events.sequences(), progress=progress)
    return {
        "expected": _cells(events.by_row([each.items for each in found], object).tolist()),
        "probability": pl.Series(events.by_row([each.probability for each in found], float)),
        "surprise": pl.Series(events.by_row([each.surprise for each in found], float)),
    }


def _cells(items: Sequence[Any]) -> pl.Series:
    """Return items as numbers if all of them are, and otherwise as text."""
    distinct = set(items) - {None}
    if distinct and all(type(item) in (int, float) and abs(item) < 2**53 for item in distinct):
        numbers = pl.Series(items, dtype=pl.Float64)
        return numbers if any(item % 1 for item in distinct) else numbers.cast(pl.Int64)
    spellings = {item: spelled_value(item) for item in distinct}
    return pl.Series([spellings.get(item) for item in items], dtype=pl.String)
