"""A study's output folder: lock it for one sweep, and move earlier results out of the way."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import filelock
import polars as pl

from relprior.errors import InputError, RelpriorWarning
from relprior.study.export_files import exported
from relprior.study.result_files import FILES, RUNS_FILE, File, is_table
from relprior.study.results import Results

JOURNAL_FILE = "sweep.journal"
LOCK_FILE = ".sweep.lock"
REPORT_FILE = "report.html"
EARLIER = "earlier"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock the folder for one sweep. Refuse one that is busy, unwritable or has others' files."""
    # The system drops this lock when its process ends, however it ends.
    lock = filelock.FileLock(folder / LOCK_FILE)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is busy: another sweep is writing to it. Wait for that one to end, or put "
            "the results elsewhere."
        ) from None
    except (OSError, NotImplementedError) as error:
        raise InputError(
            f"Cannot use {folder} as the folder for the results: "
            f"{getattr(error, 'strerror', None) or error}. Choose a folder that is writable."
        ) from error
    try:
        _require_ours(folder)
        yield
    finally:
        lock.release()


def set_aside(folder: Path, results: Results) -> None:
    """Move the tables and report to earlier/N, unless `results` has all that they hold."""
    tables = {
        folder / file.name: _is_within(folder / file.name, file, rows)
        for file, rows in zip(FILES, results.tables, strict=True)
        # A user's own lessons.csv stays, if the study writes none.
        if (folder / file.name).exists() and (len(rows) or is_table(folder / file.name, file))
    }
    if all(tables.values()):
        return
    places = (folder / EARLIER / str(number) for number in count(1))
    place = next(place for place in places if not place.exists())
    try:
        place.mkdir(parents=True)
        for path in filter(
            Path.exists, [folder / REPORT_FILE, *exported(folder), *reversed(tables)]
        ):
            moved = place / path.relative_to(folder)
            moved.parent.mkdir(exist_ok=True)
            path.rename(moved)
    except OSError as error:
        raise InputError(
            f"Cannot move the earlier results to {place}: {error.strerror or error}. Move them "
            "yourself, then run the same sweep, which has nothing left to train."
        ) from error
    message = f"{folder} held results that are not this study's. They are now in {place}."
    warnings.warn(message, RelpriorWarning, stacklevel=2)


def _is_within(path: Path, file: File, rows: pl.DataFrame) -> bool:
    """Say whether `rows` has every line of the file. As text, a user's own column counts too."""
    lines = set(rows.write_csv().encode().splitlines())
    return is_table(path, file) and lines.issuperset(path.read_bytes().splitlines())


def _require_ours(folder: Path) -> None:
    for name in (*(file.name for file in FILES), REPORT_FILE, JOURNAL_FILE):
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder. Move it, or put the results elsewhere.")
    runs = folder / RUNS_FILE.name
    if (folder / JOURNAL_FILE).exists() or is_table(runs, RUNS_FILE):
        return
    for path in filter(Path.exists, [runs, folder / REPORT_FILE]):
        raise InputError(
            f"{path} is in the way, and is not from a sweep that this relprior can read. "
            "Move it, or put the results elsewhere."
        )
