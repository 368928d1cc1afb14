"""One frozen description of a training run, which every trainer follows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.checks import one_of, real_number, whole_number
from relprior.errors import InputError
from relprior.network import FUSED_LAYER, Layer, Network
from relprior.prior.methods import HELD, METHODS, Method, method_on
from relprior.prior.penalty import REDUCTIONS
from relprior.relations import Relation, require_relation, require_width

OPTIMIZERS = ("adam", "sgd")
ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8

MAX_DEPTH = 64
MAX_WEIGHTS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the data that decides how a training run ends.

    `method` is a record of `prior/methods.py`, or its name. At strength 0 it has no prior of any
    kind. The loss of a batch is its mean cross entropy, plus the prior. `truncate` lets a narrow
    layer take the first rows of D, as the paper's grid requires.
    """

    relation: Relation
    method: str | Method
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
        if not isinstance(self.method, Method):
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
        if self.definition.priors and (self.two_level or not self.truncate):
            require_width(self.relation, self.hidden)
        self._shapes(classes=2)

    @property
    def definition(self) -> Method:
        """The method's record."""
        if isinstance(self.method, Method):
            return self.method
        return method_on(self.method, self.relation)

    @property
    def divisor(self) -> int:
        """What the reduction divides the strength by."""
        return self.hidden * (self.relation.in_features + 1) if self.reduction == "mean" else 1

    @property
    def truncated(self) -> bool:
        """Whether the first layer is too narrow for all the rows of D."""
        return bool(self.definition.priors) and self.hidden < 2 * self.relation.comparisons

    @property
    def two_level(self) -> bool:
        """Whether match units follow the comparison units."""
        return self.definition.levels > 0 and self.strength > 0

    @property
    def held(self) -> bool:
        """Whether the two levels stay at their defaults, so that only the free layers are trained.

        Adam could not move them against such a prior, and training them is most of the work.
        """
        return self.two_level and self.strength >= HELD * self.divisor

    def rates(self, start: int, stop: int) -> NDArray[np.float64]:
        """Return the learning rate of each epoch in range(start, stop)."""
        to_go = 1 - np.arange(start, stop) / self.epochs
        share = np.minimum(1, 2 * to_go) if self.definition.cools else np.ones_like(to_go)
        return self.lr * share

    def initial_network(self, classes: int, dtype: DTypeLike = np.float32) -> Network:
        """Draw weights as PyTorch's Linear does: uniform within ±1/√inputs."""
        rng = np.random.default_rng([self.seed, 1])
        layers = []
        for outputs, inputs in self._shapes(classes):
            bound = inputs**-0.5
            weight = rng.uniform(-bound, bound, (outputs, inputs)).astype(dtype)
            layers.append(Layer(weight, rng.uniform(-bound, bound, outputs).astype(dtype)))
        return Network(tuple(layers), self.relation, self.definition.fusion)

    def shuffler(self) -> np.random.Generator:
        """Return the generator whose successive permutations order the rows of each epoch."""
        return shuffler_of(self.seed)

    def _shapes(self, classes: int) -> list[tuple[int, int]]:
        method, widths = self.definition, [self.hidden] * self.depth
        if self.strength:
            widths = method.widths(self.relation, self.hidden, self.depth)
        inputs = [self.relation.in_features, *widths]
        if method.fusion:
            inputs[FUSED_LAYER[method.fusion]] += self.relation.comparisons
        shapes = list(zip([*widths, classes], inputs, strict=True))
        weights = sum(int(rows) * int(columns) for rows, columns in shapes)
        if weights > MAX_WEIGHTS:
            raise InputError(
                f"A network of {self.relation.in_features:,} inputs, width {self.hidden:,} and "
                f"depth {self.depth} has {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. "
                "Use fewer features or a smaller network."
            )
        return shapes


def shuffler_of(seed: int) -> np.random.Generator:
    """Return `Settings.shuffler`, which depends on the seed alone."""
    return np.random.default_rng([seed, 2])
