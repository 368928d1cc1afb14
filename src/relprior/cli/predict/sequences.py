"""`relprior predict` with a sequence model: what was expected at each event, and the surprise."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.cli.predict.result import write_result
from relprior.cli.progress import progress_in_steps
from relprior.cli.sequence_options import roles_of
from relprior.cli.terminal import note, say
from relprior.errors import InputError
from relprior.loading import load
from relprior.models.sequences.event_columns import added_columns, events_for, layout_of
from relprior.models.sequences.events import Events
from relprior.models.sequences.model import SequenceModel
from relprior.plurals import counted
from relprior.tables.frames import spelled
from relprior.tables.numbers import Mark
from relprior.tables.table import Table, quoted
from relprior.tables.writing import TYPED_SUFFIXES

SHOWN = 5


def predict_events(
    path: Path,
    read: Callable[..., Table],
    columns: str | None,
    mark: Mark | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Apply the sequence model at `path` to the table that `read(expected=names)` returns."""
    if plot:
        from relprior.models.sequences.plot import check_plot, write_plot

        check_plot(plot)
    names = [name.strip() for name in columns.split(",")] if columns else []
    if columns is not None and len(names) not in (2, 3):
        raise InputError(
            f"For a sequence model --columns is ITEM,SEQUENCE or ITEM,SEQUENCE,ORDER, but it is "
            f"{columns!r}. Write all as SEQUENCE if the table is one sequence."
        )
    model = cast(SequenceModel, load(path))
    layout = layout_of(model)
    table = read(expected=names[:1] or (layout.roles.names if layout else []))
    events = events_for(model, table, roles_of(table, *names) if names else None, mark)
    with progress_in_steps("Predicting") as progress:
        added = added_columns(model, events, progress)
    surprise, expected = added["surprise"].to_numpy(), spelled(added["expected"])
    added |= {name: added[name].round(6) for name in ("probability", "surprise")}
    numbers = {}
    if not (output and output.suffix.lower() in TYPED_SUFFIXES):
        added["expected"] = expected
    elif not any(isinstance(item, str | tuple | bool) for item in set(events.items)):
        numbers[table.find(events.layout.roles.item)] = events.items.astype(float)
    write_result(table, numbers, added, output)
    # Without a file, standard output holds the table alone.
    (say if output else note)(_report(events, expected, surprise, model.held_out_bits_))
    if plot:
        write_plot(plot, events, surprise)
        note(f"Wrote the plot {plot}")


def _report(events: Events, expected: pl.Series, surprise: NDArray, usual: float) -> str:
    """Return the mean surprise, and a line for each of the most surprising events."""
    table, roles = events.table, events.layout.roles
    lines = [
        f"Mean surprise: {surprise.mean():.2f} bits over {counted(len(table), 'event')}, "
        f"against {usual:.2f} on those held out in training.",
        "Most surprising:",
    ]
    for row in np.argsort(-surprise, kind="stable")[:SHOWN].tolist():
        place = f"{table.origin.unit} {table.positions[row]}"
        if roles.sequence is not None:
            heading = " ".join(roles.sequence.split())
            place += f", {heading} {_shown(events.cells(roles.sequence)[row])}"
        lines.append(
            f"{surprise[row]:6.1f} bits  {place}: {_shown(events.cells(roles.item)[row])}, "
            f"expected {_shown(expected[row])}"
        )
    return "\n".join(lines)


def _shown(cell: str | None) -> str:
    return quoted(cell) if cell else "(blank)"
