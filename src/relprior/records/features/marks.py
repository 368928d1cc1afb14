"""Marks: the letters that stand alone in a text, and tell Flat A from Flat B or size M from L."""

from string import ascii_lowercase

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MARKS = [*ascii_lowercase, "xs", "xl", "xxl", "ii", "iii", "iv"]


def marks_in(texts: pl.Series) -> NDArray[np.uint32]:
    """Return a bit for each mark of each text, and last no bit, for the blank."""
    runs = pl.DataFrame({"run": texts.str.extract_all(r"\p{L}+")}).with_row_index()
    found = runs.explode("run").filter(pl.col("run").is_in(_MARKS))
    bits = found["run"].replace_strict(_MARKS, [1 << k for k in range(32)], return_dtype=pl.UInt32)
    marks = np.zeros(len(texts) + 1, np.uint32)
    np.bitwise_or.at(marks, found["index"].to_numpy(), bits.to_numpy())
    return marks


def in_conflict(one: NDArray[np.uint32], other: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Mark the pairs in which each text has a mark that the other lacks."""
    return (one & ~other > 0) & (other & ~one > 0)
