"""`relprior fit --sequence`: a model of what comes next, from a table with a row for each event."""

import warnings
from pathlib import Path

import numpy as np

from relprior.cli.fit.printing import show_unused
from relprior.cli.progress import progress_in_steps
from relprior.cli.terminal import note, say
from relprior.errors import RelpriorWarning
from relprior.models.sequences.events import Events, Roles, training_events
from relprior.plurals import counted
from relprior.tables.numbers import Mark
from relprior.tables.table import Table


def fit_sequences(
    table: Table,
    roles: Roles,
    match_case: bool,
    decimal: Mark | None,
    *,
    hidden: int | None,
    seed: int,
    output: Path,
) -> None:
    """Train on a table's events, say how well that went, and save."""
    events = training_events(table, roles, match_case, decimal)
    _show_events(events)

    from relprior.models.sequences.baseline import frequency_bits
    from relprior.models.sequences.model import SequenceModel

    model = SequenceModel(random_state=seed)
    if hidden is not None:
        model.set_params(hidden=hidden)
    note("Training...")
    with progress_in_steps("Training") as progress:
        model._fit_events(events, progress)
    model.save(output)
    bits, (baseline, held) = model.held_out_bits_, frequency_bits(events.sequences(), seed)
    say(f"Mean surprise on {counted(held, 'held-out event')}: {_in_words(bits)}")
    say(f"Going only by how common each item is: {_in_words(baseline)}")
    if bits >= 0.99 * baseline:
        warnings.warn(
            "The model does no better than going by how common each item is. Check --sequence "
            "and --order, or give it more events.",
            RelpriorWarning,
            stacklevel=2,
        )
    say(f"Trained on all {len(table):,} events and saved as {output}")


def _show_events(events: Events) -> None:
    roles, lengths = events.layout.roles, np.diff(events.bounds)
    whose = "one sequence"
    if roles.sequence is not None:
        span = " to ".join(dict.fromkeys(f"{n:,}" for n in (lengths.min(), lengths.max())))
        whose = f"{counted(len(lengths), 'sequence')} by {roles.sequence!r}, {span} long"
    order = "the rows" if roles.order is None else repr(roles.order)
    say(f"Events: {len(events.items):,} in {whose}, in the order of {order}")
    items = events.items.tolist()
    noun = "different number" if events.layout.spelling.numbers else "different value"
    blanks = f", and {counted(n, 'blank')}" if (n := items.count(None)) else ""
    say(f"Items: {counted(len(set(items) - {None}), noun)} of {roles.item!r}{blanks}")
    show_unused("Not read", events.table, [events.table.find(name) for name in roles.names])


def _in_words(bits: float) -> str:
    return f"{bits:.2f} bits, like a guess among {2**bits:,.1f} items"
