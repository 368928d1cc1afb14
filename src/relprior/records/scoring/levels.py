"""Levels: how alike two records are in each channel, from 0 for not at all to `EQUAL`.

The steps between levels are even, and nothing is fitted to them. What a level is worth is learned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.comparison import Comparer, Comparison
from relprior.records.features.encoding import Encoded
from relprior.records.features.fields import Field
from relprior.records.features.marks import in_conflict, marks_in
from relprior.records.features.name_words import name_words
from relprior.records.features.values import Values
from relprior.records.scoring.channels import DIGITS, Channel
from relprior.records.tables import Pairs

STEPS = np.array([0.03, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85])
"""The similarity at which each level from 1 starts."""
NEARER = np.array([0.5, 0.2, 0.07, 0.02, 0.006, 0.002, 0.0005])
"""For points, the share of all pairs that are as near as each level from 1."""
BLANK, HALF, CONTAINED, EQUAL = -1, 4, 7, 8
LEVELS = EQUAL + 1

SHORTER = 0.65
"""Overlap is measured mostly against the shorter value, since the longer often just says more."""
WORDS = 0.3
"""The share of whole words in the similarity of texts. The rest is trigrams, for slips."""

THIN = 4
"""Rare words that an empty record is short of. A given name alone must not pass for a person."""
SAME_PLACE = 10.0
"""In metres: about what two readings of one spot differ by."""
GENERATION = 15 * 365
"""Dates that are this many days apart are two dates, though their days and months agree."""

MEASURES = ("similarity", "containment", "siblings", "rare words")
"""Of the whole pair. *Siblings* read alike but for a number or a letter, as Flat A and B do."""

_READ = {"text": ("words", "trigrams"), "code": ("trigrams",), "date": ("date_parts",)}
"""The views from which the level of a value is read."""


class Grades(NamedTuple):
    levels: NDArray[np.int8]
    """(pairs, channels)"""
    measures: NDArray[np.float32]
    """(pairs, `MEASURES`)"""

    def take(self, rows: NDArray) -> "Grades":
        return Grades(self.levels[rows], self.measures[rows])


@dataclass(frozen=True, eq=False)
class Scale:
    """What is graded. `distances` holds the bound of each level, for each field with points."""

    channels: tuple[Channel, ...]
    distances: NDArray[np.float64]


def distances_in(encoded: Encoded, strangers: Pairs) -> NDArray[np.float64]:
    """Return `Scale.distances`, from some random pairs."""
    found = np.zeros((len(encoded.points), len(NEARER)))
    for field, points in enumerate(encoded.points):
        if points is not None and ((apart := _apart(points, strangers)) > 0).any():
            found[field] = np.quantile(apart[apart > 0], NEARER)
    return found


class Levels:
    """Grades any pairs of records."""

    def __init__(
        self, fields: Sequence[Field], values: Sequence[Values], encoded: Encoded, scale: Scale
    ) -> None:
        self._codes, self._points, self._scale = encoded.codes.T.copy(), encoded.points, scale
        self._kinds = [field.kind for field in fields]
        read = {(k, view) for k, kind in enumerate(self._kinds) for view in _READ.get(kind, ())}
        read |= {channel for channel in scale.channels if channel.role in DIGITS}
        blocks = [block for block in encoded.blocks if (block.field, block.view) in read]
        self.comparer = Comparer(encoded, blocks)
        self._blocks = {(block.field, block.view): k for k, block in enumerate(blocks)}
        firsts = (encoded.blocks[k] for k in encoded.first_blocks[: len(fields)])
        said = np.sum([block.totals[block.codes] for block in firsts], axis=0)
        self._lacking = 1 - np.minimum(said / np.clip(np.median(said) / 2, 1e-6, 1), 1)
        """How far a record is from saying one rare word, or half of what records usually say."""
        self._names, self._marks = {}, {}
        for field, (text, _) in enumerate(values):
            if self._kinds[field] == "name":
                self._names[field] = name_words(text.filter(text != "").unique().sort())
            elif self._kinds[field] == "text":
                self._marks[field] = marks_in(text.filter(text != "").unique().sort())

    def of(self, pairs: Pairs) -> Grades:
        compared = self.comparer.compare(pairs)
        levels = np.empty((len(pairs), len(self._scale.channels)), np.int8)
        siblings, rare = np.zeros((2, len(pairs)), np.float32)
        for k, (field, role) in enumerate(self._scale.channels):
            if role in DIGITS:
                levels[:, k] = self._of_digits(field, role, pairs, compared)
            else:
                levels[:, k] = self._of_values(field, pairs, compared)
        for field, marks in self._marks.items():
            alike = np.clip((levels[:, field] - HALF) / np.float32(CONTAINED - HALF), 0, 1)
            conflict = in_conflict(*marks[self._codes[field][pairs.T]]) & (alike > 0)
            for k, channel in enumerate(self._scale.channels):
                if channel.role in DIGITS and channel.field in (field, len(self._kinds)):
                    levels[conflict, k] = np.minimum(levels[conflict, k], HALF)  # 13 A is not 13 B.
            if (field, "numerals") in self._scale.channels:
                digits = levels[:, self._scale.channels.index(Channel(field, "numerals"))]
                conflict |= (digits > BLANK) & (digits < CONTAINED)
            siblings = np.maximum(siblings, conflict * alike)
            # The first word's worth is in the level already.
            rare += np.maximum(compared.shared[:, self._blocks[field, "words"]] - 1, 0)
        rare -= THIN * np.maximum(*self._lacking[pairs.T])
        containment = np.maximum(*compared.containment.T)
        return Grades(levels, np.column_stack([compared.similarity, containment, siblings, rare]))

    def _of_values(self, field: int, pairs: Pairs, compared: Comparison) -> NDArray:
        def overlap(view: str) -> NDArray:
            return self._overlap(field, view, pairs, compared)[0]

        codes, kind = self._codes[field][pairs], self._kinds[field]
        if (points := self._points[field]) is not None:
            apart = _apart(points, pairs)
            level = (apart <= self._scale.distances[field, :, None]).sum(axis=0)
            if kind == "place":
                level = np.where(apart < SAME_PLACE, EQUAL, level)
            elif kind == "date":  # A slip in one part moves a date far.
                slip = (overlap("date_parts") > STEPS[HALF - 1]) & (apart < GENERATION)
                level = np.maximum(level, HALF * slip)
        elif kind == "name":
            level = _level(self._names[field].closeness(codes))
        elif kind == "text":
            level = _level(WORDS * overlap("words") + (1 - WORDS) * overlap("trigrams"))
        else:
            level = _level(overlap("trigrams"))
        one, other = codes.T
        return np.where(np.minimum(one, other) < 0, BLANK, np.where(one == other, EQUAL, level))

    def _of_digits(self, field: int, view: str, pairs: Pairs, compared: Comparison) -> NDArray:
        """Digits conflict, and stay below `CONTAINED`, if each side lacks some of the other's."""
        overlap, contained = self._overlap(field, view, pairs, compared)
        level = np.where(contained, CONTAINED, np.minimum(_level(overlap), HALF + 1))
        return np.where(np.isnan(overlap), BLANK, np.where(overlap > 0.999, EQUAL, level))

    def _overlap(
        self, field: int, view: str, pairs: Pairs, compared: Comparison
    ) -> tuple[NDArray, NDArray]:
        """Return the share of a block that is common, NaN if blank, and if one side has no more."""
        block = self._blocks[field, view]
        shared, totals = compared.shared[:, block], self.comparer.totals[:, block][pairs.T]
        less, more = np.minimum(*totals), np.maximum(*totals)
        with np.errstate(invalid="ignore"):
            return shared / (less**SHORTER * more ** (1 - SHORTER)), shared >= 0.999 * less


def _level(similarity: NDArray) -> NDArray:
    return (similarity > STEPS[:, None].astype(np.float32)).sum(axis=0, dtype=np.int8)


def _apart(points: NDArray[np.float64], pairs: Pairs) -> NDArray[np.float64]:
    return np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
