"""The timeout. Every stage works in small blocks, and checks it between them."""

import time
from collections.abc import Iterator

_NUMBERS_AT_ONCE = 1 << 16
_FEWEST_ROWS = 16


class OutOfTime(Exception):
    """The deadline has passed."""


class Deadline:
    """A moment `seconds` from now."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Return the seconds that are left, or raise `OutOfTime`."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise OutOfTime
        return seconds

    def blocks(self, rows: int, width: int) -> Iterator[slice]:
        """Yield slices of rows of `width` numbers that fit in the cache, while time remains."""
        size = max(_FEWEST_ROWS, _NUMBERS_AT_ONCE // max(width, 1))
        for start in range(0, rows, size):
            self.remaining()
            yield slice(start, min(start + size, rows))
