"""All that decides an outcome besides the study itself."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_BYSTANDERS = ("cli/", "models/words/", "records/", "storage/", "study/report/", "tables/")


def _source_digest() -> str:
    """Tell apart two installs that bear one version number, as those from a clone do."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        if not name.startswith(_BYSTANDERS):
            digest.update((_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


_VERSION = sys.modules["relprior"].__version__  # Importing the top would cross every layer.
# NumPy may change what a seed draws from one feature release to the next.
_NUMPY = ".".join(np.__version__.split(".")[:2])
CODE = f"relprior {_VERSION}+{_source_digest()} with NumPy {_NUMPY}"


class Provenance(NamedTuple):
    """Outcomes are reused only where these agree."""

    code: str
    trainer: str


def provenance(device: str | None) -> Provenance:
    """Return that of a sweep on `device`. Which of several GPUs it is makes no difference."""
    return Provenance(CODE, "engine" if device is None else f"torch on {device.partition(':')[0]}")
