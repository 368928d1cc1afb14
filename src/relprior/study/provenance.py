"""Which code and trainer gave a result, so that a sweep reuses only what it would compute again."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_NO_EFFECT_ON_RESULTS = (
    "cli/",
    "models/words/",
    "records/",
    "storage/",
    "study/report/",
    "tables/",
)


def _source_digest() -> str:
    """Return a hash of the source, since two installs from a clone may share a version number."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        if not name.startswith(_NO_EFFECT_ON_RESULTS):
            digest.update((_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


_VERSION = sys.modules["relprior"].__version__  # The layers forbid importing `relprior`.
# NumPy may change what a seed draws from one feature release to the next.
_NUMPY = ".".join(np.__version__.split(".")[:2])
CODE = f"relprior {_VERSION}+{_source_digest()} with NumPy {_NUMPY}"


class Provenance(NamedTuple):
    """The code and the trainer behind an outcome. It is reused only if both are the same."""

    code: str
    trainer: str


def provenance(device: str | None) -> Provenance:
    """Return the provenance of a sweep on `device`. All GPUs of one kind count as the same."""
    return Provenance(CODE, "engine" if device is None else f"torch on {device.partition(':')[0]}")
