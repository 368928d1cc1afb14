"""How each channel varies: within an entity (m), among lookalikes (r), and among strangers (u).

Fellegi and Sunter weigh a level by m/u. That tells a match from a stranger, but not from a sister
or the next model of a camera, which agree in far too much for strangers. Those *lookalikes* are a
third class here, and most of the deciding is between them and the matches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from relprior.records.scoring.channels import DEFINING, DIGITS, Channel, playing
from relprior.records.scoring.constants import Constants
from relprior.records.scoring.levels import BLANK, EQUAL, HALF, LEVELS

RATIOS = STRANGER, LOOKALIKE, USUAL, TYPICAL, CLEAN = range(5)
"""m/u; m/r; the usual m/r of the channel's role; m against the mean of m and u, which shows what a
difference means whatever r was counted; and, where a defining field differs, how noisy the others
are. Among duplicates that are otherwise exact, another given name is a twin and not a slip."""

BELIEF = 6.0
"""What is usual for a role counts as this many pairs, which even a small table can outweigh."""
MOST_SLACK = 2.0
"""Without labels, a defining field differs within an entity at most this many times as often as is
usual, and less in clean tables. Otherwise a few households taken for one person would teach that
names do not matter."""
UNSEEN = 0.3
"""Added to the strangers at each level: one that no random pair has is rare, not impossible."""
TELLING = 1.5
"""Below this m/u of an equal value, as in a column of sources, a rare value counts for no more."""
FULL_OF_REPEATS = 0.3
"""The share of merges that repeat a table where both have two records for each entity."""
FEWEST = 0.01
"""Neither matches nor lookalikes are taken to be rarer than this share of the other."""


ODDS = ("stranger", "lookalike", "left repeats", "right repeats", "matched")
"""Of a match against a stranger, times the nodes; of a match against a lookalike; that a merge adds
a further record of a table, relative to one that is full of repeats; that a record has a match."""
RAREST = 0.05
"""Added to the shares of records with and without a match, or more in a tiny table."""


class Counts(NamedTuple):
    """What some entities show. Pairs count by how sure they are."""

    matches: NDArray[np.float64]
    """(channels, levels), as are `confirmed` and `lookalikes`."""
    confirmed: NDArray[np.float64]
    """Of pairs that are labelled as matches."""
    lookalikes: NDArray[np.float64]
    strangers: NDArray[np.int8]
    """The levels of some random pairs."""
    apart: NDArray[np.float64]
    """How sure each of those is to be two things."""
    merges: float
    near_misses: float
    """How many pairs of entities are lookalikes."""
    nodes: int
    entities: int
    repeats: NDArray[np.float64]
    """For the left and the right table, the merges that gave an entity a further record of it."""
    matched: float
    """The share of the records, of the table where it is highest, that have a match."""


@dataclass(frozen=True, eq=False)
class Variation:
    ratios: NDArray[np.float64]
    """(`RATIOS`, channels, levels). None falls as the level rises."""
    equal: NDArray[np.float64]
    """For each channel, m of an equal value, or 0 where that says no more than u."""
    independence: NDArray[np.float64]
    """Fields that agree together among strangers, as a town and its postcode do, share a weight."""
    odds: NDArray[np.float64]
    """The logarithms of `ODDS`."""


def estimate(channels: Sequence[Channel], counts: Counts, constants: Constants) -> Variation:
    """Return the variation that the counts show, starting from what is usual for each role."""
    u = _shares(histogram(counts.strangers, counts.apart) + UNSEEN)
    usual_m = np.array([constants.matches[role] for _, role in channels])
    usual_r = (u + np.array([constants.lookalikes[role] for _, role in channels])) / 2
    seen = counts.matches + BELIEF * usual_m
    noise = _noise(_shares(seen), usual_m, ~playing(channels, DIGITS))
    differing = playing(channels, DEFINING)[:, None] & (np.arange(LEVELS) < HALF)
    most = np.where(
        differing, MOST_SLACK * noise[:, None] * usual_m * seen.sum(axis=1, keepdims=True), np.inf
    )
    m = _shares(np.minimum(seen, most) + counts.confirmed)
    r = _shares(counts.lookalikes + BELIEF * usual_r)
    pairs = (m, u), (m, r), (usual_m, usual_r), (m, (m + u) / 2)
    clean = np.where(differing, noise[:, None], 1)
    ratios = np.array([*(list(map(_rising, *pair)) for pair in pairs), clean])

    telling = ratios[STRANGER, :, EQUAL]
    equal = np.where(telling > TELLING, np.minimum(telling * u[:, EQUAL], 1), 0)
    independence = _independence(np.log(ratios[STRANGER]), counts, ~playing(channels, DIGITS))
    merges, misses = counts.merges, counts.near_misses
    rarest = max(RAREST, BELIEF / 2 / counts.nodes)
    odds = [
        np.clip(3 * merges / counts.entities, 0.1, 1) * counts.nodes / counts.entities,
        (merges + BELIEF / 2 + FEWEST * misses) / (misses + BELIEF / 2 + FEWEST * merges),
        *np.minimum((counts.repeats + 1) / (merges + 4) / FULL_OF_REPEATS, 1),
        (counts.matched + rarest) / (1 - counts.matched + rarest),
    ]
    return Variation(ratios, equal, independence, np.log(odds))


def histogram(levels: NDArray[np.int8], weights: NDArray) -> NDArray[np.float64]:
    """Return the weight of each level in each channel. Blanks count for nothing."""
    counts = [np.bincount(each - BLANK, weights, LEVELS + 1)[1:] for each in levels.T]
    return np.array(counts, np.float64)


def _noise(seen: NDArray, usual: NDArray, values: NDArray[np.bool_]) -> NDArray:
    """Return for each channel how often the other values differ, against the usual, up to 1."""
    found, expected = ((1 - each[:, EQUAL]) * values for each in (seen, usual))
    return np.minimum((found.sum() - found + 1e-3) / (expected.sum() - expected + 1e-3), 1)


def _shares(counts: NDArray) -> NDArray:
    return counts / counts.sum(axis=1, keepdims=True)


def _rising(above: NDArray, below: NDArray) -> NDArray:
    """Return the ratio, made to rise: to agree cannot count against a match."""
    return isotonic_regression(above / below, weights=below).x


def _independence(evidence: NDArray, counts: Counts, values: NDArray[np.bool_]) -> NDArray:
    """Return 1 over the sum of each value's positive correlations with all, and 0 for digits."""
    levels, weights = counts.strangers, counts.apart / (counts.apart.sum() + 1e-9)
    X = np.where(levels > BLANK, evidence[np.arange(len(values)), levels], 0)
    X -= weights @ X
    covariance = (X.T * weights) @ X
    spread = np.sqrt(np.diag(covariance)) + 1e-9
    correlation = np.maximum(covariance / np.outer(spread, spread), np.eye(len(values)))
    return values / np.maximum(correlation @ values, 1)
