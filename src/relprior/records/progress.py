"""Telling a user's `progress` function how far each stage is."""

from collections.abc import Callable

from relprior.errors import InputError
from relprior.records.chunks import Advance

Progress = Callable[[str, float | None], object]


def checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError(
            f"progress must be a function of a text and a share, but it is {progress!r}."
        )
    return progress or (lambda text, done: None)


def begin_stage(stage: str, progress: Progress) -> Advance:
    """Report that a stage starts, and return the function that reports how far it is."""
    reached = -1.0

    def advance(done: float) -> None:
        nonlocal reached
        if done > reached:
            progress(stage, reached := done)

    advance(0.0)
    return advance
