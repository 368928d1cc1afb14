"""The tied readout: from a comparison to the log-odds of a match.

    logit = b + Σ presence·(α·agreement − β·(1 − agreement)) + γ·context + H·δ

All the comparison units of a block share α and β, which are never negative: to agree cannot count
against a match, nor to differ for one, and a blank field counts for nothing. δ is each unit's own
deviation from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from relprior.records.version1.comparison import Comparison
from relprior.records.version1.encoding import Encoded, Lookup

PER_BLOCK = 4
"""α and β, for the shorter record in the longer and for the reverse."""
CONTEXT = 8
OWN_CONTEXT = 2
"""So much of the context is about the pair itself, and the rest about its rivals."""

_CLEAR_LEAD, _SLIGHT_LEAD = 0.12, 0.03


@dataclass(frozen=True, eq=False)
class Readout:
    """The tied weights, in the order of `inputs`, and δ for the features of each block."""

    tied: NDArray[np.float64]
    deviations: tuple[Lookup, ...]

    def deviations_for(self, encoded: Encoded) -> list[NDArray[np.float32]]:
        """Return δ in the form that `Comparer.compare` takes."""
        blocks = zip(self.deviations, encoded.blocks, strict=True)
        return [lookup.get(block.hashes, default=0) for lookup, block in blocks]

    def logits(self, comparison: Comparison) -> NDArray[np.float64]:
        return inputs(comparison) @ self.tied + comparison.deviation.sum(axis=1)

    def evidence(self, comparison: Comparison, fields: Sequence[int]) -> NDArray[np.float64]:
        """Split the logit, less b, among each field, the whole record and the rivals.

        `fields` gives the field of each block.
        """
        terms, end = inputs(comparison) * self.tied, PER_BLOCK * len(fields)
        blocks = terms[:, :end].reshape(-1, len(fields), PER_BLOCK).sum(axis=2)
        by_field = (blocks + comparison.deviation) @ np.eye(fields[-1] + 1)[list(fields)]
        by_field[:, -1] += terms[:, end : end + OWN_CONTEXT].sum(axis=1)
        return np.column_stack([by_field, terms[:, end + OWN_CONTEXT : -1].sum(axis=1)])


def inputs(comparison: Comparison) -> NDArray[np.float32]:
    """Return what the tied weights multiply: `PER_BLOCK` for each block, the context, and 1."""
    presence = comparison.presence[:, :, None]
    agreeing = comparison.agreement * presence
    blocks = np.concatenate([agreeing, agreeing - presence], axis=2)
    flat = blocks.reshape(len(blocks), PER_BLOCK * blocks.shape[1])
    return np.column_stack([flat, context(comparison), np.ones(len(blocks), np.float32)])


def context(comparison: Comparison) -> NDArray[np.float32]:
    """Return the similarity, the lack of fullness, and how the pair leads or trails its rivals."""
    clear, slight = (np.tanh(comparison.leads / lead) for lead in (_CLEAR_LEAD, _SLIGHT_LEAD))
    leading, trailing = np.maximum(clear, 0), np.minimum(clear, 0)
    return np.column_stack(
        [comparison.similarity, comparison.fullness - 1, leading, trailing, slight]
    )
