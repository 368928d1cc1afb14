"""Sequences cut into pieces of one size, so that time and memory grow in step with their length.

The recurrent layer starts afresh a little before each piece, in training and in use alike. So it
never meets a state that only a very long sequence would lead to. The head sees its whole window.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from relprior.models.sequences.items import Tokens
from relprior.nn.repeats.matches import NOTHING
from relprior.nn.repeats.voter import CONTEXT

PIECE = 192
RUN_UP = 32
"""How many items before a piece the recurrent layer reads."""


class Piece(NamedTuple):
    """The items from `start` up to `end` of one sequence, which are to be predicted."""

    sequence: int
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def run_up(self) -> int:
        return min(self.start, RUN_UP)


class Batch(NamedTuple):
    """Pieces with one run-up. The last of `tokens` come just before the `targets`."""

    pieces: Sequence[Piece]
    tokens: Tensor
    targets: Tensor  # NOTHING after the end of a piece.
    read: int


def cut(sequence: int, start: int, end: int) -> list[Piece]:
    """Return the pieces that cover a stretch of a sequence."""
    return [Piece(sequence, at, min(at + PIECE, end)) for at in range(start, end, PIECE)]


def last_piece(sequence: int, length: int) -> Piece:
    """Return the piece that ends with the item after a sequence, as `cut` would make it."""
    return Piece(sequence, length - length % PIECE, length + 1)


def grouped(pieces: Sequence[Piece], most: int) -> Iterator[list[Piece]]:
    """Yield pieces of one run-up and like size, with about `most` items in each group."""
    ordered = sorted(pieces, key=lambda piece: (piece.run_up, -piece.size))
    for _, alike in groupby(ordered, key=lambda piece: piece.run_up):
        group: list[Piece] = []
        for piece in alike:
            if group and len(group) * group[0].size >= most:
                yield group
                group = []
            group.append(piece)
        yield group


def batch_of(
    pieces: Sequence[Piece],
    sequences: Sequence[Tokens],
    window: int,
    device: torch.device | str = "cpu",
) -> Batch:
    """Return a group of pieces as tensors, with all that the network reads before them."""
    steps = max(piece.size for piece in pieces)
    before = min(max(window + CONTEXT, RUN_UP + 1), max(piece.start for piece in pieces)) + 1
    rows = np.full((len(pieces), before + steps), NOTHING)
    for row, (sequence, start, end) in zip(rows, pieces, strict=True):
        first = max(start - before, 0)
        there = sequences[sequence][first:end]
        row[first - start + before :][: len(there)] = there
    both = torch.from_numpy(rows).to(device)
    return Batch(pieces, both[:, :-1], both[:, before:], pieces[0].run_up + steps)
