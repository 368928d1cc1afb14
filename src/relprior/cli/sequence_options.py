"""The columns of a table of events, as `fit` and `predict` are told them."""

import warnings

from relprior.errors import RelpriorWarning
from relprior.models.sequences.events import Roles
from relprior.tables.table import Table, folded

WHOLE_TABLE = "all"


def roles_of(table: Table, item: str, sequence: str, order: str | None = None) -> Roles:
    """Return the roles. `all` always means one sequence, and `ALL` a column if there is one."""
    if folded(sequence) != WHOLE_TABLE:
        return Roles(item, sequence, order)
    if any(folded(name) == WHOLE_TABLE for name in (item, order or "")) or not table.matches("all"):
        return Roles(item, None, order)
    if sequence != WHOLE_TABLE:
        return Roles(item, sequence, order)
    warnings.warn(
        f"{table.origin.source} has a column called 'all', but all makes the table one sequence. "
        "To name that column, write it as ALL.",
        RelpriorWarning,
        stacklevel=2,
    )
    return Roles(item, None, order)
