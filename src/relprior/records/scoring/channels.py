"""Channels: the respects in which two records are compared, and the role that each plays.

The tables can show how much a field varies among records that are alike. They cannot show whether
those records are one thing or a household. For that it takes knowing what a field is: a person may
move, but keeps a given name and a date of birth.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.features.encoding import Encoded
from relprior.records.features.fields import Field

DEFINING = ("name", "surname", "birth", "title")
"""The roles of the fields that say which thing a record is."""
DIGITS = ("codes", "numerals")
"""The views, and roles, of the numbers within a text. They tell a model or a flat from the next."""
ROLES = (*DEFINING, "text", "code", "number", "date", "place", *DIGITS)

SOME = 0.05
"""Digits count if this share of the records has any. A field in which this share of all pairs agree
names a class of things, and so defines none."""
FEW = 30
"""Fewer records count as this many, since among them one duplicate is such a share."""

_BIRTH = re.compile(r"birth|born|dob|geburt|geboor|naissance|nacimiento|nascita")
_TITLE = re.compile(r"(name|naam|nom|nombre|nome)$|titl|titel|titre|titulo")
_FAMILY = re.compile(
    r"^(last|family|l)[ _-]?(name)?$|(last|sur|family|nach|achter)[ _-]?na|apellido|cognome"
)


class Channel(NamedTuple):
    """A field's value or, by its role, the digits in it. The field after the last joins all."""

    field: int
    role: str


def channels_of(fields: Sequence[Field], encoded: Encoded) -> tuple[Channel, ...]:
    """Return a channel for each field's value, in order, and then those of digits."""
    distinct = np.flatnonzero(np.bincount(encoded.original))
    texts = [k for k, field in enumerate(fields) if field.kind == "text"]
    with_digits = [*texts, len(fields)] if len(texts) > 1 else texts
    values = [Channel(k, _role(f, encoded.codes[distinct, k])) for k, f in enumerate(fields)]
    digits = [
        Channel(block.field, block.view)
        for block in encoded.blocks
        if block.view in DIGITS
        and block.field in with_digits
        and np.mean(block.totals[block.codes[distinct]] > 0) > SOME
    ]
    return (*values, *digits)


def playing(channels: Sequence[Channel], roles: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the channels that have one of the roles."""
    return np.array([channel.role in roles for channel in channels])


def _role(field: Field, codes: NDArray[np.int32]) -> str:
    names = [name.casefold() for name in field.left + field.right]
    if field.kind == "date" and any(map(_BIRTH.search, names)):
        return "birth"
    if field.kind == "name":
        role = "name"
    elif field.kind == "text" and all(map(_FAMILY.search, names)):
        role = "surname"
    elif field.kind == "text" and any(map(_TITLE.search, names)):
        role = "title"
    else:
        return field.kind
    counts = np.bincount(codes[codes >= 0])
    if 2 * counts.sum() < len(codes) or counts @ (counts - 1) > SOME * max(counts.sum(), FEW) ** 2:
        return "text"
    return role
