"""Today's records beside the earlier entities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from relprior.plurals import counted
from relprior.records.lasting.file import Listing, Previous
from relprior.records.lasting.ids import lasting_ids
from relprior.records.lasting.recognition import recognise
from relprior.records.tables import Tables


@dataclass(frozen=True, eq=False)
class History:
    """What an earlier file of clusters says of today's records."""

    previous: Previous
    rows: NDArray[np.intp]
    """Each record's row in it, or −1 if it is new."""
    unchanged: NDArray[np.bool_]

    @property
    def earlier(self) -> NDArray[np.int64]:
        """Each record's entity then, or 0."""
        return np.append(self.previous.clusters, 0)[self.rows]

    def ids(self, groups: NDArray[np.intp], rank: NDArray[np.intp]) -> NDArray[np.int64]:
        """Return each record's lasting id, given today's groups of records."""
        return lasting_ids(groups, self.earlier, self.unchanged, rank, self.previous.highest)

    def describe(self) -> str:
        new, same = int(np.sum(self.rows < 0)), int(self.unchanged.sum())
        found = len(self.rows) - new
        return (
            f"Since the previous clusters: {counted(new, 'new record')}, {found - same:,} changed, "
            f"{len(self.previous.clusters) - found:,} deleted and {same:,} as they were."
        )


def history_of(previous: Previous, records: Listing, tables: Tables) -> History:
    return History(previous, *recognise(previous, records, tables))
