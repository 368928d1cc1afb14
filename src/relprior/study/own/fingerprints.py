"""A hash of data or of an estimator, which is the same in every process until they change."""

import copyreg
import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic)


def fingerprint(*values: object) -> str:
    """Return 12 hexadecimal digits that follow the content of `values`.

    A pickle would not do: that of a lambda or of a notebook's class differs from run to run.
    """
    digest = hashlib.sha256()
    for part in _parts(values, ()):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:12]


def _parts(value: Any, within: tuple[int, ...]) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (value.dtype.str, value.shape, value.tobytes())
    elif id(value) not in within:
        members = _members(value)
        yield type(value).__name__, len(members)
        for member in members:
            yield from _parts(member, (*within, id(value)))


def _members(value: Any) -> list[Any]:
    """Return what decides how a value behaves."""
    match value:
        case Mapping():
            return sorted(value.items(), key=lambda item: str(item[0]))
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case np.random.RandomState():  # The seed takes its place. SciPy's distributions hold one.
            return []
        case ModuleType():
            return [value.__name__, _release(value.__name__)]
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case type() | FunctionType():
            return _definition(value)
    try:  # All of an estimator's state, since one that is frozen or enclosed is already fitted.
        reducer = copyreg.dispatch_table.get(type(value))
        state = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:  # Such as a lock or an open file, which says nothing of a result.
        return [type(value), getattr(value, "__name__", None)]
    if isinstance(state, str):  # Such as a function under `functools.cache`.
        return [state, getattr(value, "__wrapped__", None)]
    return [*state[:3], *(list(items or ()) for items in state[3:5])]


def _definition(value: type | FunctionType) -> list[Any]:
    """Return a library's name for a class or function, with its version; or else the code."""
    if (release := _release(value.__module__ or "")) is not None:
        return [value.__module__, value.__qualname__, release]
    if isinstance(value, type):
        members = vars(value).items()
        code = {name: getattr(v, "fget", getattr(v, "__func__", v)) for name, v in members}
        kept = {
            name: member
            for name, member in code.items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return [value.__qualname__, value.__bases__, kept]
    names = _names(value.__code__)
    read = {name: _used(value.__globals__.get(name), names) for name in names}
    enclosed = [_used(cell.cell_contents, names) for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, read]


def _release(module: str) -> str | None:
    """Return the version of the library that has a module, or None if it is the user's own."""
    package = module.partition(".")[0]
    root = sys.modules.get(package)
    folders = set(Path(getattr(root, "__file__", None) or "").parts)
    installed = package != "__main__" and bool(folders & {"site-packages", "dist-packages"})
    if installed or package == "relprior" or package in sys.stdlib_module_names:
        return str(getattr(root, "__version__", ""))
    return None


def _used(value: object, names: set[str]) -> object:
    """Return a value, or for a module of the user's own, its members that have these names."""
    if not isinstance(value, ModuleType) or _release(value.__name__) is not None:
        return value
    return {name: _used(vars(value)[name], names - {name}) for name in names & vars(value).keys()}


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)
