"""What one value has and another lacks, whatever their case, accents and order of words."""

import unicodedata
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from relprior.records.features.text import LONGEST, plain

_FEW_WORDS = 12
"""Among more unshared words than this, two that look alike are chance and not a typing mistake."""


class Piece(NamedTuple):
    text: str
    differs: bool


def marked(value: str, other: str, length: int) -> list[Piece]:
    """Split the first `length` characters of `value` into what `other` has too, and the rest."""
    value, other = (unicodedata.normalize("NFC", text[:LONGEST]) for text in (value, other))
    theirs, ours = _spellings(other), _spellings(value)
    unshared = {key: word for word in _runs(other) if (key := _key(word)) and key not in ours}
    similar = unshared if len(unshared) <= _FEW_WORDS else {}

    flags: list[bool] = []
    for chunk in _chunks(value):
        if len(flags) >= length:
            break
        shared = _key(chunk) in theirs
        for word in _runs(chunk):
            if shared or _key(word) in theirs or not _key(word):
                flags += [False] * len(word)
            else:
                flags += _differing(word, similar)
    runs = groupby(zip(value[:length], flags, strict=False), key=lambda each: each[1])
    pieces = [Piece("".join(letter for letter, _ in run), differs) for differs, run in runs]
    return [*pieces, Piece("…", False)] if len(value) > length else pieces


def _differing(word: str, similar: dict[str, str]) -> list[bool]:
    """Flag the letters that the closest of the `similar` words lacks, or else all of them."""
    flags = [True] * len(word)
    for key in get_close_matches(_key(word), similar, n=1, cutoff=0.7):
        ours, theirs = list(map(_key, word)), list(map(_key, similar[key]))
        for start, _, size in SequenceMatcher(None, ours, theirs).get_matching_blocks():
            flags[start : start + size] = [False] * size
    return flags


def _spellings(text: str) -> set[str]:
    """Return the words, both split at punctuation and not, so that `LX-350` meets `lx350`."""
    return set(map(_key, _chunks(text) + _runs(text)))


@lru_cache(maxsize=4096)
def _key(word: str) -> str:
    return plain(word).replace("-", "")


def _chunks(text: str) -> list[str]:
    return ["".join(run) for _, run in groupby(text, str.isspace)]


def _runs(text: str) -> list[str]:
    """Split text into words and what lies between. A word includes its vowel signs."""
    runs = groupby(text, lambda character: unicodedata.category(character)[0] in "LMN")
    return ["".join(run) for _, run in runs]
