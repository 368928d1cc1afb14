"""Run a compiled reader in a process of its own, with a cap on memory and time.

Such readers believe the sizes and offsets in a file. On a damaged one they panic, abort, loop or
take all the memory there is, and none of that can be caught from within.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from relprior.errors import InputError

T = TypeVar("T")
Allow = Callable[[int, int], None]
"""Raises the caps to suit so many cells and unpacked bytes, once those have been checked."""

# For any file, for each cell and for each byte: more than a sound file takes.
_MEMORY = 2**31, 200, 16
_SECONDS = 20, 5e-5, 1e-6

_STARTED = b"started\n"
# Each thread's stack and buffers count toward the cap, which must not depend on the machine.
_ENVIRONMENT = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
# Without this, Polars panics on a Parquet file whose time zone is an offset such as +05:30.
_ENVIRONMENT["POLARS_IGNORE_TIMEZONE_PARSE_ERROR"] = "1"


def isolated(read: Callable[..., T], *arguments: Any, failure: str) -> T:
    """Return `read(allow, *arguments)`, or raise its InputError. Any other end is `failure`."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C is for this process to answer.
    ) as child:
        assert child.stdin
        assert child.stdout
        try:
            if _STARTED not in child.stdout:
                raise ChildProcessError(f"{sys.executable} could not start a reader.")
            with child.stdin:
                pickle.dump((read, arguments), child.stdin)
            # The child wrote this. No byte of the file is unpickled.
            outcome = pickle.load(child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise InputError(failure) from None
        finally:
            child.kill()
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    answers.write(b"\n" + _STARTED)
    answers.flush()
    read, arguments = pickle.load(sys.stdin.buffer)
    for terminal in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), terminal)
    _cap("RLIMIT_CORE", 0)
    _allow(0, 0)
    try:
        outcome = read(_allow, *arguments)
    except InputError as error:
        outcome = error
    with answers:
        pickle.dump(outcome, answers)


def _allow(cells: int, size: int) -> None:
    memory, seconds = (base + cells * a + size * b for base, a, b in (_MEMORY, _SECONDS))
    _cap("RLIMIT_DATA", int(memory))
    # This watchdog needs no GIL, and ends the process even if its parent has gone.
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def _cap(name: str, most: int) -> None:
    # Windows has no such limits, and a stricter hard limit is left as it is.
    with suppress(ImportError, ValueError):
        import resource

        limit = getattr(resource, name)
        resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))


if __name__ == "__main__":
    _serve()
