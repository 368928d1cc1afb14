"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from relprior.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block succeeds."""
    check_writable(path)
    target = Path(path)
    with _reported(path):
        if target.exists() and not target.is_file():
            # A pipe or a device, such as /dev/stdout, has no content to lose, and must stay.
            with target.open("wb") as file:
                yield file
        else:
            with _replacing(target.resolve()) as file:
                yield file


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise InputError unless a file can be made at `path`, or the one there may be replaced."""
    target = Path(path)
    with _reported(path):
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        with suppress(FileNotFoundError):
            mode = target.stat().st_mode
            if not stat.S_ISREG(mode):
                return
            # A rename would replace a read-only file, and `access` allows root everything.
            if not (mode & 0o222 and os.access(target, os.W_OK)):
                raise InputError(
                    f"Cannot write {path}, as it is read-only. Make it writable, or choose "
                    "another name."
                )
        if not os.access(target.resolve().parent, os.W_OK):
            raise InputError(f"Cannot write {path}, as its folder is read-only. Choose another.")


@contextmanager
def _reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = (
            "Choose a shorter name."
            if error.errno == errno.ENAMETOOLONG
            else "Choose a file in a folder that exists, is writable and has room."
        )
        raise InputError(f"Cannot write {path}: {error.strerror or error}. {fix}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".relprior-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
