"""Which columns can be compared, which are related and which are alike, without the label."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from relprior.models.table.measures import Values
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES, Column

FEW_VALUES = 16
"""A column with no more values than this may be a set of categories, whatever its kind."""
COMPARABLE_GAP = 0.75
"""Two distributions overlap too little if their cumulative shares ever differ by more."""
ALIKE_GAP = 0.28
"""In like columns, no more than this share of the values would have to change to make them one."""
CLEAR = 4.5
"""Standard errors that set a relation apart from chance, among thousands of pairs."""

Pairs = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Likeness:
    """Facts about a sample of rows. Those about pairs of columns are symmetric matrices."""

    encoder: Encoder
    V: Values
    more: Values
    """A larger sample, for the facts about single columns: a rare value may be what matters."""

    @property
    def columns(self) -> Sequence[Column]:
        return self.encoder.columns

    def can_name(self, column: int, value: float) -> bool:
        """Say whether a value means the same in other rows, which a fresh code does not."""
        return self.families[column] != "label" or value < len(self.encoder.vocabulary)

    @cached_property
    def ordered(self) -> NDArray[np.bool_]:
        """Whether each column's values have an order that means something."""
        return np.array([is_ordered(column) for column in self.columns])

    @cached_property
    def values(self) -> list[Values]:
        """Each column's distinct values, in ascending order."""
        return [np.unique(column[~np.isnan(column)]) for column in self.more]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many distinct values each column has."""
        return np.array([len(values) for values in self.values])

    @cached_property
    def families(self) -> NDArray[np.str_]:
        """Values are compared only within a family. Categories, codes and text are one."""
        return np.array([c.kind if c.kind in QUANTITIES else "label" for c in self.columns])

    @cached_property
    def equatable(self) -> Pairs:
        """Whether two columns of one family are equal on some rows, and not on others."""
        filled = (~np.isnan(self.V)).astype(np.float32)
        return self._kin & (self._equal >= 2) & (self._equal < filled @ filled.T)

    @cached_property
    def comparable(self) -> Pairs:
        """Whether two ordered columns of one family overlap, so that a difference has a meaning."""
        graded = self.ordered & (self.counts > 2)
        overlap = (self._gaps <= COMPARABLE_GAP) | (self.families != "number")
        return self._kin & np.outer(graded, graded) & overlap

    @cached_property
    def related(self) -> Pairs:
        """Whether two columns are equal more often than by chance, or rise together."""
        rows = self.V.shape[1]
        chance = _equal_rows(self.V, np.roll(self.V, rows // 2 + 1, axis=1))
        agree = self._equal - chance > CLEAR * np.sqrt(self._equal + chance + 1)
        ranks = rankdata(self.V, axis=1, nan_policy="omit")
        ranks = np.nan_to_num(ranks - (np.count_nonzero(ranks > 0, axis=1)[:, None] + 1) / 2)
        ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
        together = ranks @ ranks.T > max(0.5, CLEAR / np.sqrt(rows))
        return (self.equatable & agree) | (self.comparable & together)

    @cached_property
    def domains(self) -> list[tuple[int, ...]]:
        """Sets of three or more like columns, such as five ranks: all, and those of one name."""
        graded = np.outer(self.ordered, self.ordered)
        alike = np.where(graded, self._gaps <= ALIKE_GAP / 2, self.equatable)
        few = np.flatnonzero(self.counts <= 4 * FEW_VALUES)
        if len(few):
            alike[np.ix_(few, few)] = self._distances(few) <= ALIKE_GAP
        _, component = connected_components(alike & self._kin, directed=False)
        sets = defaultdict(list)
        for i, column in enumerate(self.columns):
            words = re.findall(r"[^\W\d_]+", column.name.casefold())
            for key in dict.fromkeys([(), *((end, *words[end:][:1]) for end in (0, -1))]):
                sets[component[i], key].append(i)
        return list(dict.fromkeys(tuple(found) for found in sets.values() if len(found) > 2))

    @cached_property
    def _kin(self) -> Pairs:
        varies = self.counts > 1
        kin = (self.families[:, None] == self.families) & np.outer(varies, varies)
        np.fill_diagonal(kin, False)
        return kin

    @cached_property
    def _equal(self) -> NDArray[np.intp]:
        return _equal_rows(self.V, self.V)

    @cached_property
    def _gaps(self) -> NDArray[np.float64]:
        """Kolmogorov and Smirnov's distance between each two columns, at 16 points of each."""
        filled = [np.sort(column[~np.isnan(column)]) for column in self.V]
        filled = [column if len(column) else np.zeros(1) for column in filled]
        points = np.array([c[np.linspace(0, len(c) - 1, 16).astype(int)] for c in filled])
        shares = np.array([np.searchsorted(c, points, side="right") / len(c) for c in filled])
        gaps = np.abs(shares - np.diagonal(shares).T).max(axis=2)
        return np.maximum(gaps, gaps.T)

    def _distances(self, columns: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the total variation distance between the values of each two of some columns."""
        values = np.unique(np.concatenate([self.values[i] for i in columns]))
        shares = np.zeros((len(columns), len(values)), np.float32)
        for share, cells in zip(shares, self.V[columns], strict=True):
            cells = cells[~np.isnan(cells)]
            np.add.at(share, np.searchsorted(values, cells), 1 / max(len(cells), 1))
        return np.array([1 - np.minimum(s[s > 0], shares[:, s > 0]).sum(axis=1) for s in shares])


def is_ordered(column: Column) -> bool:
    """Say whether a column holds quantities. The order of ids means nothing."""
    return column.kind in QUANTITIES and not column.is_id


def _equal_rows(V: Values, W: Values) -> NDArray[np.intp]:
    """Count the rows on which each column of V equals each column of W."""
    return np.array([np.count_nonzero(column == W, axis=1) for column in V])
