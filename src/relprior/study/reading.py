"""Read a study file, however its editor saved it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import chardet
import numpy as np

from relprior.errors import InputError

MAX_BYTES = 1_000_000
MAX_NESTING = 10

# Our keys and values are ASCII, so to read any code page as cp1252 can only garble a comment, or
# the name of a file or column, which is then not found.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

# tomllib takes time and memory that grow with the square of the number of parts in a.dotted.key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")

# What a word processor or a web page puts in place of plain quotes and spaces.
_PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "\xa0": " ", "\ufeff": None})


def read_study(path: Path) -> dict[str, Any]:
    """Return the keys of a TOML file, as yet unchecked."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Give the path of a TOML study file."
        ) from error
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a study. "
            "Give the path of a TOML study file."
        )

    encoding = chardet.detect(content, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    text = re.sub(r"\r\n?", "\n", content.decode(encoding, "replace")).translate(_PLAIN)
    try:
        if _LONG_KEY.search(text):
            raise ValueError("a key has too many dots")
        study = tomllib.loads(text)
        _require_plain(study)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.{_quote_line(text, error)} Give each key once, "
            'as in lr = [0.1, 0.01] or method = "standard".'
        ) from error
    return study


def plain_study(study: Any) -> Any:
    """Return a study from Python as TOML would give it: a tuple, range or array is a list."""
    if isinstance(study, Mapping):
        return {key: plain_study(value) for key, value in study.items()}
    if isinstance(study, np.ndarray | np.generic):
        return study.tolist()
    if isinstance(study, range) and len(study) > MAX_BYTES:
        raise InputError(f"{study} has more than {MAX_BYTES:,} values. Shorten it.")
    if isinstance(study, list | tuple | range):
        return [plain_study(value) for value in study]
    return study


def _require_plain(value: object, depth: int = 0) -> None:
    """Refuse what tomllib lets through, but no later message could even print."""
    if depth > MAX_NESTING:
        raise ValueError(f"its brackets or keys are nested more than {MAX_NESTING} deep")
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("a whole number has more than 64 bits")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            _require_plain(part, depth + 1)


def _quote_line(text: str, error: Exception) -> str:
    place = re.search(r"at line (\d+), column \d+\)$", str(error))
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    return f" That line reads {line[:80]!r}."
