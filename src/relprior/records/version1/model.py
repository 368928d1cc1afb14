"""All that a matcher has learned, and learning it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.errors import RelpriorWarning
from relprior.records.chunks import Advance, in_chunks, unwatched
from relprior.records.features.fields import Field
from relprior.records.labels import Labels
from relprior.records.tables import Pairs, Tables, pair_keys
from relprior.records.version1.candidates import search
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.encoding import Lookup, encode
from relprior.records.version1.prior import estimate_prior
from relprior.records.version1.readout import Readout
from relprior.records.version1.sampling import sample_of
from relprior.records.version1.trust import fit_warily

LOWEST_THRESHOLD = 0.3
"""Where nothing matches, the expected F1 would otherwise be chased among hopeless pairs."""

WHOLE_RECORD, RIVALS = "overall", "rivals"


@dataclass(frozen=True, eq=False)
class Model:
    """`yes` and `no` count the labels that it was trained on."""

    fields: tuple[Field, ...]
    rarities: tuple[Lookup, ...]
    readout: Readout
    threshold: float
    yes: int
    no: int

    @property
    def sources(self) -> list[str]:
        """The names of the columns of `evidence`."""
        return [*(field.name for field in self.fields), WHOLE_RECORD, RIVALS]

    def logits(self, comparer: Comparer, pairs: Pairs, advance: Advance = unwatched) -> NDArray:
        """Return the log-odds of a match. Records with nothing in common have −∞."""
        deviations = self.readout.deviations_for(comparer.encoded)

        def scored(chunk: Pairs) -> NDArray:
            comparison = comparer.compare(chunk, deviations)
            # Rounded, so that equal pairs tie exactly wherever they stand in a chunk.
            logits = self.readout.logits(comparison).round(6)
            return np.where(comparison.similarity > 0, logits, -np.inf)

        return in_chunks(scored, pairs, comparer.chunk_size, advance)

    def evidence(self, comparer: Comparer, pairs: Pairs) -> NDArray:
        """Return what each of the `sources` adds to each pair's log-odds."""
        deviations = self.readout.deviations_for(comparer.encoded)
        fields = comparer.encoded.fields

        def split(chunk: Pairs) -> NDArray:
            return self.readout.evidence(comparer.compare(chunk, deviations), fields)

        return in_chunks(split, pairs, comparer.chunk_size)


def prepare(
    tables: Tables,
    fields: Sequence[Field],
    rarities: Sequence[Lookup] | None = None,
    advance: Advance = unwatched,
) -> Comparer:
    """Encode the records and find the candidates."""
    encoded = encode(tables, fields, rarities)
    return Comparer(encoded, search(encoded, advance))


def train(
    comparer: Comparer, fields: Sequence[Field], labels: Labels, pairs: Pairs | None = None
) -> Model:
    """Learn from the candidates and the labels. The threshold suits `pairs`, or the candidates."""
    _warn_of_strange_matches(comparer, labels)
    readout = fit_warily(comparer, estimate_prior(comparer, sample_of(comparer)), labels)
    sample = sample_of(comparer, pairs, readout.deviations_for(comparer.encoded))
    threshold = best_threshold(expit(readout.logits(sample.comparison)), sample.weights)
    yes = int(labels.match.sum())
    rarities = comparer.encoded.rarities()
    return Model(tuple(fields), rarities, readout, threshold, yes, len(labels.match) - yes)


def best_threshold(probability: NDArray, weights: NDArray) -> float:
    """Return the threshold with the highest expected F1, which is half of that F1."""
    order = np.argsort(-probability)
    found, called = np.cumsum((weights * probability)[order]), np.cumsum(weights[order])
    half_f1 = found / (called + weights @ probability)
    return round(float(half_f1.max(initial=LOWEST_THRESHOLD)), 3)


def _warn_of_strange_matches(comparer: Comparer, labels: Labels) -> None:
    matches = pair_keys(labels.pairs[labels.match])
    strange = np.count_nonzero(~np.isin(matches, pair_keys(comparer.candidates.pairs)))
    if strange >= max(3, len(matches) / 2):
        warnings.warn(
            f"{strange:,} of the {len(matches):,} pairs labelled as matches have little in common. "
            "Check that the labels are for these tables, in this order and, if their ids are row "
            "numbers, that no row has moved.",
            RelpriorWarning,
            stacklevel=5,
        )
