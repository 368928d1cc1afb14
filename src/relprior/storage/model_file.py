"""The model file: safetensors, with a versioned JSON description and a checksum."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from relprior.errors import InputError
from relprior.storage.atomic import atomic_write

FORMAT_VERSION = 2
"""The newest format. Version 2 adds relations beyond equality, and matchers of entities."""
MAX_BYTES = 1 << 30

MATCHER_KIND = "matcher"

_KEY = "relprior"


class ModelFile(NamedTuple):
    """What a model file holds. `kind` names the object that saved it.

    `version` is the oldest format that can hold it, so that older releases read all that they can.
    """

    kind: str
    description: dict[str, Any]
    arrays: dict[str, NDArray]
    version: int = 1


def write_model(path: str | os.PathLike[str], model: ModelFile) -> None:
    """Write a model file, atomically."""
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    header = {
        "format_version": model.version,
        "kind": model.kind,
        "description": model.description,
        "sha256": _checksum(model),
    }
    _require_unicode(header)
    content = save(arrays, metadata={_KEY: json.dumps(header)})
    with atomic_write(path) as file:
        file.write(content)


def read_model(path: str | os.PathLike[str]) -> ModelFile:
    """Read a model file. Nothing in it is ever unpickled or run."""
    _require_readable(Path(path))
    with reported_as_damage(path), safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if _KEY not in metadata:
            raise UnusableModelError(
                f"{path} is a safetensors file, but not one of relprior's. "
                "Give a file made by `relprior fit` or by a model's save method."
            )
        header = json.loads(metadata[_KEY])
        if header["format_version"] > FORMAT_VERSION:
            raise UnusableModelError(
                f"{path} has model format {header['format_version']}, which is newer than this "
                f"relprior reads (up to {FORMAT_VERSION}). Upgrade relprior."
            )
        _require_unicode(header)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        model = ModelFile(header["kind"], header["description"], arrays, header["format_version"])
        if _checksum(model) != header["sha256"]:
            raise ValueError("its checksum does not match its content")
    return model


@contextmanager
def reported_as_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a model file into one clear error."""
    try:
        yield
    except UnusableModelError:
        raise
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is damaged, or not a model file ({cause}). "
            "Copy it again from its source, or fit the model anew."
        ) from error


class UnusableModelError(InputError):
    """A sound file that this relprior cannot use."""


_DAMAGE = (
    SafetensorError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
    OSError,
)


def _require_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if size > MAX_BYTES:
        raise InputError(f"{path} has {size:,} bytes, and a model file has at most {MAX_BYTES:,}.")


def _require_unicode(header: dict[str, Any]) -> None:
    """Refuse lone surrogates: JSON can hold them, but they cannot be printed or put in a table."""
    if found := re.search(r"[\ud800-\udfff]", json.dumps(header, ensure_ascii=False)):
        raise InputError(f"A name or label holds {found[0]!a}, which is no character. Rename it.")


def _checksum(model: ModelFile) -> str:
    digest = hashlib.sha256(json.dumps([model.kind, model.description], sort_keys=True).encode())
    for name, array in sorted(model.arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
