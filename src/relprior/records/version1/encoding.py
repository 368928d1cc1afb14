"""Records as sparse binary vectors, with a weight for each feature that says how rare it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from relprior.records.features.fields import Field
from relprior.records.tables import Tables
from relprior.records.version1.values import GAPS, canonical
from relprior.records.version1.views import JOINED_VIEWS, VIEWS, VIEWS_OF

HASHES = 2**22


class Lookup(NamedTuple):
    """A number for each of some features, whose hashes ascend."""

    hashes: NDArray[np.int32]
    values: NDArray[np.float32]

    def get(self, hashes: NDArray[np.int32], default: float) -> NDArray[np.float32]:
        found = np.full(len(hashes), default, np.float32)
        _, asked, known = np.intersect1d(hashes, self.hashes, True, return_indices=True)
        found[asked] = self.values[known]
        return found


@dataclass(frozen=True, eq=False)
class Block:
    """One view of one field. The field after the last is all of them joined."""

    field: int
    view: str
    features: sparse.csr_array
    """Of shape (records, len(hashes)): true where a record has a feature."""
    hashes: NDArray[np.int32]
    rarity: NDArray[np.float32]
    """Each feature's inverse document frequency, from near 0 to 1 for one that occurs once."""


@dataclass(frozen=True, eq=False)
class Encoded:
    """The records of one or two tables, as blocks."""

    tables: Tables
    blocks: tuple[Block, ...]
    rank: NDArray[np.intp]
    """Each record's place when sorted by content and id. Ties are broken by it, not by row."""
    original: NDArray[np.intp]
    """For each record, the first by rank in its table that has the same content."""

    @property
    def fields(self) -> list[int]:
        """The field of each block."""
        return [block.field for block in self.blocks]

    @property
    def first_blocks(self) -> NDArray[np.intp]:
        """The first block of each field, which holds its words or its whole value."""
        return np.unique(self.fields, return_index=True)[1]


def layout(fields: Sequence[Field]) -> list[tuple[int, str]]:
    """Return the field and the view of each block."""
    views = [*(VIEWS_OF[field.kind] for field in fields), JOINED_VIEWS]
    return [(field, view) for field, names in enumerate(views) for view in names]


def encode(tables: Tables, fields: Sequence[Field], rarities: Sequence[Lookup]) -> Encoded:
    """Encode the records. A feature whose rarity is not given has rarity 1."""
    values = _without_gaps([canonical(field.kind, field.columns(tables)) for field in fields])
    rank, original = _sorted(tables, values)
    blocks = []
    for number, (field, view, hashed) in enumerate(_hashed_blocks(fields, values)):
        features, hashes = without_empty_columns(hashed)
        rarity = rarities[number].get(hashes, default=1)
        blocks.append(Block(field, view, features, hashes, rarity))
    return Encoded(tables, tuple(blocks), rank, original)


def without_empty_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, NDArray[np.int32]]:
    """Return the columns in use, and where they stood."""
    # Asked for counts, NumPy sorts, which is many times faster here than its hash table.
    used = np.unique(matrix.indices, return_counts=True)[0].astype(np.int32)
    place = np.empty(matrix.shape[1], np.int32)
    place[used] = np.arange(len(used))
    parts = matrix.data, place[matrix.indices], matrix.indptr
    return sparse.csr_array(parts, shape=(matrix.shape[0], len(used))), used


def _without_gaps(values: Sequence[pl.Series]) -> list[pl.Series]:
    """Blank the records that say nothing but NULL, NULL, or unknown. One Null may be a name."""
    frame = pl.DataFrame({str(i): each for i, each in enumerate(values)})
    said = pl.concat_list(pl.all()).list.filter(pl.element() != "")
    word = said.list.first()
    gap = (
        (said.list.n_unique() == 1)
        & word.is_in(GAPS)
        & ((said.list.len() > 1) | (word == "unknown"))
    )
    blank = frame.select(gap.fill_null(False)).to_series()
    return [each.set(blank, "") for each in values]


def _sorted(tables: Tables, values: Sequence[pl.Series]) -> tuple[NDArray, NDArray]:
    """Return each record's rank and its original."""
    content = {str(i): each for i, each in enumerate(values)}
    ids = pl.concat([side.ids for side in tables.sides]).str.to_lowercase()
    frame = pl.DataFrame({**content, "id": ids}).with_row_index()
    frame = frame.sort(*content, "id", maintain_order=True)
    on_right = pl.col("index") >= tables.right.first
    original = frame.select(pl.first("index").over(*content, on_right.alias("side"))).to_series()
    rank = np.argsort(frame["index"].to_numpy())
    return rank, original.to_numpy().astype(np.intp)[rank]


def _hashed_blocks(
    fields: Sequence[Field], values: Sequence[pl.Series]
) -> Iterator[tuple[int, str, sparse.csr_array]]:
    nothing = sparse.csr_array((len(values[0]), HASHES), dtype=bool)
    joined = dict.fromkeys(JOINED_VIEWS, nothing)
    for field, view in layout(fields):
        if field == len(fields):
            yield field, view, joined.pop(view)
            continue
        hashed = _hashed(values[field], view)
        if view in joined:
            joined[view] = joined[view] + hashed
        yield field, view, hashed


def _hashed(values: pl.Series, view: str) -> sparse.csr_array:
    hasher = FeatureHasher(HASHES, input_type="string", dtype=np.float32, alternate_sign=False)
    distinct = hasher.transform(map(VIEWS[view], values.unique().sort()))
    return sparse.csr_array(distinct, dtype=bool)[values.rank("dense").to_numpy() - 1]
