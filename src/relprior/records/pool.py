"""The result of resolving some tables: an entity for every record."""

from dataclasses import dataclass

from relprior.records.linkage import Linkage


@dataclass(frozen=True, eq=False, repr=False)
class Entities(Linkage):
    """What `RecordMatcher.resolve` returns. Its frames are of the first table's kind."""
