"""What a model of format 1 makes of some tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import Advance, in_chunks, unwatched
from relprior.records.labels import Labels
from relprior.records.labels.contradictions import is_absurd
from relprior.records.scores import likeliest_first, pairs_to_score, probabilities
from relprior.records.tables import Pairs, Tables
from relprior.records.version1.candidates import search
from relprior.records.version1.clusters import grow_clusters
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.encoding import encode
from relprior.records.version1.model import Model

_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class PairScores:
    """The `Scores` of a model that judges each pair by itself and its rivals."""

    model: Model
    comparer: Comparer

    @property
    def tables(self) -> Tables:
        return self.comparer.encoded.tables

    @property
    def rank(self) -> NDArray[np.intp]:
        return self.comparer.encoded.rank

    @property
    def candidates(self) -> Pairs:
        return self.comparer.candidates.pairs

    @property
    def sources(self) -> list[str]:
        return [*(field.name for field in self.model.fields), "overall", "rivals"]

    @property
    def start(self) -> float:
        return float(self.model.readout.tied[-1])

    def logits(self, pairs: Pairs, advance: Advance = unwatched) -> NDArray:
        comparer, deviations = self.comparer, self._deviations

        def scored(chunk: Pairs) -> NDArray:
            comparison = comparer.compare(chunk, deviations)
            # Rounded, so that equal pairs tie exactly wherever they stand in a chunk.
            logits = self.model.readout.logits(comparison).round(6)
            return np.where(comparison.similarity > 0, logits, -np.inf)

        return in_chunks(scored, pairs, comparer.chunk_size, advance)

    def evidence(self, pairs: Pairs) -> NDArray:
        comparer, deviations = self.comparer, self._deviations

        def split(chunk: Pairs) -> NDArray:
            comparison = comparer.compare(chunk, deviations)
            return self.model.readout.evidence(comparison, comparer.encoded.fields)

        return in_chunks(split, pairs, comparer.chunk_size)

    def similarity(self, pairs: Pairs) -> NDArray:
        return self.comparer.candidates.similarity_of(pairs)

    def equal(self, pairs: Pairs) -> NDArray[np.bool_]:
        first = self.comparer.encoded.first_blocks[:-1]
        return np.isclose(self.comparer.compare(pairs).agreement[:, first].min(axis=2), 1)

    def filled(self) -> NDArray[np.bool_]:
        encoded = self.comparer.encoded
        starts = [encoded.blocks[block].features.indptr for block in encoded.first_blocks[:-1]]
        return np.diff(starts).T > 0

    def extremes(self) -> NDArray:
        comparer, encoded = self.comparer, self.comparer.encoded
        records = np.argsort(self.rank)[:: len(self.tables) // _SAMPLE + 1]
        said = comparer.compare(np.column_stack([records, records])).presence
        first = encoded.first_blocks[encoded.fields]
        typical = said.sum(axis=0) / np.maximum(np.count_nonzero(said[:, first], axis=0), 1)
        agrees = np.array([1, 0], np.float32)
        fullest = records[said.sum(axis=1).argmax()]
        comparison = comparer.compare(np.full((2, 2), fullest))._replace(
            agreement=np.tile(agrees[:, None, None], (1, len(typical), 2)),
            presence=np.tile(typical, (2, 1)),
            similarity=agrees,
            leads=np.array([[1, 1], [-1, -1]], np.float32),
        )
        return self.model.readout.evidence(comparison, encoded.fields)

    def implied(self) -> Pairs:
        return self.candidates[:0]

    def clusters(self, labels: Labels) -> NDArray[np.intp]:
        pairs = pairs_to_score(self, labels)
        logits, answer = self.logits(pairs), labels.of(pairs)
        order = likeliest_first(self.rank[pairs], logits, answer)
        margin = probabilities(logits, answer) - self.model.threshold
        absurd = (answer >= 0) & is_absurd(logits, answer == 1)
        return grow_clusters(
            len(self.tables), pairs[order], margin[order], answer[order], absurd[order]
        )

    def forbidden(self, pairs: Pairs, clusters: NDArray[np.intp] | None) -> dict[str, NDArray]:
        return {}

    @cached_property
    def _deviations(self) -> list[NDArray[np.float32]]:
        return self.model.readout.deviations_for(self.comparer.encoded)


def scores_of(model: Model, tables: Tables, advance: Advance = unwatched) -> PairScores:
    """Encode the records and find the candidates."""
    encoded = encode(tables, model.fields, model.rarities)
    return PairScores(model, Comparer(encoded, search(encoded, advance)))
