"""Import the engine, and keep a child that is forked meanwhile from deadlocking.

A child inherits the locks of other threads, but not the threads that would release them. So a fork
waits while another thread imports or compiles the engine. Training itself holds no lock.
"""

import logging  # noqa: F401  # Numba imports it, and its fork hooks must be older than those below.
import os
import threading
from types import ModuleType
from typing import Any

_locks: list[Any] = [threading.RLock()]


def load_engine() -> ModuleType:
    """Import the engine, which takes about a second."""
    with _locks[0]:
        from relprior.training import engine
        from relprior.training.engine.compilation import LOCKS

        _locks[1:] = LOCKS
    return engine


def _before_fork() -> None:
    for lock in _locks:  # The list may grow during the wait for its first lock.
        lock.__enter__()


def _after_fork() -> None:
    for lock in _locks[::-1]:
        lock.__exit__(None, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
