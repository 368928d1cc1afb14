"""Keep the files of a report's plots and tables up to date, and a user's own files safe.

A list beside them has the SHA-256 of each file that a sweep wrote. Only a file that still has
that content is ever replaced or removed.
"""

import hashlib
import re
import warnings
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from relprior.errors import InputError, RelpriorWarning
from relprior.storage.atomic import atomic_write

FIGURES, TABLES = "figures", "tables"
LIST_FILE = ".exports"
HEADER = "relprior exports 1"

_LINE = re.compile(rf"([0-9a-f]{{64}})  ((?:{FIGURES}|{TABLES})/[a-z0-9-]+\.[a-z]{{3}})")

Listed = set[tuple[str, str]]
"""Pairs of a checksum and a path from the folder."""


def write_exports(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, each at its path from `folder`, and remove those of an earlier sweep."""
    wanted = {(_checksum(content), name) for name, content in files.items()}
    try:
        ours = _intact(folder, _read_list(folder) | wanted)
        known = {name for _, name in ours}
        _keep([folder / name for name in files if name not in known and (folder / name).exists()])
        # Wherever a sweep stops, the list has both what was there and what takes its place.
        _write_list(folder, ours | wanted)
        for _, name in sorted(wanted - ours):
            (folder / name).parent.mkdir(exist_ok=True)
            with atomic_write(folder / name) as file:
                file.write(files[name])
        for name in known - files.keys():
            (folder / name).unlink()
        _write_list(folder, wanted)
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename}: {error.strerror or error}. Move it or make it "
            "writable, then run the same sweep, which has nothing left to train."
        ) from error


def exported(folder: Path) -> list[Path]:
    """Return the files that a sweep exported to this folder, and that nobody has changed."""
    return sorted({folder / name for _, name in _intact(folder, _read_list(folder))})


def _keep(paths: Iterable[Path]) -> None:
    """Rename files that are in the way, and that a user made or changed."""
    for path in paths:
        names = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        message = f"{path} was not as a sweep left it. Your version is now {kept}."
        warnings.warn(message, RelpriorWarning, stacklevel=2)


def _intact(folder: Path, listed: Listed) -> Listed:
    present = {name for _, name in listed if (folder / name).is_file()}
    return listed & {(_checksum((folder / name).read_bytes()), name) for name in present}


def _read_list(folder: Path) -> Listed:
    """A list that is missing, damaged or of another version vouches for no file."""
    path = folder / LIST_FILE
    lines = path.read_text("ascii", "replace").splitlines() if path.is_file() else []
    if lines[:1] != [HEADER]:
        return set()
    return {(found[1], found[2]) for line in lines if (found := _LINE.fullmatch(line))}


def _write_list(folder: Path, listed: Listed) -> None:
    lines = [HEADER, *(f"{checksum}  {name}" for checksum, name in sorted(listed)), ""]
    with atomic_write(folder / LIST_FILE) as file:
        file.write("\n".join(lines).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
