"""Candidates: each record's nearest neighbours, found without comparing all pairs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import Advance, part_of, spread, unwatched
from relprior.records.features.copies import Copies, copies_in
from relprior.records.features.encoding import Encoded
from relprior.records.features.neighbours import index_of, neighbours
from relprior.records.features.vectors import Vectors
from relprior.records.tables import Pairs

ENOUGH = 100_000_000
"""Postings, shared among all the records. So small tables are read deeply, which costs little."""
NEAREST_COPIES = 32
"""A record is paired with this many of its own copies, and of its nearest neighbour's."""
OTHER_COPIES = 2
"""And with this many copies of any other neighbour: the fewest that keep copies connected."""

_QUERIES_AT_ONCE = 4000
_FOUND = np.dtype([("keys", np.int64), ("similarity", np.float32)])


class Candidates(NamedTuple):
    """The pairs that are worth comparing, each once, sorted, with the lower record first."""

    pairs: Pairs
    similarity: NDArray[np.float32]
    """The cosine of the search vectors, from just over 0 to nearly 1."""


def search(
    encoded: Encoded,
    advance: Advance = unwatched,
    *,
    queries: NDArray[np.intp] | None = None,
    between: Sequence[tuple[int, int]] | None = None,
) -> Candidates:
    """Return the union of each record's nearest neighbours.

    `between` names the pairs of `Tables.groups` to search, where (k, k) is group k within itself.
    By default that is any two different ones, and the one whose duplicates are sought. With
    `queries`, only those records look for neighbours, and each finds what it would among all.
    """
    sides = [copies_in(group, encoded) for group in encoded.tables.groups()]
    if between is None:
        between = [*combinations(range(len(sides)), 2), *[(0, 0)] * encoded.tables.single]
        between = [pair for pair in between if len(sides[pair[0]].records)]
    asking = np.full(len(encoded.tables), queries is None)
    asking[[] if queries is None else queries] = True
    directions = sorted({pair for one, other in between for pair in [(one, other), (other, one)]})
    directions = [each for each in directions if asking[sides[each[0]].records].any()]
    keys, similarity = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for turn, (source, target) in enumerate(directions):
        step = part_of(advance, turn, len(directions))
        found = _found(encoded, sides[source], asking, sides[target], step)
        keys.append(found["keys"])
        similarity.append(found["similarity"])
    unique, first = np.unique(np.concatenate(keys), return_index=True)
    return Candidates(np.column_stack(np.divmod(unique, 2**32)), np.concatenate(similarity)[first])


def _found(
    encoded: Encoded, source: Copies, asking: NDArray[np.bool], target: Copies, advance: Advance
) -> NDArray[np.void]:
    """Return the `keys` and `similarity` of the pairs that the records of one side ask for."""
    vectors, within = encoded.vectors, source is target
    enough = ENOUGH // len(encoded.tables)
    look_up = partial(neighbours, vectors, index_of(vectors, target.contents), enough, within)
    paired = partial(_paired, look_up, encoded.content, vectors, source, target)
    return spread(paired, np.flatnonzero(asking[source.records]), _QUERIES_AT_ONCE, advance)


def _paired(
    look_up: Callable[[NDArray], tuple[NDArray, NDArray]],
    content: NDArray[np.int32],
    vectors: Vectors,
    source: Copies,
    target: Copies,
    places: NDArray[np.intp],
) -> NDArray[np.void]:
    records = source.records[places]
    own = content[records]
    queries, query = np.unique(own, return_inverse=True)
    contents, scores = look_up(queries)
    contents, scores = contents[query], scores[query]
    most = np.full(scores.shape, OTHER_COPIES)
    most[:, 0] = NEAREST_COPIES
    if source is target:  # Its own content is a neighbour too, which pairs it with its copies.
        contents = np.column_stack([contents, own])
        scores = np.column_stack([scores, vectors.squares[own]])
        most = np.column_stack([most, most[:, 0]])
    row, turns, kept = np.nonzero(scores)[0], places - source.starts[own], scores > 0
    pairs, counts = target.pairs(records[row], turns[row], contents[kept], most[kept])
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    columns = [low << 32 | high, scores[kept].repeat(counts)]
    return np.rec.fromarrays(columns, _FOUND)[low != high]
