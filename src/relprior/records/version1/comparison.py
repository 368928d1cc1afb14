"""The hidden layer at D, on sparse vectors, and its sums over each block.

A block holds a record as u, its features' squared rarities scaled to sum 1. Its comparison units
are relu(u − [v > 0]) and the reverse: what one record has and the other lacks. They are never
built densely.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.tables import Pairs
from relprior.records.version1.candidates import Candidates
from relprior.records.version1.encoding import Encoded

SAYS_LITTLE = 0.1
"""A value whose words weigh this much, where a unique one weighs 1, gives half the evidence."""

IDENTIFIES = 1.0
"""A record whose words weigh this much is full. So is one that says half of what is usual."""

_FEATURES_AT_ONCE = 10_000_000


class Comparison(NamedTuple):
    """What the readout sees of some pairs. Nothing in it depends on which record is the left."""

    agreement: NDArray[np.float32]
    """(pairs, blocks, 2): the share of the shorter record that the longer has, and the reverse."""
    presence: NDArray[np.float32]
    """(pairs, blocks): how much the poorer side says, from 0 if it is blank to nearly 1."""
    similarity: NDArray[np.float32]
    leads: NDArray[np.float32]
    """(pairs, 2): see `Candidates.leads`."""
    fullness: NDArray[np.float32]
    """Whether the poorer record says enough to be told from others, from 0 to 1."""
    deviation: NDArray[np.float32]
    """(pairs, blocks): H·δ, the comparison units times their own weights."""


@dataclass(frozen=True, eq=False)
class Comparer:
    """Compares any pairs among some records."""

    encoded: Encoded
    candidates: Candidates

    @property
    def chunk_size(self) -> int:
        """How many pairs to compare at once."""
        features = sum(block.features.nnz for block in self.encoded.blocks)
        each = features // len(self.encoded.tables) + 20 * len(self.encoded.blocks)
        return _FEATURES_AT_ONCE // each + 1

    def compare(self, pairs: Pairs, deviations: Sequence[NDArray] | None = None) -> Comparison:
        """Compare pairs. `deviations` holds δ for each feature of each block."""
        shape = len(pairs), len(self.encoded.blocks)
        agreement, deviation = np.zeros((*shape, 2), np.float32), np.zeros(shape, np.float32)
        for k, block in enumerate(self.encoded.blocks):
            u, v = (block.features[side] for side in pairs.T)
            shared, weight, inverse = u.multiply(v), self._weights[k], self._inverse(k, pairs)
            agreement[:, k] = (shared @ weight)[:, None] * np.sort(inverse, axis=1)[:, ::-1]
            if deviations is not None and deviations[k].any():
                own = weight * deviations[k]
                lacking = np.column_stack([u @ own, v @ own]) - (shared @ own)[:, None]
                deviation[:, k] = (lacking * inverse).sum(axis=1)
        similarity = self.candidates.similarity_of(pairs)
        leads = self.candidates.leads(pairs, similarity)
        presence, fullness = self._presence[pairs].min(axis=1), self._fullness[pairs].min(axis=1)
        return Comparison(agreement, presence, similarity, leads, fullness, deviation)

    def _inverse(self, block: int, pairs: Pairs) -> NDArray[np.float32]:
        """Return 1 over each record's weight in a block, or 0 for both if either is blank."""
        totals = self._totals[pairs, block]
        return np.divide(1, totals, np.zeros_like(totals), where=totals.all(axis=1, keepdims=True))

    @cached_property
    def _weights(self) -> list[NDArray[np.float32]]:
        return [block.rarity**2 for block in self.encoded.blocks]

    @cached_property
    def _totals(self) -> NDArray[np.float32]:
        blocks = zip(self.encoded.blocks, self._weights, strict=True)
        return np.column_stack([block.features @ weight for block, weight in blocks])

    @cached_property
    def _said(self) -> NDArray[np.float32]:
        """For each record and block, the weight of the first view of the block's field."""
        return self._totals[:, self.encoded.first_blocks[self.encoded.fields]]

    @cached_property
    def _presence(self) -> NDArray[np.float32]:
        return (self._totals > 0) * self._said / (self._said + SAYS_LITTLE)

    @cached_property
    def _fullness(self) -> NDArray[np.float32]:
        said = self._totals[:, self.encoded.first_blocks[:-1]].sum(axis=1)
        return np.minimum(1, said / np.clip(np.median(said) / 2, 1e-6, IDENTIFIES))
