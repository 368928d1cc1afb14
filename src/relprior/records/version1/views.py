"""The views of each kind of field."""

from collections.abc import Callable, Iterable

from relprior.records.features.kinds import Kind
from relprior.records.features.views import codes, magnitudes, numerals, trigrams, whole, words


def date_parts(date: str) -> Iterable[str]:
    """The year, month, day and any hour and minute; month and day also in either order."""
    if not date:
        return []
    parts = date.split("-")
    return [*map("".join, zip("ymdHM", parts, strict=False)), " ".join(sorted(parts[1:3]))]


VIEWS: dict[str, Callable[[str], Iterable[str]]] = {
    view.__name__: view
    for view in (trigrams, words, codes, numerals, whole, magnitudes, date_parts)
}

VIEWS_OF: dict[Kind, tuple[str, ...]] = {
    "text": ("words", "trigrams", "codes", "numerals"),
    "code": ("words", "trigrams", "numerals"),
    "number": ("whole", "magnitudes"),
    "date": ("whole", "date_parts"),
}
"""The first view of each kind also measures how much a value says."""

JOINED_VIEWS = VIEWS_OF["text"]
"""The views of all fields together, which find a value that stands in the wrong column."""
