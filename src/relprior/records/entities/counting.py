"""What the entities of one stage show about how fields vary, for the next to learn from."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from relprior.records.entities.merging import Forest
from relprior.records.entities.partition import Partition, scrambled
from relprior.records.labels import Labels
from relprior.records.scoring.grader import Grader
from relprior.records.scoring.levels import LEVELS
from relprior.records.scoring.variation import Counts, histogram
from relprior.records.tables import Pairs, among


def before_any(grader: Grader) -> Counts:
    """Return counts that show nothing yet: a middling rate of matches, and few repeats."""
    nothing, some = np.zeros((len(grader.scale.channels), LEVELS)), len(grader) / 4
    # In a small table, a good share of the random pairs may be matches.
    apart = np.where(among(grader.strangers, grader.links), 0.1, 1.0)
    apart[grader.in_giants[grader.strangers].any(axis=1)] = 1e-3
    strangers, nodes = grader.stranger_levels, len(grader)
    repeats = np.full(2, some / 12)
    repeats += np.bincount(grader.side[grader.in_giants] ^ grader.flipped, minlength=2)
    shown = nothing, nothing, nothing, strangers, apart
    return Counts(*shown, some, some, nodes, nodes, repeats, matched=0.5)


def count(forest: Forest, labels: Labels, *, first: bool = False) -> Counts:
    """Count the levels within the entities and between them. `labels` are of nodes.

    Across two tables, the `first` count trusts only each entity's first pair. Whether further
    records belong to it, or are its twin or the flat next door, is what those pairs must show.
    """
    (merges, contest), judge = (forest.merges, forest.last), forest.last.judge
    grader, partition = judge.grader, contest.partition
    merged = _sharpened(expit(forest.logits + merges.vouched))
    missed = _sharpened(expit(contest.logits()))
    lookalike = (1 - missed) * expit(contest.strangers)

    def levels(pairs: Pairs, weights: NDArray) -> NDArray:
        return histogram(grader.levels(pairs), weights)

    def of_edges(weights: NDArray) -> NDArray:
        links, counts = partition.links_between(contest.edges[weights > 1e-4])
        shares = (weights[weights > 1e-4] / counts).repeat(counts)
        return histogram(grader.link_grades.levels[links], shares)

    entity = partition.cluster[merges.pairs[:, 0]]
    sure = np.bincount(entity, merged, len(grader)) / np.maximum(partition.sizes, 1)
    inner, copied = _inner_pairs(partition), grader.copied()
    matches = levels(inner, sure[partition.cluster[inner[:, 0]]] / 2) + of_edges(missed)
    # Copies show how clean a table is, but not how likely two different records are to match.
    matches += levels(np.column_stack([copied, copied]), np.ones(len(copied)))
    if not grader.single:
        fresh = merges.sizes[:, 1] == 1
        of_first_pairs = levels(merges.pairs[fresh], merged[fresh])
        matches = of_first_pairs if first else (matches + of_first_pairs) / 2
    matched = partition.sizes[partition.cluster] > 1
    return Counts(
        matches,
        levels(labels.pairs, labels.match),
        of_edges(lookalike) + levels(labels.pairs, ~labels.match),
        grader.stranger_levels,
        np.not_equal(*partition.cluster[grader.strangers].T) + 1e-3,
        merged.sum() + missed.sum(),
        lookalike.sum(),
        len(grader),
        int(np.count_nonzero(partition.sizes)),
        merged @ merges.repeated + missed @ contest.repeated(contest.edges),
        max(matched[grader.side == side].mean() for side in {0, grader.side.max()}),
    )


def _inner_pairs(partition: Partition) -> Pairs:
    """Pair each node with two others of its cluster, so that a large one counts by its records."""
    grader, nodes = partition.grader, np.tile(np.arange(len(partition.cluster)), 2)
    side = grader.side[nodes] if grader.single else 1 - grader.side[nodes]
    drawn = (scrambled(np.arange(len(nodes))) >> np.uint64(33)).astype(np.intp)
    kept = partition.counts[partition.cluster[nodes], side] > grader.single
    nodes, side, drawn = nodes[kept], side[kept], drawn[kept]
    others = partition.member(partition.cluster[nodes], side, drawn)
    following = partition.member(partition.cluster[nodes], side, drawn + 1)
    return np.column_stack([nodes, np.where(others == nodes, following, others)])


def _sharpened(p: NDArray) -> NDArray:
    """Square the odds, and drop slight ones, since many would outweigh a few sure matches."""
    return np.where(p > 0.1, p**2 / (p**2 + (1 - p) ** 2), 0)
