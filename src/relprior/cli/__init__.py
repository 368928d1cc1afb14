"""The `relprior` command. Each subcommand has a file of its own: parse, call, print.

This file turns each way that a command can end into a message and an exit status. It imports
little, so that it is already listening when Ctrl-C comes during start-up.
"""

import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from relprior.errors import RelpriorError, RelpriorWarning

BAD_INPUT = 2
# A shell reports a process that a signal ended as 128 plus the signal's number.
SIGNALLED = 128
CLOSED_PIPE = 141

_STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line, by default that of the process, and return its exit status."""
    with _interrupted_by_signals() as received:
        try:
            status = _run_and_report(args)
        except KeyboardInterrupt:
            status = SIGNALLED + signal.SIGINT
        except BaseException:
            # A library may turn the interrupt into an error of its own, such as an ImportError.
            if not received:
                raise
    return SIGNALLED + received[0] if received else status


@contextmanager
def _interrupted_by_signals() -> Iterator[list[int]]:
    """Make each stop signal raise KeyboardInterrupt, so that all clean-up runs, and list it."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    with ExitStack() as on_leaving:
        for stop in _STOP_SIGNALS:
            if signal.getsignal(stop) not in (signal.SIG_IGN, None):  # As under nohup.
                with suppress(ValueError):  # Only the main thread can set a handler.
                    on_leaving.callback(signal.signal, stop, signal.signal(stop, interrupt))
        yield received


def _run_and_report(args: Sequence[str] | None) -> int:
    from relprior.cli.terminal import note

    with warnings.catch_warnings():
        warnings.simplefilter("default", RelpriorWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
        try:
            status = _run(args)
            sys.stdout.flush()
        except (RelpriorError, OSError, MemoryError) as error:
            _flush_or_drop_output()
            if isinstance(error, BrokenPipeError) or isinstance(error.__cause__, BrokenPipeError):
                return CLOSED_PIPE
            note(f"Error: {_message(error)}")
            return BAD_INPUT
    return status


def _run(args: Sequence[str] | None) -> int:
    from relprior.cli.application import app

    try:
        app(args, prog_name="relprior")
    except SystemExit as done:
        # Typer turns a closed pipe into exit 1, which other commands use for a result.
        if isinstance(done.__context__, BrokenPipeError):
            raise done.__context__ from None
        return int(done.code or 0)
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use less data, a smaller network or fewer jobs."
    if isinstance(error, OSError):
        path = f"Cannot use {error.filename}: " if error.filename else ""
        return f"{path}{error.strerror or error}. Check the paths, their permissions and the disk."
    return str(error)


def _flush_or_drop_output() -> None:
    """Python flushes standard output once more as it exits, and would complain if it could not."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
