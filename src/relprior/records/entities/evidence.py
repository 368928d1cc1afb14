"""The evidence that two clusters are one entity: the inputs of the readout.

A channel's evidence is the logarithm of the *mean* likelihood ratio over the pairs of members that
have it. So one member's old address can vouch for a newcomer, and one member's date of birth can
speak against one, though the nearest member lacks it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit

from relprior.records.entities.partition import Partition
from relprior.records.scoring.giants import LARGEST
from relprior.records.scoring.grader import Grader
from relprior.records.scoring.levels import BLANK, EQUAL, MEASURES, Grades
from relprior.records.scoring.variation import LOOKALIKE, RATIOS, STRANGER, Variation
from relprior.records.tables import Pairs
from relprior.training.engine.compilation import cached

SAMPLED = 8
"""Pairs of members drawn between two clusters, times the root of the smaller's size, up to 128."""
CLEAR = 4.0
"""A lead of this many nats counts for three quarters of the most. Squashed, no input runs away."""

_FAR = 1.5 * CLEAR
_LEVEL, _LOG, _WEIGHT = range(len(RATIOS), len(RATIOS) + 3)


class Evidence(NamedTuple):
    inputs: NDArray[np.float32]
    """(edges, the channels' `TERMS` and `OWN`)"""
    strangers: NDArray[np.float32]
    """The log-odds against their being strangers, or −∞ if they have nothing in common."""


def between(partition: Partition, variation: Variation, edges: Pairs) -> Evidence:
    """Weigh any pairs of clusters: their links in full, and their other pairs by a sample."""
    grader = partition.grader
    links, linked = partition.links_between(edges)
    others = partition.pairs_between(edges).sum(axis=1) - linked
    sizes = partition.sizes[edges]
    enough = np.minimum(SAMPLED * np.sqrt(np.minimum(*sizes.T)), SAMPLED**2 * 2).astype(np.intp)
    drawn = np.where(others > 0, np.minimum(others + linked, enough), 0)
    sums = _Sums(grader, variation, len(edges))
    sums.add(grader.links[links], grader.link_grades.take(links), linked, np.ones(len(edges)))
    if drawn.any():
        pairs = partition.drawn_between(edges, drawn)
        sums.add(pairs, grader.grade(pairs), drawn, others / np.maximum(drawn, 1))
    return sums.evidence(sizes)


def alone(grader: Grader, variation: Variation, pairs: Pairs, grades: Grades) -> Evidence:
    """Weigh pairs of nodes as if neither had other members."""
    sums, ones = _Sums(grader, variation, len(pairs)), np.ones(len(pairs), np.intp)
    sums.add(pairs, grades, ones, np.ones(len(pairs)))
    return sums.evidence(np.ones_like(pairs))


def standing(
    leads: NDArray, repeated: NDArray, lone: NDArray, rates: NDArray
) -> NDArray[np.float32]:
    """Return the `STANDING` inputs of some edges.

    `leads` says by how much an edge beats each cluster's best other one, and `repeated` whether
    both clusters have a record of each table. An edge is `lone` if it gives a record its first
    match. The `rates` are the last three of `ODDS`.
    """
    one, other = np.tanh(leads.T / CLEAR)
    squashed = np.array([np.minimum(one, other), np.maximum(one, other)])
    repeat, rate = np.logical_or(*repeated.T), np.minimum(*(repeated * rates[:2]).T)
    columns = *np.maximum(squashed, 0), *np.minimum(squashed, 0), repeat, rate, lone * rates[2]
    return np.array([*columns, np.ones(len(leads))], np.float32).T


