"""The text of a few records, by their numbers."""

from collections.abc import Sequence

from relprior.records.features.fields import Field
from relprior.records.tables import Tables


def id_of(tables: Tables, record: int) -> str:
    return tables.mention(record)


def values_of(tables: Tables, field: Field, records: Sequence[int]) -> list[str]:
    """Return each record's cells in a field, joined."""
    positions = field.positions(tables)

    def value(record: int) -> str:
        side = tables.sides[turn := tables.turns[record]]
        return " ".join(side.table.columns[i][record - side.first] for i in positions[turn]).strip()

    return list(map(value, records))


def room(fields: Sequence[Field]) -> int:
    """Return how many characters of a value are shown: fewer, the more fields there are."""
    return min(400, max(40, 2400 // len(fields)))
