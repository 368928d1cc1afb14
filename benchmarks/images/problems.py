"""The four tasks of Webb, Sinha and Cohen (ESBN, arXiv 2012.14601), at their hardest holdout."""

from dataclasses import dataclass

import numpy as np
import torch
from glyphs import disturb
from torch import Tensor

from relprior.tasks.rule_patterns import RULES

# The number of training glyphs, and of training problems.
TASKS = {
    "same-different": (2, 4),
    "match-to-sample": (5, 480),
    "distribution-of-three": (5, 360),
    "identity-rules": (5, 8640),
}
SHOWINGS = 9  # Of each glyph in a pool: one for each slot of the longest problem.


@dataclass(frozen=True)
class Problems:
    glyphs: Tensor  # (glyphs, 32, 32)
    indices: Tensor  # (problems, slots): which glyph stands in each slot
    labels: Tensor  # (problems,)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor) -> "Problems":
        return Problems(self.glyphs, self.indices[rows], self.labels[rows])


def split(task: str, glyphs: Tensor, seed: int, tests: int) -> tuple[Problems, Problems]:
    """Training problems made of a few of the glyphs, and `tests` problems made of the others."""
    rng = np.random.default_rng(seed)
    seen, examples = TASKS[task]
    glyphs = glyphs[rng.permutation(len(glyphs))]

    def draw(glyphs: Tensor, count: int) -> Problems:
        indices, labels = RULES[task].draw(rng, len(glyphs), count)
        return Problems(glyphs, torch.tensor(indices).long(), torch.tensor(labels).long())

    train = draw(glyphs[:seen], examples)
    # Two glyphs make just four problems. Without one, a single slot could give the answer.
    while seen == 2 and len(train.indices.unique(dim=0)) < examples:
        train = draw(glyphs[:seen], examples)
    return train, draw(glyphs[seen:], tests)


def show(problems: Problems, noisy: bool, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """The images to encode, and for each problem and slot the index of its image.

    Noisy problems share a fresh pool of showings, which is far cheaper to encode than an image
    for every slot of every problem. No showing appears twice in one problem.
    """
    if not noisy:
        return problems.glyphs, problems.indices
    count, slots = problems.indices.shape
    pool = disturb(problems.glyphs.repeat_interleave(SHOWINGS, dim=0), generator)
    showing = torch.rand(count, SHOWINGS, generator=generator).argsort(dim=1)[:, :slots]
    return pool, problems.indices * SHOWINGS + showing
