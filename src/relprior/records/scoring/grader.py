"""The distinct records of some tables, with their candidates and some random pairs graded.

Learning and merging work on *nodes*: one for each distinct record of a table, numbered in the order
of their content. So copies cost nothing, and the order of the rows cannot change a result.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import in_chunks, spread
from relprior.records.features.encoding import Encoded
from relprior.records.features.fields import Field
from relprior.records.features.hashing import distinct
from relprior.records.features.values import Values
from relprior.records.labels import Labels
from relprior.records.scoring.channels import channels_of
from relprior.records.scoring.giants import in_giants
from relprior.records.scoring.levels import MEASURES, Grades, Levels, Scale, distances_in
from relprior.records.tables import Pairs, among, pair_keys

STRANGERS = 30_000
"""Random pairs, enough to meet a level that one pair in ten thousand has."""
AT_ONCE = 20_000


class Grader:
    """Grades pairs of nodes. Its `links` are the candidates, as such pairs."""

    def __init__(
        self,
        fields: Sequence[Field],
        values: Sequence[Values],
        encoded: Encoded,
        candidates: Pairs,
        scale: Scale | None = None,
    ) -> None:
        self.fields, self.encoded, self.candidates = tuple(fields), encoded, candidates
        self.single = encoded.tables.single
        originals = distinct(encoded.original)
        self.records = originals[np.argsort(encoded.rank[originals])]
        """The record that stands for each node."""
        self.nodes = np.empty(len(encoded.rank), np.intp)
        """The node of each record."""
        self.nodes[self.records] = range(len(self.records))
        self.nodes = self.nodes[encoded.original]
        on_right = (self.records >= encoded.tables.right.first) & (not self.single)
        self.flipped = bool(on_right[0])
        self.side = (on_right != on_right[0]).astype(np.intp)
        """0 for the table of the first node, so that the order of the tables changes nothing."""

        keys = distinct(pair_keys(self.nodes[candidates]))
        links = np.column_stack(np.divmod(keys, 2**32))
        self.links = links[links[:, 0] != links[:, 1]]
        self.strangers = self._strangers()
        self.scale = scale or Scale(
            channels_of(fields, encoded), distances_in(encoded, self.records[self.strangers])
        )
        self._levels = Levels(fields, values, encoded, self.scale)
        self.link_grades = self.grade(self.links, spread)
        self.stranger_levels = self.grade(self.strangers).levels
        codes = encoded.codes[self.records]
        self.in_giants = in_giants(codes, self.strangers, self.stranger_levels[:, : len(fields)])
        self.within = self.single or bool(self.in_giants.any())
        """Whether to weigh as within one table. Only by its size can a giant grow."""
        self.chance = np.column_stack([_chance(each, ~self.in_giants) for each in codes.T])
        """(nodes, fields): the chance that a stranger has the same value."""

    def __len__(self) -> int:
        return len(self.records)

    def keep(self, marked: NDArray[np.bool_]) -> None:
        """Drop the links that are not marked, and their candidates."""
        self.links, self.link_grades = self.links[marked], self.link_grades.take(marked)
        nodes = self.nodes[self.candidates]
        self.candidates = self.candidates[among(nodes, self.links) | np.equal(*nodes.T)]

    def grade(self, pairs: Pairs, run: Callable[..., NDArray] = in_chunks) -> Grades:
        rows = run(partial(_graded, self._levels, self.records), pairs, AT_ONCE)
        return Grades(rows["levels"].copy(), rows["measures"].copy())

    def levels(self, pairs: Pairs) -> NDArray[np.int8]:
        """Return the levels of any pairs, and grade only those that are not links."""
        known, keys = pair_keys(self.links), pair_keys(pairs)
        place = np.searchsorted(known, keys)
        linked = np.append(known, -1)[place] == keys
        levels = np.empty((len(pairs), len(self.scale.channels)), np.int8)
        levels[linked] = self.link_grades.levels[place[linked]]
        levels[~linked] = self.grade(pairs[~linked]).levels
        return levels

    def of_nodes(self, labels: Labels) -> Labels:
        return Labels(self.nodes[labels.pairs], labels.match)

    def copied(self) -> NDArray[np.intp]:
        """Return the nodes that stand for several records, if duplicates are sought."""
        return np.flatnonzero(np.bincount(self.nodes) > 1) if self.single else np.empty(0, np.intp)

    def _strangers(self) -> Pairs:
        rng, sides = np.random.default_rng(0), (0, self.side.max())
        pairs = np.column_stack(
            [rng.choice(np.flatnonzero(self.side == side), STRANGERS) for side in sides]
        )
        return pairs[pairs[:, 0] != pairs[:, 1]]


def _graded(grading: Levels, records: NDArray[np.intp], pairs: Pairs) -> NDArray[np.void]:
    levels, measures = grading.of(records[pairs])
    row = [("levels", np.int8, levels.shape[1:]), ("measures", np.float32, len(MEASURES))]
    rows = np.empty(len(pairs), row)
    rows["levels"], rows["measures"] = levels, measures
    return rows


def _chance(codes: NDArray[np.int32], counted: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Count a value's holders besides the pair itself, and a part of one for those not seen.

    That part is larger where values are often held by many, as surnames are and telephones are not.
    """
    counts = np.bincount(codes[counted] + 1, minlength=codes.max() + 2)
    filled = counts[1:]
    unseen = 0.05 + 0.5 * np.sum(filled > 4) / max(int(np.sum(filled > 1)), 1)
    chance = (np.maximum(counts - 2, 0) + unseen) / max(int(np.sum(codes >= 0)), 1)
    return chance[codes + 1].astype(np.float32)
