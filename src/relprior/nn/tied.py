"""The tied readout, under which evidence about one comparison counts for all of them."""

from typing import Self

import torch
from torch import Tensor, nn

from relprior.checks import whole_number
from relprior.nn.hugging_face import SelfInitialising
from relprior.nn.prior import Term, set_prior
from relprior.prior.layer_prior import LOOSE_SHARE
from relprior.prior.tied_readout import tied_weights
from relprior.relations import Relation, require_relation, require_width


class TiedReadout(SelfInitialising):
    """A linear layer that reads comparison units, then spare ones: weight = [μ + δ | free].

    For each output, the comparison units share one weight μ = 4·`shared`, which so learns faster
    than the rest, and each has a deviation δ (`deviation`) with an L1 prior at 0, of a tenth of
    `strength`. Both start at 0. The spare units' weights (`free`) and the bias start as those of
    `nn.Linear`, and have no prior.
    """

    def __init__(
        self, in_features: int, out_features: int, relation: Relation, strength: float = 1.0
    ) -> None:
        super().__init__()
        require_width(require_relation(relation), whole_number("in_features", in_features))
        linear = nn.Linear(in_features, whole_number("out_features", out_features))
        self._start(linear, 2 * relation.comparisons, strength)

    @classmethod
    def _like(cls, linear: nn.Linear, units: int, strength: float) -> Self:
        """Return a readout with the free weights and bias of `linear`, drawing none anew."""
        self = cls.__new__(cls)
        nn.Module.__init__(self)
        self._start(linear, units, strength)
        return self

    def _start(self, linear: nn.Linear, units: int, strength: float) -> None:
        weight = linear.weight.detach()
        self.out_features, self.in_features = weight.shape
        self.shared = nn.Parameter(torch.zeros_like(weight[:, :1]))
        self.deviation = nn.Parameter(torch.zeros_like(weight[:, :units]))
        self.free = nn.Parameter(weight[:, units:].clone())
        self.bias = linear.bias
        share = torch.tensor(LOOSE_SHARE, dtype=torch.float64, device="cpu")
        term = Term(torch.zeros_like(self.deviation, device="cpu"), share)
        set_prior(self, {"deviation": term}, strength, "l1")
        self._keep_start()

    def reset_parameters(self) -> None:
        """Set μ and δ to 0, and draw the free weights and the bias as `nn.Linear` does."""
        for tied in (self.shared, self.deviation):
            nn.init.zeros_(tied)
        for free in (self.free, self.bias):
            nn.init.uniform_(free, -(self.in_features**-0.5), self.in_features**-0.5)

    @property
    def weight(self) -> Tensor:
        """The weights of the `nn.Linear` that computes the same."""
        return torch.cat([tied_weights(self.shared, self.deviation), self.free], dim=1)

    def forward(self, units: Tensor) -> Tensor:
        return nn.functional.linear(units, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, tied={self.deviation.shape[1]}"
