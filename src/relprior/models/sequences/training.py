"""Training a sequence network until held-out sequences stop gaining."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from relprior.errors import DivergedError
from relprior.models.sequences.items import Tokens
from relprior.models.sequences.network import Network, Shape
from relprior.models.sequences.pieces import Batch, Piece, batch_of, cut, grouped
from relprior.models.sequences.vocabulary import Vocabulary, treated_as_new
from relprior.nn.penalty import penalty
from relprior.nn.repeats.matches import NOTHING

Progress = Callable[[int, int], object]

HELD_OUT = 0.1
# These were chosen on three Essen files that the benchmark does not use. The optimum is flat.
_RATE, _HEAD_RATE, _DECAY = 5e-3, 1e-2, 0.1
_SMALLEST_BATCH, _LARGEST_BATCH = 384, 2048
_LAST_ROUND = 0.15
"""The steps on all sequences, as a share of those before them."""
_PRECISION = 1.0
"""The head's prior as a sum over all events: its strength is this over their number."""
_MOST_HELD_OUT = 20_000
_MOST_LOGITS = 1 << 22
_ROUNDS, _PATIENCE, _LEAST_GAIN = 100, 4, 0.001
_SHORTEST_ROUND, _LONGEST_ROUND = 20, 150


@torch.enable_grad()
def train(
    sequences: Sequence[Tokens],
    vocabulary: Vocabulary,
    shape: Shape,
    rng: np.random.Generator,
    device: torch.device,
    progress: Progress,
) -> tuple[Network, float]:
    """Return the trained network, and its bits for each held-out item.

    What is returned, and scored, is a running mean of the weights, which needs no schedule for
    the rate. After the best round, a short one on all sequences takes in those held out.
    """
    events = sum(map(len, sequences))
    taught, held = split(sequences, rng)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(1 << 62)))
        network = Network(shape, _PRECISION / events).to(device, torch.float32)
    with torch.no_grad():
        counts = np.append(vocabulary.counts, events - vocabulary.counts.sum()) + 1.0
        network.readout.bias.copy_(torch.from_numpy(np.log(counts / counts.sum())))
    size = int(np.clip(events // 50, _SMALLEST_BATCH, _LARGEST_BATCH))
    size = min(size, _MOST_LOGITS // len(shape.known))
    trainer = _Trainer(network, sequences, vocabulary, size, rng)
    steps = int(np.clip(events // size, _SHORTEST_ROUND, _LONGEST_ROUND))
    untaught = ~np.isin(vocabulary.known, np.concatenate([sequences[s][a:b] for s, a, b in taught]))

    batches = trainer.batches(taught)
    best, best_round, least, gained = copy.deepcopy(trainer.mean), 0, math.inf, 0
    for done in range(_ROUNDS):
        for step, batch in enumerate(islice(batches, steps), done * steps + 1):
            trainer.step(batch, memory=steps * 2)
            progress(step, (gained + _PATIENCE + 2) * steps)
        bits = trainer.bits(held, untaught)
        if bits < least - max(_LEAST_GAIN * least, _LEAST_GAIN) or not done:
            gained = done
        if bits < least:
            best, best_round, least = copy.deepcopy(trainer.mean), done, bits
        if done - gained >= _PATIENCE:
            break

    network.load_state_dict(best.state_dict())
    trainer.mean = best
    last = math.ceil(steps * max(1, _LAST_ROUND * best_round))
    for more, batch in enumerate(islice(trainer.batches(taught + 2 * held), last), 1):
        trainer.step(batch, memory=steps * 2)
        progress(step + more, step + last)
    return trainer.mean, least


def split(sequences: Sequence[Tokens], rng: np.random.Generator) -> tuple[list[Piece], list[Piece]]:
    """Return pieces to learn from, and pieces to stop on.

    Whole sequences are held out. Where they are too few or too long for that, their ends are.
    """
    lengths = np.array([len(each) for each in sequences])
    wanted = min(HELD_OUT * lengths.sum(), _MOST_HELD_OUT)
    order = rng.permutation(len(lengths))
    order = order[lengths[order] <= 2 * wanted]
    chosen = order[: np.searchsorted(np.cumsum(lengths[order]), wanted) + 1]
    if lengths[order].sum() >= lengths.sum() / 2:
        ends = np.where(np.isin(np.arange(len(lengths)), chosen), 0, lengths)
    else:
        ends = lengths - np.ceil(lengths * wanted / lengths.sum()).astype(int)
    taught = [piece for i, end in enumerate(ends.tolist()) for piece in cut(i, 0, end)]
    held = [p for i, end in enumerate(ends.tolist()) for p in cut(i, end, len(sequences[i]))]
    return taught or held, held


class _Trainer:
    """Adam's steps on a network, and the running mean of its weights."""

    def __init__(
        self,
        network: Network,
        sequences: Sequence[Tokens],
        vocabulary: Vocabulary,
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self.network, self.mean = network, copy.deepcopy(network).requires_grad_(False)
        self.sequences, self.vocabulary, self.window = sequences, vocabulary, network.window
        self.size, self.rng, self.device, self.clock = size, rng, network.known.device, count(1)
        self.noise = torch.Generator(self.device).manual_seed(int(rng.integers(1 << 62)))
        head = set() if network.poll is None else set(network.poll.parameters())
        plain = [p for p in network.parameters() if p not in head]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in plain if p.ndim > 1], "weight_decay": _DECAY},
            {"params": [p for p in plain if p.ndim == 1]},
            {"params": [p for p in network.parameters() if p in head], "lr": _HEAD_RATE},
        ]
        fused = self.device.type in ("cpu", "cuda")
        self.optimizer = torch.optim.AdamW(groups, _RATE, weight_decay=0, fused=fused)

    def batches(self, pieces: Sequence[Piece]) -> Iterator[Batch]:
        """Yield batches for ever. Pieces meet others of like size, but not always the same."""
        while True:
            shuffled = [pieces[i] for i in self.rng.permutation(len(pieces))]
            share = max(64, self.size // 4)
            groups = [
                group
                for at in range(0, len(shuffled), share)
                for group in grouped(shuffled[at : at + share], self.size)
            ]
            for i in self.rng.permutation(len(groups)):
                yield batch_of(groups[i], self.sequences, self.window, self.device)

    def step(self, batch: Batch, memory: float) -> None:
        """Descend once, and move the mean, which looks back about `memory` steps at most."""
        as_new = treated_as_new(self.vocabulary.places, len(batch.pieces), self.rng)
        loss = self._nats(self.network, batch, as_new) / self.size
        if self.network.poll is not None:
            loss = loss + penalty(self.network.poll)
        self.optimizer.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise DivergedError("Training diverged. Fit again with another random_state.")
        self.optimizer.step()
        share = 1 / min(memory, 1 + next(self.clock) / 4)
        for mean, now in zip(self.mean.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(now.detach(), share)

    def bits(self, pieces: Sequence[Piece], as_new: np.ndarray) -> float:
        """Return the mean network's bits for each item of some pieces."""
        nats = 0.0
        for group in grouped(pieces, 4 * self.size):
            batch = batch_of(group, self.sequences, self.window, self.device)
            nats += float(self._nats(self.mean, batch, np.tile(as_new, (len(group), 1))))
        return nats / math.log(2) / sum(piece.size for piece in pieces)

    def _nats(self, network: Network, batch: Batch, as_new: np.ndarray) -> Tensor:
        marks = torch.from_numpy(as_new).to(self.device)
        noise = self.noise if network is self.network else None
        forecast = network(batch.tokens, batch.read, batch.targets.shape[1], marks, noise)
        log_p = forecast.log_p_of(batch.targets, network.columns(batch.targets, marks))
        return -log_p[batch.targets != NOTHING].sum()
