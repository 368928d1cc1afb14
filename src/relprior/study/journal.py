"""The journal: every outcome that a folder's sweeps have finished, in a file that only grows.

After the header, a line is the CRC-32 of its JSON, a space, and the JSON. It counts whole or not
at all, so a sweep may die at any byte.
"""

import json
import os
import re
import time
import warnings
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from relprior.errors import InputError, RelpriorWarning
from relprior.storage.atomic import atomic_write
from relprior.study.provenance import Provenance
from relprior.study.results import Key, Outcomes, fits

FORMAT_VERSION = 1
MAX_LINE = 1 << 24
SECONDS_BETWEEN_SYNCS = 1
"""A line is safe from a kill at once, and from a power cut when it is synced."""


def read_journal(
    path: Path, source: Provenance, wanted: Container[Key]
) -> tuple[Outcomes, set[Provenance]]:
    """Return the wanted outcomes from `source`, and the other sources that gave some of them."""
    found: Outcomes = {}
    others: set[Provenance] = set()
    for origin, outcomes in _entries(path) if path.exists() else ():
        for key in filter(wanted.__contains__, outcomes):
            if origin == source:
                found.setdefault(key, outcomes[key])
            else:
                others.add(origin)
    return found, others


@contextmanager
def appending(path: Path, source: Provenance) -> Iterator[Callable[[Outcomes], None]]:
    """Yield a function that adds outcomes to a journal, as one line. The caller holds the lock."""
    if not path.exists():
        with atomic_write(path) as draft:
            draft.write(b"relprior journal %d\n" % FORMAT_VERSION)
    synced = time.monotonic()

    def record(outcomes: Outcomes) -> None:
        nonlocal synced
        entry = {**source._asdict(), "outcomes": list(outcomes.items())}
        text = json.dumps(entry, separators=(",", ":")).encode()
        line = b"%08x %s\n" % (zlib.crc32(text), text)
        with _writing(path):
            while line:
                line = line[file.write(line) :]
            if time.monotonic() - synced >= SECONDS_BETWEEN_SYNCS:
                os.fsync(file.fileno())
                synced = time.monotonic()

    with _writing(path):
        file = path.open("r+b", buffering=0)
    with file:
        with _writing(path):
            _drop_torn_tail(file)
        yield record
        with _writing(path):
            os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. What it holds is safe. Make sure "
            "that it is writable and the disk has room, then run the same sweep to carry on."
        ) from error


def _drop_torn_tail(file: BinaryIO) -> None:
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - 4096))
        whole = file.read(end - start).rfind(b"\n") + 1
        end = start + whole
        if whole:
            break
    file.seek(end)
    file.truncate()


def _entries(path: Path) -> Iterator[tuple[Provenance, Outcomes]]:
    damaged = 0
    try:
        with path.open("rb") as file:
            _check_header(path, file.readline(100))
            while line := file.readline(MAX_LINE):
                if not line.endswith(b"\n"):
                    continue
                if entry := _parse(line):
                    yield entry
                else:
                    damaged += 1
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Move it, or put the results elsewhere."
        ) from error
    if damaged:
        message = f"{path} is damaged in {damaged:,} of its lines, which are ignored."
        warnings.warn(message, RelpriorWarning, stacklevel=2)


def _check_header(path: Path, line: bytes) -> None:
    header = re.fullmatch(rb"relprior journal (\d+)\r?\n", line)
    if header is None:
        raise InputError(
            f"{path} is not the journal of a sweep. Move it, or put the results elsewhere."
        )
    if (version := int(header[1])) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this relprior reads up to version "
            f"{FORMAT_VERSION}. Upgrade relprior."
        )


def _parse(line: bytes) -> tuple[Provenance, Outcomes] | None:
    checksum, _, text = line.rstrip().partition(b" ")
    if checksum != b"%08x" % zlib.crc32(text):
        return None
    try:
        entry = json.loads(text)
        origin = Provenance(str(entry["code"]), str(entry["trainer"]))
        outcomes = {tuple(key): tuple(outcome) for key, outcome in entry["outcomes"]}
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return (origin, outcomes) if all(map(fits, outcomes, outcomes.values())) else None
