"""Ending the training in other threads, which Ctrl-C does not reach."""

import threading

_thread = threading.local()


class StoppedError(Exception):
    """Nobody waits for this thread's work any more."""


def obey(stop: threading.Event) -> None:
    """Let `stop` end whatever the calling thread trains from now on."""
    _thread.stop = stop


def check() -> None:
    """Raise if the calling thread has been told to stop. Trainers call this between epochs."""
    if (stop := getattr(_thread, "stop", None)) and stop.is_set():
        raise StoppedError
