"""Find what a test set has in common with the rows that a method trains on."""

import warnings
from collections.abc import Iterator

from numpy.typing import NDArray

from relprior.errors import RelpriorWarning
from relprior.plurals import counted
from relprior.study.own.dataset import Dataset


def warn_of_leaks(task: str, data: Dataset, seed: int) -> None:
    """Warn of shared rows and groups. Either may be meant, so neither is refused."""
    train, tests = data.parts(seed, 1.0)
    seen = set(_hashes(train.X))
    for name, rows in tests.items():
        repeats, groups = sum(row in seen for row in _hashes(rows.X)), data.shared_groups.get(name)
        shared = [f"{repeats:,} of its {counted(len(rows.y), 'row')}"] if repeats else []
        shared += [counted(groups, "group")] if groups else []
        if shared:
            message = (
                f"In the task {task!r}, the test set {name!r} shares {' and '.join(shared)} with "
                "the training rows. Unless you mean that, its accuracy is too high."
            )
            warnings.warn(message, RelpriorWarning, stacklevel=2)


def _hashes(X: NDArray) -> Iterator[int]:
    return (hash(row.astype(float).tobytes()) for row in X)
