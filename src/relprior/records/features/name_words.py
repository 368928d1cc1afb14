"""People's names, compared word by word.

John Smith and Mary Smith have half their letters in common, as John Smith and Jhon Smyth do. So two
names are as close as the word of the shorter that finds the worst partner in the longer.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.names import formal_names
from relprior.training.engine.compilation import cached, inlined

# These only put the kinds of likeness in order. What each is worth is learned from the tables.
NICKNAME, INITIAL, SHORTENED, TWO_NICKNAMES = 0.8, 0.65, 0.6, 0.5
EDIT = 1.5
"""What an edit costs, over the word's length. Unrelated words come out near 0."""

_WORDS, _LETTERS, _FORMS = 5, 20, 12


class NameWords(NamedTuple):
    """Some names as the numbers of their words. Rows end in −1 where they are not full."""

    words: NDArray[np.int32]
    """(names + 1, 5). The last name is the blank one."""
    forms: NDArray[np.int32]
    """(words, 12): each word, and the names that it is short for."""
    letters: NDArray[np.uint32]
    lengths: NDArray[np.int32]

    def closeness(self, pairs: NDArray[np.int32]) -> NDArray[np.float32]:
        """Return for pairs of names a number from 0, if a word has no partner, to 1."""
        found, edits = np.empty(len(pairs), np.float32), np.indices((_LETTERS + 1,) * 2).max(axis=0)
        _closeness(self, pairs, edits, found)
        return found


def name_words(names: pl.Series) -> NameWords:
    split = names.str.extract_all("[^ -]+").list.head(_WORDS)
    known = split.explode().drop_nulls().unique().sort()
    numbers = {word: number for number, word in enumerate(known)}
    words = np.full((len(names) + 1, _WORDS), -1, np.int32)
    for place in range(_WORDS):
        word = split.list.get(place, null_on_oob=True)
        words[:-1, place] = word.replace_strict(known, range(len(known)), default=-1).to_numpy()
    forms = np.full((len(known), _FORMS), -1, np.int32)
    forms[:, 0] = range(len(known))
    for word in sorted(numbers.keys() & formal_names().keys()):
        for place, name in enumerate(formal_names()[word][: _FORMS - 1], 1):
            forms[numbers[word], place] = numbers.setdefault(name, len(numbers))
    letters = np.array(known.to_list(), f"U{_LETTERS}").view(np.uint32).reshape(-1, _LETTERS)
    return NameWords(words, forms, letters, np.count_nonzero(letters, axis=1).astype(np.int32))


@cached
def _closeness(names: NameWords, pairs: NDArray, edits: NDArray, found: NDArray) -> None:
    for pair in range(len(pairs)):
        found[pair] = 0
        for turn in range(2):  # The name with fewer words has the better worst word.
            one, other, worst = pairs[pair, turn], pairs[pair, 1 - turn], 1.0
            for i in range(_WORDS):
                x = names.words[one, i]
                if x >= 0 and worst > found[pair]:
                    best = 0.0
                    for j in range(_WORDS):
                        y = names.words[other, j]
                        if y >= 0:
                            best = max(best, _likeness(names, x, y, edits))
                    worst = min(worst, best)
            found[pair] = max(found[pair], worst)


@inlined
def _likeness(names: NameWords, x: int, y: int, edits: NDArray) -> float:
    _, forms, letters, lengths = names
    m, n, same_initial = lengths[x], lengths[y], letters[x, 0] == letters[y, 0]
    if x == y:
        return 1.0
    if min(m, n) == 1:
        return INITIAL * same_initial
    for i in range(m):  # Damerau and Levenshtein's distance.
        for j in range(n):
            least = min(edits[i, j + 1], edits[i + 1, j]) + 1
            least = min(least, edits[i, j] + (letters[x, i] != letters[y, j]))
            if (
                min(i, j) > 0
                and letters[x, i] == letters[y, j - 1]
                and letters[x, i - 1] == letters[y, j]
            ):
                least = min(least, edits[i - 1, j - 1] + 1)
            edits[i + 1, j + 1] = least
    best = max(0.0, 1 - EDIT * edits[m, n] / max(m, n))
    if same_initial and edits[m, n] == abs(m - n):
        best = max(best, SHORTENED)
    for i in range(_FORMS):
        for j in range(_FORMS if forms[x, i] >= 0 else 0):
            if forms[x, i] == forms[y, j]:
                best = max(best, TWO_NICKNAMES if i and j else NICKNAME)
    return best
