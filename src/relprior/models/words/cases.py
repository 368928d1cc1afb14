"""Every way to fill a row with words, up to the renaming of words that nothing names.

A case has a number for each item. Those below `named` stand for the named words. The rest stand for
other words, all different, and count up in the order in which they first appear. With no named
words, the cases are the partitions of the items.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Cases = NDArray[np.intp]

_AT_ONCE = 8192


def every_case(named: int, allowed: Sequence[Sequence[int] | None]) -> Iterator[Cases]:
    """Yield arrays of shape (cases, items). Item i is a named word in `allowed[i]`, or any word."""

    def completed(starts: Cases) -> Iterator[Cases]:
        item = starts.shape[1]
        if item == len(allowed):
            yield starts
            return
        options = np.array(allowed[item] or range(named + item + 1), np.intp)
        size = max(1, _AT_ONCE // len(options))
        for some in np.split(starts, range(size, len(starts), size)):
            unused = some.max(axis=1, initial=named - 1, keepdims=True) + 1
            rows, picks = np.nonzero(options <= unused)
            yield from completed(np.column_stack([some[rows], options[picks]]))

    return completed(np.empty((1, 0), np.intp))
