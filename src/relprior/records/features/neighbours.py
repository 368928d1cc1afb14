"""The nearest neighbours of some records in an inverted index, at a bounded cost for each.

A query reads the postings of its rarest features until its budget is spent. The records that score
best there are compared with it in full.

Among thousands of records that are nearly alike, those with the same slip of the pen are each
other's nearest, and would form an island. So a query also draws a few records from the postings of
its commoner features, and keeps as bridges those that are much like it. A random graph with two
edges from each node is almost surely connected.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.prefetching import prefetch_row
from relprior.records.features.vectors import Rows, Vectors
from relprior.training.engine.compilation import cached, inlined

NEIGHBOURS = 8
SHORTLIST = 16
BUDGET = 6000
"""The most postings that a query reads, so that time does not grow with the records' square."""
RAREST = 12
"""A query may stop short of its budget after this many features. Few matches lack them all."""
DRAWS = 8
BRIDGES = 2
ALIKE = 0.5
"""The share of their features, however common, that the ends of a bridge have in common."""

_GOLDEN, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Index(NamedTuple):
    """Some rows of the search vectors, turned into a row of postings for each feature."""

    members: NDArray[np.int32]
    """The contents, ascending. A posting's column is a place among them."""
    postings: Rows


class _Best(NamedTuple):
    """The members that score highest so far, in descending order. A free place scores 0."""

    members: NDArray[np.int32]
    scores: NDArray[np.float32]


class _Room(NamedTuple):
    """Room to work in."""

    query: NDArray[np.float32]  # (features,): the query's vector, dense
    rough: NDArray[np.float32]  # (members,): the part of the cosine that the postings have shown
    met: NDArray[np.uint32]  # the members that the postings have shown
    shortlist: _Best
    drawn: NDArray[np.int32]


def index_of(vectors: Vectors, members: NDArray[np.int32]) -> Index:
    """Return the index of some contents, which ascend."""
    starts = np.zeros(vectors.features + 2, np.int64)
    size = np.diff(vectors.rows.starts)[members].sum()
    postings = Rows(starts, np.empty(size, np.int32), np.empty(size, np.float32))
    _transpose(vectors.rows, members, postings)
    return Index(members, postings._replace(starts=starts[:-1]))


