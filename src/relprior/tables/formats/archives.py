"""Unpack a table from a gzip or zip file, but only up to the limit on its size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from relprior.errors import InputError
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.limits import check_bytes, too_large


def read_bounded(source: str, file: IO[bytes] | gzip.GzipFile) -> bytes:
    """Read all of `file`, but stop at the limit: a pipe or a gzip file declares no size."""
    content = io.BytesIO()
    while chunk := file.read(2**22):
        check_bytes(source, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def unpack(source: str, data: bytes) -> bytes:
    """Return the one file inside a gzip or zip archive, and any other data as it is."""
    if data.startswith(b"\x1f\x8b"):
        with _damage_reported(source):
            return read_bounded(source, gzip.GzipFile(fileobj=io.BytesIO(data)))
    if is_zip(data) and len(names := list(members(source, data))) == 1:
        # zipfile unpacks bzip2 and LZMA with no bound, whatever size they declare.
        return isolated(_member, source, data, names[0], failure=too_large(source))
    return data


def is_zip(data: bytes) -> bool:
    """Say whether `data` begins as a zip archive does, and so an xlsx or ods workbook."""
    return data.startswith(b"PK\x03\x04")


def members(source: str, data: bytes) -> dict[str, int]:
    """Return the files in a zip archive and their unpacked sizes, if those are within the limit."""
    with _damage_reported(source):
        files = zipfile.ZipFile(io.BytesIO(data)).infolist()
    check_bytes(source, sum(file.file_size for file in files))
    sizes = {file.filename: file.file_size for file in files if not file.filename.endswith("/")}
    return {name: size for name, size in sizes.items() if not name.startswith("__MACOSX/")}


def _member(allow: Allow, source: str, data: bytes, name: str) -> bytes:
    allow(0, members(source, data)[name])
    with _damage_reported(source):
        return zipfile.ZipFile(io.BytesIO(data)).read(name)


@contextmanager
def _damage_reported(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error),
        *(OSError, EOFError, LookupError, OverflowError, RuntimeError, ValueError),
    ) as error:
        raise InputError(
            f"{source} is damaged, cut short or locked ({error}). Save or copy it again."
        ) from error
