"""All that a matcher of format 1 has learned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:  # Every matcher imports this module, and these take seconds to load.
    from relprior.records.features.fields import Field
    from relprior.records.version1.encoding import Lookup
    from relprior.records.version1.readout import Readout


@dataclass(frozen=True, eq=False)
class Model:
    """`yes` and `no` count the labels that it was trained on."""

    fields: tuple[Field, ...]
    rarities: tuple[Lookup, ...]
    readout: Readout
    threshold: float
    yes: int
    no: int
    agree: ClassVar[tuple[int, ...]] = ()
