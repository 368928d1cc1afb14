"""Find columns of whole numbers that hold what another column holds as codes.

One postcode with a letter or a leading zero makes a column one of codes. Its counterpart, which
happens to have none, must be read in the same way, or the two could not be compared.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from relprior.tables.cells import Text, any_match
from relprior.tables.quantities import Floats

# So many evenly spaced rows are evidence enough.
_ROWS = 5000
# Numbers of fewer digits would share values by accident.
_DIGITS = 4


def relatives(V: Floats, numbers: Sequence[int], coded: Mapping[int, Text]) -> dict[int, int]:
    """Map some of the columns `numbers` of V to the coded column whose family they belong to."""
    rows = slice(None, None, V.shape[1] // _ROWS + 1)
    whole = {i: V[i, rows].copy() for i in numbers if _are_whole(V[i, rows])}
    found: dict[int, int] = {}
    for j, text in coded.items():
        if not (whole and any_match(text.cells, r"^[0-9]+$")):
            continue
        cells = text.cells.gather(text.spread(np.arange(len(text.cells)))[rows])
        digits = cells.set(~cells.str.contains(r"^[0-9]+$"), None)
        codes = digits.cast(pl.Float64).to_numpy()
        shuffled = np.random.default_rng(0).permutation(codes)
        lengths = [n for n in digits.drop_nulls().str.len_bytes().unique() if n >= _DIGITS]
        for i, values in list(whole.items()):
            if _agree(values, codes, shuffled) or (lengths and _overlap(values, codes, lengths)):
                found[i] = j
                del whole[i]
    return found


def _are_whole(values: Floats) -> bool:
    return bool((values >= 0).any() and not ((values < 0) | (values % 1 > 0)).any())


def _agree(values: Floats, codes: Floats, shuffled: Floats) -> bool:
    """Say whether two columns are equal in many more rows than they would be by chance."""
    chance = np.count_nonzero(values == shuffled)
    excess = np.count_nonzero(values == codes) - chance
    return bool(excess >= max(0.1 * np.count_nonzero(values >= 0), 4 * chance**0.5, 2))


def _overlap(values: Floats, codes: Floats, lengths: list[int]) -> bool:
    """Say whether most values are as long as the codes, and a fair share are among them."""
    filled = values[values >= 0]
    alike = np.isin(np.floor(np.log10(np.maximum(filled, 1))) + 1, lengths)
    return bool(alike.mean() >= 0.8 and np.isin(filled, codes).mean() >= 0.2)
