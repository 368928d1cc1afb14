"""A disk cache for kernels, which can cost a compilation but never a run.

Numba's own raises an error on a damaged file or a full disk. It also numbers its files in a shared
index, which two processes compiling at once, or one that is cut short, can leave pointing at other
code. Here each file stands alone, and is used only if its checksum holds.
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

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """One file for each signature and processor: a checksum, then the compiled code."""

    def save(self, key: tuple, data: Any) -> None:
        code = self._dump(data)
        with self._open_for_write(self._path(key)) as file:
            file.write(self._checksum(key, code) + code)

    def load(self, key: tuple) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def _path(self, key: tuple) -> Path:
        """The source is no part of the name, so new code takes the place of old."""
        signature, processor, _source = key
        name = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return Path(self._index_path).with_suffix(f".{name}.nbc")

    def _checksum(self, key: tuple, code: bytes) -> bytes:
        origin = repr((self._version, self._source_stamp, key))
        return hashlib.sha256(origin.encode() + code).digest()
