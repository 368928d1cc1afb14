"""What held-out rows say of a plan: its loss, how sure to make it, and which units matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from relprior.models.table.network.ensemble import Member, run
from relprior.models.table.network.members import LEVELS, Examples

SHARPEST = 4.0
MOST_SHUFFLED = 4000
"""Rows on which an importance is measured. Fewer are shuffled several times over."""


class Trial(NamedTuple):
    """A network for each fold, with the rows that it did not see."""

    members: Sequence[Member]
    held: Sequence[Examples]
    sharpness: float
    """The factor on the logits that calibrates them."""
    losses: NDArray[np.float64]
    """Each row's cross entropy after that, times its weight over the mean weight."""

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def beats(self, other: "Trial", errors: float) -> bool:
        """Say whether its loss is lower by so many standard errors, and by 0.001 or more."""
        lead = other.losses - self.losses
        return bool(lead.mean() > max(errors * lead.std() / np.sqrt(len(lead)), 0.001))

    def importance(self, units: NDArray[np.intp], seed: int) -> tuple[float, float]:
        """Return what the right class's probability loses if some units are shuffled among rows.

        That is the mean over the held-out rows, and its standard error.
        """
        rng, drops = np.random.default_rng(seed), []
        share = MOST_SHUFFLED // len(self.held)
        for member, examples in zip(self.members, self.held, strict=True):
            rows = examples.rows[:share]
            inputs, y = examples.units[rows] / np.float32(LEVELS), examples.y[rows]
            before, after = self._right(member, inputs, y), []
            for _ in range(min(share // len(rows), 8)):
                inputs[:, units] = inputs[np.ix_(rng.permutation(len(rows)), units)]
                after.append(self._right(member, inputs, y))
            weights = examples.weights[rows] / examples.weights[rows].mean()
            drops.append(weights * (before - np.mean(after, axis=0)))
        drop = np.concatenate(drops)
        return float(drop.mean()), float(drop.std() / np.sqrt(len(drop)))

    def _right(self, member: Member, inputs: NDArray, y: NDArray) -> NDArray:
        return softmax(self.sharpness * run(member, inputs), axis=1)[np.arange(len(y)), y]


def trial_of(members: Sequence[Member], held: Sequence[Examples]) -> Trial:
    """Score each network on its held-out rows, after scaling their logits to fit those best."""
    pairs = zip(members, held, strict=True)
    logits = np.concatenate([rows.logits(member) for member, rows in pairs], dtype=np.float64)
    rows = np.concatenate([examples.rows for examples in held])
    y, weights = held[0].y[rows], held[0].weights[rows] / held[0].weights[rows].mean()

    def losses(sharpness: float, doubt: float = 0) -> NDArray[np.float64]:
        logs = log_softmax(sharpness * logits, axis=1)
        return -weights * ((1 - doubt) * logs[np.arange(len(y)), y] + doubt * logs.mean(axis=1))

    # As in Platt's scaling, n rows without a mistake leave a doubt of about 1 / n.
    best = minimize_scalar(
        lambda sharpness: losses(sharpness, 1 / (len(y) + 2)).mean(),
        bounds=(1 / SHARPEST, SHARPEST),
        options={"xatol": 0.01},
    )
    return Trial(members, held, float(best.x), losses(best.x))
