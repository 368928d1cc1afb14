"""Features as 32-bit hashes, which are the same in every process and on every machine."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.chunks import in_chunks
from relprior.records.features.views import VIEWS
from relprior.training.engine.compilation import cached

_CHARACTERS_AT_ONCE = 200_000
_SPACE, _ZERO = ord(" "), ord("0")
_OFFSET, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # Those of FNV-1a.
_GOLDEN, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Spans(NamedTuple):
    """Features, each of which is `symbols[start:end]` and belongs to one of some values."""

    symbols: NDArray[np.uint32]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    owners: NDArray[np.intp]

    def keys(self) -> NDArray[np.int64]:
        """Return owner · 2³² + hash for each feature, ascending and without repeats."""
        hashes = np.empty(len(self.starts), np.uint32)
        _hash(self.symbols, self.starts, self.ends, hashes)
        return distinct(self.owners.astype(np.int64) << 32 | hashes)


def distinct(numbers: NDArray) -> NDArray:
    """Return what `np.unique` does, many times faster than its hash table."""
    numbers = np.sort(numbers)
    return np.delete(numbers, np.flatnonzero(numbers[1:] == numbers[:-1]))


def numbered(hashes: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """Return the distinct hashes, ascending, and each hash's place among them."""
    both = hashes.astype(np.uint64) << _HALF
    both |= np.arange(len(hashes), dtype=np.uint32)
    both.sort()  # Several times faster than `argsort`.
    ascending, places = (both >> _HALF).astype(np.uint32), np.empty(len(hashes), np.int32)
    is_new = np.append(True, ascending[1:] != ascending[:-1])[: len(hashes)]
    places[both.astype(np.uint32)] = is_new.cumsum(dtype=np.int32) - 1
    return ascending[is_new], places


def feature_keys(values: pl.Series, view: str) -> NDArray[np.int64]:
    """Return `Spans.keys` of a view of some values."""
    spans = _WITHOUT_STRINGS.get(view, partial(_spelled_out, view))

    def keys(rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return spans(values.slice(rows[0], len(rows))).keys() + (rows[0] << 32)

    size = _CHARACTERS_AT_ONCE * len(values) // int(values.str.len_bytes().sum() + len(values))
    return in_chunks(keys, np.arange(len(values), dtype=np.int64), size + 1)


def _spelled_out(view: str, values: pl.Series) -> Spans:
    features, counts = list[str](), []
    for each in map(VIEWS[view], values.to_list()):
        features += each
        counts.append(len(features))
    lengths = np.fromiter(map(len, features), np.intp, len(features))
    owners = np.arange(len(values)).repeat(np.diff(counts, prepend=0))
    return Spans(_symbols("".join(features)), lengths.cumsum() - lengths, lengths.cumsum(), owners)


def _trigrams(values: pl.Series) -> Spans:
    symbols, owners = _padded(values.str.replace_all("-", "").str.replace_all(" ", "  "))
    middles = np.flatnonzero(symbols != _SPACE)
    return Spans(symbols, middles - 1, middles + 2, owners[middles])


def _words(values: pl.Series) -> Spans:
    symbols, owners = _padded(values.str.replace_all("-", " "))
    starts, ends = _runs(symbols != _SPACE)
    return Spans(symbols, starts, ends, owners[starts])


def _codes(values: pl.Series) -> Spans:
    symbols, *words = _words(values.str.replace_all("-", ""))
    with_digit = np.logical_or.reduceat(_is_digit(symbols), words[0])
    return Spans(symbols, *(each[with_digit] for each in words))


def _numerals(values: pl.Series) -> Spans:
    symbols, owners = _padded(values.str.replace_all(r"([0-9])(-0+\b)+", "$1"))
    starts, ends = _runs(_is_digit(symbols))
    not_zero = np.flatnonzero(symbols != _ZERO)
    return Spans(symbols, not_zero[np.searchsorted(not_zero, starts)], ends, owners[starts])


_WITHOUT_STRINGS: dict[str, Callable[[pl.Series], Spans]] = {
    "trigrams": _trigrams,
    "words": _words,
    "codes": _codes,
    "numerals": _numerals,
}
"""These find the very features that `VIEWS` defines, without making a string of each."""


def _padded(values: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """Return the characters of all values, each between spaces, and whose each character is."""
    padded = " " + values + " "
    owners = np.arange(len(values)).repeat(padded.str.len_chars().to_numpy())
    return _symbols(padded.str.join().item()), owners


def _runs(marked: NDArray[np.bool]) -> NDArray[np.intp]:
    """Return the starts and the ends of the runs of true. The first and the last must be false."""
    return (np.flatnonzero(np.diff(marked)) + 1).reshape(-1, 2).T.copy()


def _is_digit(symbols: NDArray[np.uint32]) -> NDArray[np.bool]:
    return (symbols >= _ZERO) & (symbols < _ZERO + 10)


def _symbols(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint32)


@cached
def _hash(symbols: NDArray, starts: NDArray, ends: NDArray, hashes: NDArray) -> None:
    for span in range(len(starts)):
        state = _OFFSET
        for place in range(starts[span], ends[span]):
            state = (state ^ np.uint64(symbols[place])) * _PRIME
        hashes[span] = ((state ^ (state >> _HALF)) * _GOLDEN) >> _HALF
