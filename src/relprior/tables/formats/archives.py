"""Compressed files, unpacked a chunk at a time and only up to the limit."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from xml.parsers import expat

from relprior.errors import InputError
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.limits import check_bytes

CHUNK = 2**22
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_bounded(source: str, file: IO[bytes] | gzip.GzipFile) -> bytes:
    """Read all of `file`, but stop at the limit: a pipe or a gzip file declares no size."""
    content = io.BytesIO()
    while chunk := file.read(CHUNK):
        check_bytes(source, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def unpack(source: str, data: bytes) -> bytes:
    """Return the one file inside a gzip or zip archive, and any other data as it is."""
    with damage_reported(source):
        if data.startswith(b"\x1f\x8b"):
            return read_bounded(source, gzip.GzipFile(fileobj=io.BytesIO(data)))
        if not is_zip(data):
            return data
        archive = open_zip(source, data)
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            return data
        if archive.getinfo(names[0]).compress_type in _BOUNDED_METHODS:
            return read_bounded(source, archive.open(names[0]))
    # zipfile unpacks bzip2 and LZMA with no bound, whatever size they declare.
    damaged = f"{source} is damaged, cut short or locked. Save or copy it again."
    return isolated(_member, source, data, names[0], failure=damaged)


def _member(allow: Allow, source: str, data: bytes, name: str) -> bytes:
    allow(0, unpacked_size(source, data))
    return open_zip(source, data).read(name)


def is_zip(data: bytes) -> bool:
    """Say whether `data` begins as a zip archive does, and so an xlsx or ods workbook."""
    return data.startswith(b"PK\x03\x04")


@contextmanager
def damage_reported(source: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading an archive into one clear error."""
    try:
        yield
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, expat.ExpatError),
        *(OSError, EOFError, LookupError, OverflowError, RuntimeError, ValueError),
    ) as error:
        raise InputError(
            f"{source} is damaged, cut short or locked ({error}). Save or copy it again."
        ) from error


def unpacked_size(source: str, data: bytes) -> int:
    """Return the bytes that a zip archive's members declare."""
    with damage_reported(source):
        return sum(member.file_size for member in open_zip(source, data).infolist())


def open_zip(source: str, data: bytes) -> zipfile.ZipFile:
    """Open a zip archive, unless its members declare too many bytes."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(source, sum(member.file_size for member in archive.infolist()))
    return archive
