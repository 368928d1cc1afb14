"""From lists of items to a trained committee, with the sizes that suit the data."""

from collections.abc import Hashable

import numpy as np
import torch

from relprior.models.sequences.committee import Committee
from relprior.models.sequences.items import Numbering
from relprior.models.sequences.network import Network, Shape
from relprior.models.sequences.training import Progress, train
from relprior.models.sequences.vocabulary import common_steps, vocabulary_of

# Below this many items, a narrow network overfits less, and three gain about 1% on one, in seconds.
_FEW_EVENTS, _FEW_ITEMS = 50_000, 2_000
_SHORT_WINDOW, _LONG_WINDOW = 256, 2048


@torch.inference_mode(False)
def learn(
    sequences: list[list[Hashable]],
    *,
    repeats: bool,
    window: int | None,
    hidden: int | None,
    networks: int | None,
    rng: np.random.Generator,
    device: torch.device,
    progress: Progress,
) -> tuple[Numbering, Committee, float]:
    """Return the known items' numbering, the networks, and the first one's held-out bits."""
    every = Numbering.of({item for each in sequences for item in each})
    tokens = [every.tokens(each) for each in sequences]
    vocabulary = vocabulary_of(tokens, window or _SHORT_WINDOW)
    small = sum(map(len, tokens)) < _FEW_EVENTS and len(vocabulary.known) < _FEW_ITEMS
    window = window or int(np.clip(len(vocabulary.known) // 2, _SHORT_WINDOW, _LONG_WINDOW))
    known, steps = torch.from_numpy(vocabulary.known), torch.from_numpy(common_steps(tokens))
    shape = Shape(known, steps, hidden or (64 if small else 128), window if repeats else 0)

    trained: list[tuple[Network, float]] = []
    count, before, latest = networks or (3 if small else 1), 0, 0

    def report(done: int, total: int) -> None:
        nonlocal latest
        latest = before + done
        progress(latest, before + total * (count - len(trained)))

    for _ in range(count):
        with torch.autocast(device.type, enabled=False):
            trained.append(train(tokens, vocabulary, shape, rng, device, report))
        before = latest

    # Only the known items are kept. Their new tokens have the same order as the old.
    numbering = Numbering(every.decimals, {})
    renumbered = numbering.tokens(every.items(vocabulary.known.tolist()))
    for network, _ in trained:
        network.cpu().known = torch.tensor(renumbered)
    return numbering, Committee(network for network, _ in trained), trained[0][1]
