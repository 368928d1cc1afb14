"""What counts as the same word, and the bits that stand for it.

Model files name this scheme, so any change to a spelling or a code needs a new name.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SCHEME = "nfkc-sha256-64"
WIDTH = 64
"""Two words differ in about 32 bits, and in 8 or fewer with a probability of 3·10⁻¹⁰."""

_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\ufeff"))


def spelling(cell: str, *, match_case: bool) -> str:
    """Return the one spelling of a word, whatever its spacing and Unicode form."""
    word = unicodedata.normalize("NFKC", cell.translate(_INVISIBLE))
    if not match_case:
        word = unicodedata.normalize("NFKC", word.casefold())  # Folding can decompose a letter.
    # A program may export one column of whole numbers as 1.0, and another as 1.
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(word.split()))


def codes(words: Sequence[str]) -> NDArray[np.uint8]:
    """Return the first bits of each word's SHA-256, with shape (words, WIDTH)."""
    digests = (hashlib.sha256(word.encode(errors="surrogatepass")).digest() for word in words)
    packed = b"".join(digest[: WIDTH // 8] for digest in digests)
    return np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, WIDTH)
