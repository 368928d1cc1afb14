"""The CSV files that hold a study's results."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from relprior.errors import InputError
from relprior.storage.atomic import atomic_write
from relprior.study.results import LESSONS, OWN_RUNS, RUNS, VERDICTS, ResultFormat, Results


class File(NamedTuple):
    """The name of a CSV file, and the format of the table in it. It may have a `later` one."""

    name: str
    table: ResultFormat
    later: ResultFormat | None = None


RUNS_FILE = File("runs.csv", RUNS, OWN_RUNS)
VERDICTS_FILE = File("verdicts.csv", VERDICTS)
LESSONS_FILE = File("lessons.csv", LESSONS)
FILES = (RUNS_FILE, VERDICTS_FILE, LESSONS_FILE)
"""In the order of `Results.tables`."""


def write_results(results: Results, folder: Path) -> list[Path]:
    """Write each table that has rows, as comma-separated UTF-8, and return the paths."""
    written = []
    for file, rows in zip(FILES, results.tables, strict=True):
        path = folder / file.name
        if len(rows):
            with atomic_write(path) as stream:
                stream.write(rows.write_csv().encode())
            written.append(path)
    return written


def read_results(folder: Path) -> Results:
    """Return the tables that `write_results` wrote."""
    runs, verdicts, lessons = (
        read_table(folder / file.name, file)
        if file is RUNS_FILE or (folder / file.name).exists()
        else file.table.of([])
        for file in FILES
    )
    if "fingerprint" not in runs.columns:
        return Results(runs, verdicts, lessons)
    own = pl.col("fingerprint").is_not_null()
    ours = RUNS.of(runs.filter(~own).select(RUNS.schema.names()[:-1]).rows())
    return Results(ours, verdicts, lessons, runs.filter(own))


def is_table(path: Path, file: File) -> bool:
    """Say whether a file holds a table of this kind that can be read."""
    try:
        read_table(path, file)
    except InputError:
        return False
    return True


def read_table(path: Path, file: File) -> pl.DataFrame:
    """Return the table in a file. Raise InputError if it is of another kind or version."""
    newest = file.later or file.table
    try:
        text = pl.read_csv(path.read_bytes(), infer_schema=False)
        found = set(text["format_version"].cast(int))
        schema, version = newest if newest.version in found else file.table
        if unknown := found - {version, file.table.version}:
            raise InputError(
                f"{path} has format version {unknown.pop()}, and this relprior reads up to "
                f"version {newest.version}. Upgrade relprior."
            )
        flags = [name for name, dtype in schema.items() if dtype == pl.Boolean]
        text = text.with_columns(pl.col(flags).str.to_lowercase() == "true")
        return text.select(schema.names()).cast(schema)
    except (OSError, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot read {path} as a table of {Path(file.name).stem}: {reason}. "
            f"Give the {file.name} of a sweep."
        ) from error
