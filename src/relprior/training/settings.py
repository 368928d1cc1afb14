"""One frozen description of a training run, which both trainers follow."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.checks import one_of, real_number, whole_number
from relprior.errors import InputError
from relprior.network import Fusion, Layer, Network
from relprior.prior.defaults import LOOSE_SHARE as LOOSE_SHARE
from relprior.prior.defaults import SPARE_UNITS as SPARE_UNITS
from relprior.prior.norms import REDUCTIONS
from relprior.relations import Relation, require_relation, require_width

Norm = Literal["l1", "l2"]

METHODS = ("standard", "early-fusion", "mid-fusion", "erbp-l1", "erbp-l2", "tied")
FUSIONS: dict[str, Fusion] = {"early-fusion": "early", "mid-fusion": "mid"}
NORMS: dict[str, Norm] = {"erbp-l1": "l1", "erbp-l2": "l2", "tied": "l1"}
"""The methods that have a prior, and its norm."""
OPTIMIZERS = ("adam", "sgd")

FREE_UNITS = 128
"""The width of the layers that follow the match units."""
HELD = 30.0
"""From this strength on, the two levels of a prior on items are held at their defaults."""

"""Under "tied", the strength on the spare units and the readout's deviations, as a share of λ."""

TIED_GAIN = 4
"""μ is this multiple of the parameter that is trained, so the data moves it before the rest."""

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8

MAX_DEPTH = 64
MAX_WEIGHTS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the data that decides how a training run ends.

    The loss of a batch is its mean cross entropy plus, for ERBP, strength·Σ|W − D| or
    strength·Σ(W − D)² over the first layer's weights and biases. `reduction="mean"` divides that
    sum by the number of its terms. `truncate` lets a narrow layer take the first rows of D, as the
    paper's grid requires.

    "tied" starts at D, ties the readout, and applies its L1 prior as a proximal step. At strength
    0 it has no prior of any kind, and is a standard network but for its falling learning rate.
    On a relation among items it has match units in place of a tied readout, and `depth` counts
    the free layers after them.
    """

    relation: Relation
    method: str
    hidden: int
    depth: int = 1
    strength: float = 1.0
    reduction: str = "sum"
    optimizer: str = "adam"
    lr: float = 0.01
    epochs: int = 20
    batch_size: int = 1
    seed: int = 0
    truncate: bool = False

    def __post_init__(self) -> None:
        require_relation(self.relation)
        one_of("method", self.method, METHODS)
        whole_number("hidden", self.hidden)
        whole_number("depth", self.depth, most=MAX_DEPTH)
        real_number("strength", self.strength)
        one_of("reduction", self.reduction, REDUCTIONS)
        one_of("optimizer", self.optimizer, OPTIMIZERS)
        real_number("lr", self.lr, positive=True)
        whole_number("epochs", self.epochs)
        whole_number("batch_size", self.batch_size)
        whole_number("seed", self.seed, least=0)
        if self.norm and (self.two_level or not self.truncate):
            require_width(self.relation, self.hidden)
        self._shapes(classes=2)

    @property
    def norm(self) -> Norm | None:
        """The norm of the prior, or None for a method without one."""
        return NORMS.get(self.method)

    @property
    def divisor(self) -> int:
        """What the reduction divides the strength by."""
        return self.hidden * (self.relation.in_features + 1) if self.reduction == "mean" else 1

    @property
    def truncated(self) -> bool:
        """Whether the first layer is too narrow for all the rows of D."""
        return self.norm is not None and self.hidden < 2 * self.relation.comparisons

    @property
    def two_level(self) -> bool:
        """Whether match units follow the comparison units."""
        return self.method == "tied" and self.strength > 0 and bool(self.relation.matches)

    @property
    def held(self) -> bool:
        """Whether the two levels stay at their defaults, so that only the free layers are trained.

        Adam could not move them against such a prior, and training them is most of the work.
        """
        return self.two_level and self.strength >= HELD * self.divisor

    @property
    def tied_units(self) -> int:
        """How many units of the first layer share their readout."""
        tied = self.method == "tied" and self.strength > 0 and not self.two_level
        return min(self.hidden, 2 * self.relation.comparisons) if tied else 0

    @property
    def cools(self) -> bool:
        """Whether the learning rate falls toward 0 over the second half of the epochs.

        At a constant rate, the noise of the last batches would leave weights off their defaults.
        """
        return self.method == "tied"

    def rates(self, start: int, stop: int) -> NDArray[np.float64]:
        """Return the learning rate of each epoch in range(start, stop)."""
        to_go = 1 - np.arange(start, stop) / self.epochs
        return self.lr * (np.minimum(1, 2 * to_go) if self.cools else np.ones_like(to_go))

    def default_matrix(self) -> NDArray[np.float32]:
        """Return the mean of the prior on the first layer's weights."""
        width = max(self.hidden, 2 * self.relation.comparisons)
        return self.relation.default_matrix(width)[: self.hidden]

    def initial_network(self, classes: int, dtype: DTypeLike = np.float32) -> Network:
        """Draw weights as PyTorch's Linear does: uniform within ±1/√inputs."""
        rng = np.random.default_rng([self.seed, 1])
        layers = []
        for outputs, inputs in self._shapes(classes):
            bound = inputs**-0.5
            weight = rng.uniform(-bound, bound, (outputs, inputs)).astype(dtype)
            layers.append(Layer(weight, rng.uniform(-bound, bound, outputs).astype(dtype)))
        return Network(tuple(layers), self.relation, FUSIONS.get(self.method))

    def shuffler(self) -> np.random.Generator:
        """Return the generator whose successive permutations order the rows of each epoch."""
        return np.random.default_rng([self.seed, 2])

    def _shapes(self, classes: int) -> list[tuple[int, int]]:
        widths = [self.hidden] * self.depth
        if self.two_level:
            spare = self.hidden - 2 * self.relation.comparisons
            widths = [self.hidden, len(self.relation.matches) + spare] + [FREE_UNITS] * self.depth
        inputs = [self.relation.in_features, *widths]
        if self.method in FUSIONS:
            inputs[0 if FUSIONS[self.method] == "early" else 1] += self.relation.comparisons
        shapes = list(zip([*widths, classes], inputs, strict=True))
        weights = sum(int(rows) * int(columns) for rows, columns in shapes)
        if weights > MAX_WEIGHTS:
            raise InputError(
                f"A network of {self.relation.in_features:,} inputs, width {self.hidden:,} and "
                f"depth {self.depth} has {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
                "Use fewer features or a smaller network."
            )
        return shapes