def neighbours(
    vectors: Vectors, index: Index, enough: int, within: bool, queries: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return a row for each query: the contents of its neighbours and bridges, and their cosines.

    The nearest comes first, and a place that is left free has cosine 0.
    Past its rarest features, a query reads until it has seen `enough` postings. With `within`,
    none finds itself. A query's result does not depend on the other queries.
    """
    shape = len(queries), NEIGHBOURS + BRIDGES
    members, scores = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    room = _Room(
        np.zeros(vectors.features, np.float32),
        np.zeros(len(index.members), np.float32),
        np.empty(len(index.members) + 1, np.uint32),
        _Best(np.zeros(SHORTLIST, np.int32), np.zeros(SHORTLIST, np.float32)),
        np.empty(DRAWS, np.int32),
    )
    places = np.searchsorted(index.members, queries)
    _look_up(vectors.rows, index, enough, within, queries, places, room, members, scores)
    return members, scores


@cached
def _transpose(rows: Rows, members: NDArray, postings: Rows) -> None:
    """Count each feature two places on, so that filling leaves its start in its own place."""
    starts = postings.starts
    for content in members:
        for entry in range(rows.starts[content], rows.starts[content + 1]):
            starts[rows.columns[entry] + 2] += 1
    for feature in range(2, len(starts)):
        starts[feature] += starts[feature - 1]
    for member, content in enumerate(members):
        for entry in range(rows.starts[content], rows.starts[content + 1]):
            posting = starts[rows.columns[entry] + 1]
            starts[rows.columns[entry] + 1] += 1
            postings.columns[posting], postings.weights[posting] = member, rows.weights[entry]


@cached
def _look_up(
    rows: Rows,
    index: Index,
    enough: int,
    within: bool,
    queries: NDArray,
    places: NDArray,
    room: _Room,
    members: NDArray,
    scores: NDArray,
) -> None:
    for number, query in enumerate(queries):
        first, end = rows.starts[query], rows.starts[query + 1]
        found, itself = _Best(members[number], scores[number]), query if within else -1
        for entry in range(first, end):
            room.query[rows.columns[entry]] = rows.weights[entry]
        met = _read(rows, query, index, enough, places[number], room)
        others = room.shortlist.members[: _shortlist(room, met)]
        _fetch(rows, index, others)
        drawn = room.drawn[: _draw(rows, query, index.postings, room.drawn)]
        _fetch(rows, index, drawn)
        for other in others:
            if other != itself:
                _enter(found, NEIGHBOURS, other, _overlap(rows, other, room.query)[0])
        _bridge(rows, end - first, itself, drawn, room.query, found)
        for entry in range(first, end):
            room.query[rows.columns[entry]] = 0


@inlined
def _read(rows: Rows, query: int, index: Index, enough: int, place: int, room: _Room) -> np.uint64:
    """Add up the rough scores, and return how many members have one."""
    postings, first, met, spent = index.postings, rows.starts[query], np.uint64(0), 0
    if place < len(index.members) and index.members[place] == query:
        room.met[0], room.rough[place], met = place, 1, np.uint64(1)  # A copy is never missed.
    for entry in range(first, rows.starts[query + 1]):
        feature, weight = rows.columns[entry], rows.weights[entry]
        low, high = postings.starts[feature], postings.starts[feature + 1]
        left = (BUDGET if entry - first < RAREST else min(enough, BUDGET)) - spent
        if high - low > max(left, NEIGHBOURS):
            if left <= 0:
                continue
            low = _window(postings.columns, low, high, place, left)
            high = low + left
        spent += high - low
        for posting in range(np.uint64(low), np.uint64(high)):  # Unsigned, so that none wraps.
            member = np.uint32(postings.columns[posting])
            room.met[met] = member
            met += np.uint64(room.rough[member] == 0)
            room.rough[member] += weight * postings.weights[posting]
    return met


@inlined
def _window(members: NDArray, low: int, high: int, place: int, size: int) -> int:
    """Return where the `size` postings begin that are nearest to the query in sorted order."""
    high -= size
    while low < high:
        middle = (low + high) // 2
        if members[middle + size // 2] < place:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _shortlist(room: _Room, met: np.uint64) -> int:
    """List the members whose rough scores are best, and return how many. Clear those scores."""
    for place in range(SHORTLIST):
        room.shortlist.scores[place] = 0
    members = room.met[:met]
    for member in members:
        _enter(room.shortlist, SHORTLIST, member, room.rough[member])
        room.rough[member] = 0
    return min(len(members), SHORTLIST)


@inlined
def _fetch(rows: Rows, index: Index, members: NDArray) -> None:
    """Turn members into their contents, and start to load their vectors."""
    for place, member in enumerate(members):
        members[place] = index.members[member]
    for content in members:
        prefetch_row(rows, content)


@inlined
def _enter(best: _Best, size: int, member: np.integer, score: np.float32) -> None:
    """Put a member in its place among the best, if it has one. Of equals the earlier stays."""
    place = size - 1
    if score > best.scores[place]:
        while place > 0 and score > best.scores[place - 1]:
            best.members[place] = best.members[place - 1]
            best.scores[place] = best.scores[place - 1]
            place -= 1
        best.members[place], best.scores[place] = member, score


@inlined
def _overlap(rows: Rows, other: int, query: NDArray) -> tuple[np.float32, int]:
    """Return a record's cosine with the query, and how many features the two share."""
    cosine, shared = np.float32(0), 0
    for entry in range(np.uint64(rows.starts[other]), np.uint64(rows.starts[other + 1])):
        weight = query[np.uint32(rows.columns[entry])]
        cosine += weight * rows.weights[entry]
        shared += weight > 0
    return cosine, shared


@inlined
def _draw(rows: Rows, query: int, postings: Rows, drawn: NDArray) -> int:
    """Draw a member by a feature from each stratum of rarity, and return how many there were."""
    first, size = rows.starts[query], rows.starts[query + 1] - rows.starts[query]
    count, state = 0, np.uint64(query)
    for draw in range(DRAWS if size else 0):
        state = ((state ^ (state >> _HALF)) + _GOLDEN) * _GOLDEN
        chance, step = divmod(np.int64(state >> _HALF), size)
        feature = rows.columns[first + (draw * size + step) // DRAWS]
        low, high = postings.starts[feature], postings.starts[feature + 1]
        if high - low > NEIGHBOURS:
            drawn[count] = postings.columns[low + chance % (high - low)]
            count += 1
    return count


@inlined
def _bridge(
    rows: Rows, size: int, itself: int, drawn: NDArray, query: NDArray, found: _Best
) -> None:
    """Put after the neighbours the first drawn records that are new, and much like the query."""
    free = NEIGHBOURS
    for other in drawn:
        cosine, shared = _overlap(rows, other, query)
        fits = 2 * shared >= ALIKE * (size + rows.starts[other + 1] - rows.starts[other])
        for place in range(free):
            fits &= found.members[place] != other or found.scores[place] == 0
        if fits and other != itself and free < NEIGHBOURS + BRIDGES:
            found.members[free], found.scores[free] = other, cosine
            free += 1