class _Sums:
    """Weighted sums over the pairs of members of some edges."""

    def __init__(self, grader: Grader, variation: Variation, edges: int) -> None:
        self._grader, self._variation = grader, variation
        channels = len(variation.equal)
        self._channels = np.zeros((_WEIGHT + 1, channels, edges), np.float32)
        """Each ratio, the level, log m/r, and the weight of the pairs that have the channel."""
        self._whole = np.zeros((len(MEASURES) + 1, edges), np.float32)
        """Each measure, and the weight."""

    def add(self, pairs: Pairs, grades: Grades, counts: NDArray, weights: NDArray) -> None:
        ratios, edge = self._variation.ratios, np.arange(len(counts)).repeat(counts)
        tables = ratios, np.log(ratios[LOOKALIKE]), self._variation.equal, self._grader.chance
        _add(edge, weights, pairs[:, 0].copy(), *grades, *tables, self._channels, self._whole)

    def evidence(self, sizes: NDArray[np.intp]) -> Evidence:
        sums, weight = self._channels[:-1], self._channels[-1]
        blank = weight == 0
        sums[:_LEVEL] += blank
        sums /= weight + blank
        stranger, lookalike, usual, typical, clean = np.log(sums[:_LEVEL], out=sums[:_LEVEL])
        similarity, containment, siblings, rare = self._whole[:-1] / (self._whole[-1] + 1e-9)

        variation, nodes = self._variation, np.log(len(self._grader))
        larger, smaller = np.log([np.maximum(*sizes.T), np.minimum(*sizes.T)])
        # A rare word is worth log(nodes), and counts half since words come in phrases.
        rest = nodes * (rare / 2 - 1) + variation.odds[0]
        stranger *= variation.independence[:, None].astype(np.float32)
        odds = stranger.sum(axis=0) + rest
        # tanh(odds / far), shared out among the terms of the odds.
        slope = np.tanh((np.abs(odds) + 1e-6) / _FAR) / (np.abs(odds) + 1e-6)
        largest = np.log(LARGEST) if self._grader.in_giants.any() else np.inf
        own = (
            similarity,
            containment,
            -siblings,
            (sums[_LOG] - lookalike)[: len(self._grader.fields)].sum(axis=0),
            slope * rest,
            np.maximum(log_expit(odds), -_FAR),
            variation.odds[1] * expit(odds + larger),
            # Across two tables the rate of repeats takes the sizes' place. With both, a product
            # that gains one sibling would go on to gain its whole family.
            np.minimum(larger, largest) * self._grader.within,
            smaller * self._grader.within,
        )
        signed = [part(each, 0) for each in (lookalike, usual) for part in (np.maximum, np.minimum)]
        untypical = np.minimum(typical, 0), clean
        terms = *signed, *untypical, stranger * slope.astype(np.float32), sums[_LEVEL]
        inputs = np.concatenate([*terms, own], dtype=np.float32)
        return Evidence(inputs.T, np.where(similarity > 0, odds + larger, -np.inf))


@cached
def _add(
    edges: NDArray,
    weights: NDArray,
    nodes: NDArray,
    levels: NDArray,
    measures: NDArray,
    ratios: NDArray,
    logs: NDArray,
    equal: NDArray,
    chance: NDArray,
    by_channel: NDArray,
    whole: NDArray,
) -> None:
    for channel in range(levels.shape[1]):
        is_value = channel < chance.shape[1]
        for pair in range(len(edges)):
            edge, level = edges[pair], levels[pair, channel]
            if level == BLANK:
                continue
            weight = weights[edge]
            for k in range(_LEVEL):
                ratio = ratios[k, channel, level]
                if k == STRANGER and is_value and level == EQUAL and equal[channel] > 0:
                    ratio = equal[channel] / chance[nodes[pair], channel]
                by_channel[k, channel, edge] += weight * ratio
            by_channel[_LEVEL, channel, edge] += weight * (2 * level / EQUAL - 1)
            by_channel[_LOG, channel, edge] += weight * logs[channel, level]
            by_channel[_WEIGHT, channel, edge] += weight
    for pair in range(len(edges)):
        edge = edges[pair]
        for k in range(measures.shape[1]):
            whole[k, edge] += weights[edge] * measures[pair, k]
        whole[-1, edge] += weights[edge]
