"""A disk cache for kernels. When it fails, the kernel is compiled again and the run goes on.

With Numba's `cache=True` alone, a full disk raises OSError, and a file that a crash left empty
raises EOFError in every run until someone deletes it. Its files are also numbered in a shared
index, which two processes compiling at once can leave pointing at other code. Here each file stands
alone, and is used only if its checksum holds.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    """Numba's cache, in Numba's choice of folder, with files of the kind below."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    # Any exception, since the methods below override private ones, which a new Numba may change.
    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _CheckedFiles(IndexDataCacheFile):
    """One file for each signature and processor: a checksum, then the compiled code."""

    def save(self, key: tuple, data: Any) -> None:
        code = self._dump(data)
        with self._open_for_write(self._path(key)) as file:
            file.write(self._checksum(key, code) + code)

    def load(self, key: tuple) -> Any:
        content = self._path(key).read_bytes()
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def _path(self, key: tuple) -> Path:
        """Name the file by signature and processor only, so that new code overwrites old."""
        signature, processor, _source = key
        name = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return Path(self._index_path).with_suffix(f".{name}.nbc")

    def _checksum(self, key: tuple, code: bytes) -> bytes:
        origin = repr((self._version, self._source_stamp, key))
        return hashlib.sha256(origin.encode() + code).digest()
