"""What trained networks say about sequences: surprise, the expected item, and the next one.

An item that they do not know gets the head's votes while it is in the window. Once it has
left, it is forgotten, and such items divide FORGOTTEN of the share for new items among them. So
the known items, a sequence's own and one more that stands for all others never sum to more than 1.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from relprior.models.sequences.committee import Committee
from relprior.models.sequences.items import Tokens
from relprior.models.sequences.network import Forecast, index_in
from relprior.models.sequences.pieces import Batch, Piece, batch_of, cut, grouped, last_piece
from relprior.nn.repeats.matches import number

FORGOTTEN = 0.25
_MOST_LOGITS, _MOST_STEPS = 1 << 22, 8192


class Reading(NamedTuple):
    """For each position of a sequence: the likeliest token, its probability, and the surprise."""

    expected: Tokens
    probability: NDArray[np.float64]
    surprise: NDArray[np.float64]


@torch.no_grad()
def read(
    committee: Committee, sequences: Sequence[Tokens], progress: Callable[[int, int], object]
) -> list[Reading]:
    """Return the reading of each sequence."""
    readings = [Reading(np.empty_like(s), np.empty(len(s)), np.empty(len(s))) for s in sequences]
    shares = [_new_shares(committee, each) for each in sequences]
    pieces = [piece for i, each in enumerate(sequences) for piece in cut(i, 0, len(each))]
    done, total = 0, sum(map(len, sequences))
    for batch in _batches(committee, pieces, sequences):
        forecast = committee(batch.tokens, batch.read, batch.targets.shape[1])
        share = np.ones(batch.targets.shape, np.float32)
        for row, (i, start, end) in zip(share, batch.pieces, strict=True):
            row[: end - start] = shares[i][start:end]
        log_p = forecast.log_p_of(
            batch.targets,
            index_in(committee.known, batch.targets),
            torch.from_numpy(share),
        )
        found = *_likeliest(committee, forecast), log_p.abs() / math.log(2)
        for field, rows in enumerate(each.numpy() for each in found):
            for row, (i, start, end) in zip(rows, batch.pieces, strict=True):
                readings[i][field][start:end] = row[: end - start]
        progress(done := done + sum(piece.size for piece in batch.pieces), total)
    return readings


@torch.no_grad()
def next_items(
    committee: Committee, prefixes: Sequence[Tokens]
) -> Iterator[tuple[int, Tokens, NDArray]]:
    """Yield each prefix's index, the tokens that can come next, and their probabilities."""
    known = committee.known.numpy()
    pieces = [last_piece(i, len(prefix)) for i, prefix in enumerate(prefixes)]
    by_size = defaultdict(list)
    for piece in pieces:
        by_size[piece.size].append(piece)
    for alike in by_size.values():
        for batch in _batches(committee, alike, prefixes):
            forecast = committee(batch.tokens, batch.read, 1)
            rows = (each[:, 0].numpy() for each in forecast)
            for (i, _, _), log_p, others, p_others in zip(batch.pieces, *rows, strict=True):
                p, voted = np.exp(log_p.astype(np.float64)), p_others > 0
                older, recent = np.split(prefixes[i], [max(len(prefixes[i]) - committee.window, 0)])
                forgotten = np.setdiff1d(older[~np.isin(older, known)], recent)
                each = (
                    ~np.isin(forgotten, others[voted]) * FORGOTTEN * p[-1] / (len(forgotten) or 1)
                )
                unknown, which = np.unique(np.r_[others[voted], forgotten], return_inverse=True)
                summed = np.bincount(which, np.r_[p_others[voted], each])
                yield i, np.r_[known, unknown], np.r_[p[:-1], summed]


def _batches(
    committee: Committee, pieces: Sequence[Piece], sequences: Sequence[Tokens]
) -> Iterator[Batch]:
    size = min(_MOST_LOGITS // (len(committee.known) + committee.window), _MOST_STEPS)
    for group in grouped(pieces, size):
        yield batch_of(group, sequences, committee.window)


def _likeliest(committee: Committee, forecast: Forecast) -> tuple[Tensor, Tensor]:
    """Return each step's likeliest token that is known or in the window, and its probability."""
    log_p, column = forecast.log_p[..., :-1].max(2)
    token, p = committee.known[column], log_p.exp()
    rivalled = forecast.p_others.sum(2) > p
    if rivalled.any():
        numbers, distinct = number(forecast.others[rivalled])
        sums = p.new_zeros(distinct.shape).scatter_add_(1, numbers, forecast.p_others[rivalled])
        most, place = sums.max(1)
        rival = distinct.gather(1, place[:, None])[:, 0]
        token[rivalled] = torch.where(most > p[rivalled], rival, token[rivalled])
        p[rivalled] = most.maximum(p[rivalled])
    return token, p


def _new_shares(committee: Committee, tokens: Tokens) -> NDArray[np.float64]:
    """Return how much of the share for new items each position's item gets, if it is unknown."""
    unknown = index_in(committee.known, torch.from_numpy(tokens)) < 0
    at = np.flatnonzero(unknown.numpy())
    at = at[np.argsort(tokens[at], kind="stable")]
    recurs = np.r_[tokens[at[1:]] == tokens[at[:-1]], False][: len(at)]
    following = np.where(recurs, np.roll(at, -1), len(tokens))
    lapses = following - at > committee.window
    change = np.zeros(len(tokens) + 2)
    np.add.at(change, at[lapses] + committee.window + 1, 1)
    np.add.at(change, following[lapses] + 1, -1)
    forgotten = change.cumsum()[: len(tokens)]
    shares = np.where(forgotten > 0, 1 - FORGOTTEN, 1.0)
    shares[following[recurs]] = 0
    returning = following[recurs & lapses]
    shares[returning] = FORGOTTEN / forgotten[returning]
    return shares
