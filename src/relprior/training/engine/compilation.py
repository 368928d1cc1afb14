"""How the kernels are compiled and cached.

Three things here use private parts of Numba or llvmlite. If such a part changes, the engine goes
on without it: a little slower, with Numba's own cache, or with less care around a fork.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from numba import njit, types
from numba.extending import intrinsic

from relprior.training import settings

Function = TypeVar("Function", bound=Callable[..., Any])


def _private(name: str) -> Any:
    """Return the object called `module:attribute`, or None if it is no longer there."""
    with suppress(ImportError, AttributeError):
        return resolve_name(name)
    return None


_LOCK_NAMES = "numba.core.compiler_lock:global_compiler_lock", "llvmlite.binding.ffi:lib._lock"
LOCKS = [lock for lock in map(_private, _LOCK_NAMES) if hasattr(lock, "__enter__")]
"""What a thread holds while it compiles or loads a kernel, in the order that it takes them."""

_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Kernels allocate nothing, so they can do without Numba's runtime (_nrt), whose reference counts
# would cost an atomic operation for each array in each call.
if _private("numba.core.cpu:CPUTargetOptions._nrt"):
    _OPTIONS["_nrt"] = False


def inlined(function: Function) -> Function:
    """Compile a part of a kernel into its caller."""
    return njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(
        function
    )


def cached(function: Function) -> Function:
    """Compile a kernel, and keep it on disk if there is anywhere to write."""
    try:
        kernel = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return njit(**_OPTIONS)(function)
    with suppress(ImportError, AttributeError, TypeError):
        from relprior.training.engine.caching import KernelCache

        kernel._cache = KernelCache(function)
    return kernel


@intrinsic
def short_loops(_typing: Any) -> Any:
    """Stop LLVM from vectorising the loops of the calling function, and of its callers.

    They run over a few classes or blocks, where setting up for vectors costs more than the loop.
    """

    def emit(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        builder.function.attributes.add("noimplicitfloat")
        return context.get_dummy_value()

    return types.none(), emit


def source_digest() -> str:
    """Return a hash of the engine's source, for a kernel to hold in its closure.

    Numba's cache notices a change to a kernel's own file and closure, but not to its callees or
    to the constants that they take from the settings.
    """
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(settings.__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
