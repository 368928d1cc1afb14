"""Counts in words."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 pair" or "1,200 pairs"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
