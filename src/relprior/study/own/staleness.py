"""Find the results in a journal whose data or estimator have since changed."""

import warnings
from collections import Counter
from collections.abc import Collection, Container

from relprior.errors import RelpriorWarning
from relprior.plurals import counted
from relprior.study.results import OWN, Key


class Wanted(Container[Key]):
    """The keys that a study wants, and those that differ from one only in their fingerprint."""

    def __init__(self, keys: Collection[Key]) -> None:
        self._settings = set(map(_setting, keys))

    def __contains__(self, key: object) -> bool:
        return isinstance(key, tuple) and _setting(key) in self._settings


def warn_of_stale(recorded: Collection[Key], wanted: Collection[Key]) -> None:
    """Say which tasks have results that were recorded only under another fingerprint."""
    earlier = Wanted(recorded)
    stale = Counter(key[1] for key in wanted if key not in recorded and key in earlier)
    for task, count in sorted(stale.items()):
        message = (
            f"The data of the task {task!r}, or an estimator on it, changed since the last sweep. "
            f"Not reusing {counted(count, 'result')}."
        )
        warnings.warn(message, RelpriorWarning, stacklevel=5)


def _setting(key: Key) -> Key:
    return key[:-1] if key[0] == OWN else key
