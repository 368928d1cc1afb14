"""Records as the codes of their values, and those values as blocks of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.records.features.blocks import Block, Lookup, block_of, joined_keys
from relprior.records.features.cells import cell_keys
from relprior.records.features.fields import Field
from relprior.records.features.hashing import distinct, feature_keys
from relprior.records.features.values import Values
from relprior.records.features.vectors import Vectors, search_vectors
from relprior.records.features.views import VIEWS_OF
from relprior.records.tables import Tables

JOINED_VIEWS = ("codes", "numerals")
"""The views of all fields together, which find a number that stands in the wrong column."""


@dataclass(frozen=True, eq=False)
class Encoded:
    """The records of all the sides, as blocks."""

    tables: Tables
    codes: NDArray[np.int32]
    """(records, fields): each value's place among its field's sorted values, or −1 if blank."""
    points: tuple[NDArray[np.float64] | None, ...]
    """`Values.points` of each field."""
    blocks: tuple[Block, ...]
    cells: tuple[Block, ...]
    """A block of grid cells for each field that has points. Only the search vectors hold them."""
    content: NDArray[np.int32]
    """Each record's place among the distinct rows of `codes`, sorted, whatever its side."""
    rank: NDArray[np.intp]
    """Each record's place when sorted by content and id. Ties are broken by it, not by row."""
    original: NDArray[np.intp]
    """For each record, the first by rank in its table, or pool, that has the same content.

    Two records of a distinct table never have one original.
    """

    @property
    def fields(self) -> list[int]:
        """The field of each block."""
        return [block.field for block in self.blocks]

    @property
    def first_blocks(self) -> NDArray[np.intp]:
        """The first block of each field, which holds its words or its whole value."""
        return np.unique(self.fields, return_index=True)[1]

    @cached_property
    def vectors(self) -> Vectors:
        """The search vector of each content."""
        return search_vectors([*self.blocks, *self.cells], _holders(self.content, self.rank))

    def rarities(self) -> tuple[Lookup, ...]:
        """Return what `encode` needs to weigh other records alike: the blocks, then the cells."""
        return tuple(
            Lookup(block.hashes[block.rarity < 1], block.rarity[block.rarity < 1])
            for block in (*self.blocks, *self.cells)
        )


def layout(fields: Sequence[Field]) -> list[tuple[int, str]]:
    """Return the field and the view of each block."""
    views = [*(VIEWS_OF[field.kind] for field in fields), JOINED_VIEWS]
    return [(field, view) for field, names in enumerate(views) for view in names]


def encode(
    tables: Tables,
    fields: Sequence[Field],
    values: Sequence[Values],
    rarities: Sequence[Lookup] | None = None,
) -> Encoded:
    """Encode the records. Rarity is counted in these tables, unless it is given."""
    codes = [_codes(each.text) for each in values]
    content, rank, original = _sorted(tables, codes)
    originals = distinct(original)  # A copy makes nothing commoner.
    lookups = repeat(None) if rarities is None else iter(rarities)
    codes_of = [*codes, content]

    def block(field: int, view: str, keys: NDArray[np.int64]) -> Block:
        return block_of(field, view, codes_of[field], keys, originals, next(lookups))

    blocks: list[Block] = []
    for field, each in enumerate(values):
        texts = each.text[_holders(codes[field], rank)].append(pl.Series([""]))
        blocks += [block(field, v, feature_keys(texts, v)) for v in VIEWS_OF[fields[field].kind]]
    records = _holders(content, rank)
    blocks += [block(len(fields), v, joined_keys(blocks, v, records)) for v in JOINED_VIEWS]
    cells = tuple(
        block(field, "cells", cell_keys(points[_holders(codes[field], rank)], fields[field].kind))
        for field, (_, points) in enumerate(values)
        if points is not None
    )
    points = tuple(each.points for each in values)
    table = np.column_stack(codes)
    return Encoded(tables, table, points, tuple(blocks), cells, content, rank, original)


def _holders(codes: NDArray[np.int32], rank: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return for each code from 0 up the first record by rank that has it."""
    first, record = np.full(codes.max() + 2, len(rank) - 1), np.empty_like(rank)
    np.minimum.at(first, codes, rank)
    record[rank] = np.arange(len(rank))
    return record[first[:-1]]


def _codes(text: pl.Series) -> NDArray[np.int32]:
    known = text.filter(text != "").unique().sort()
    numbers = np.arange(len(known), dtype=np.int32)
    return text.replace_strict(known, numbers, default=-1, return_dtype=pl.Int32).to_numpy().copy()


def _sorted(tables: Tables, codes: Sequence[NDArray]) -> tuple[NDArray, NDArray, NDArray]:
    """Return each record's content, its rank and its original."""
    columns = {str(field): each for field, each in enumerate(codes)}
    ids, side = tables.ids.str.to_lowercase(), tables.turns
    if tables.pooled:  # By name, so that the order of the tables breaks no tie.
        side = np.argsort(np.argsort([each.name for each in tables.sides]))[side]
    apart = np.array([each.distinct for each in tables.sides])[tables.turns]
    frame = pl.DataFrame({**columns, "id": ids, "side": side, "apart": apart}).with_row_index()
    frame = frame.sort(*columns, "id", "side", maintain_order=True)
    rank = np.argsort(frame["index"].to_numpy())
    frame = frame.with_columns(content=pl.struct(*columns).rle_id().cast(pl.Int32))
    if tables.pooled:
        frame = frame.with_columns(
            side=pl.int_range(pl.len()).over("content", "side") * pl.col("apart")
        )
    original = frame.select(pl.first("index").over("content", "side")).to_series().to_numpy()
    return frame["content"].to_numpy()[rank], rank, original.astype(np.intp)[rank]
