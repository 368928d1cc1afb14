"""Match units: two layers whose priors make one output for each pair of items, 1 if they match."""

from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.network import Layer
from relprior.nn.hugging_face import SelfInitialising
from relprior.nn.prior import Term, move_default, set_prior
from relprior.prior import match_units
from relprior.prior.layer_prior import SPARE_UNITS, with_spare_units
from relprior.relations import Relation, require_relation, sizes


class MatchUnits(SelfInitialising):
    """Two ordinary layers, each with a ReLU, that start out finding which items are the same.

    `comparisons` has its prior at D. `matches` has one unit for each pair of items, with its prior
    at relu(1 − d / reach), where d is the pair's L1 distance. Both have `spare` more units, with a
    prior at 0 and a tenth of the strength, which can carry what an item is. The priors are L1: call
    `relprior.proximal_step` after each step.

    Maps (..., in_features) to (..., out_features): the match units, then the spare ones.
    """

    def __init__(
        self,
        relation: Relation,
        reach: float | ArrayLike,
        spare: int = SPARE_UNITS,
        strength: float = 30.0,
    ) -> None:
        super().__init__()
        pairs = len(sizes(require_relation(relation)))
        spare = whole_number("spare", spare, least=0)
        reaches = [real_number("reach", each, positive=True) for each in np.ravel(reach).tolist()]
        if len(reaches) not in (1, pairs):
            raise InputError(
                f"{relation} has {pairs} pairs of items, but reach has {len(reaches)} values. "
                "Give one for all, or one for each."
            )
        self.relation, self.reach = relation, np.resize(reaches, pairs)
        self.in_features, self.out_features = relation.in_features, pairs + spare
        hidden = 2 * relation.comparisons + spare
        self.comparisons = nn.Linear(self.in_features, hidden)
        self.matches = nn.Linear(hidden, self.out_features)
        for layer, wired in self._defaults():
            weight, bias, share = _padded(wired, layer)
            terms = {"weight": Term(weight, share[:, None]), "bias": Term(bias, share)}
            set_prior(layer, terms, strength, "l1")
            _start_at(layer, wired)
        self._keep_start()

    def reset_parameters(self) -> None:
        """Put the comparison and match units at their defaults, and draw the spare ones anew."""
        for layer, wired in self._defaults():
            layer.reset_parameters()
            _start_at(layer, wired)

    def _defaults(self) -> list[tuple[nn.Linear, Layer]]:
        """Return each of the two layers, with the default of its units that are not spare."""
        return [
            (self.comparisons, Layer(self.relation.default_matrix(), self.relation.default_bias())),
            (self.matches, match_units.default_layer(self.relation, self.reach)),
        ]

    @classmethod
    def from_data(cls, relation: Relation, X: Tensor | ArrayLike, **options: Any) -> Self:
        """Return the module with a reach between X's distances of equal and of unequal items."""
        rows = X.double().numpy(force=True) if isinstance(X, Tensor) else np.asarray(X, np.float64)
        if rows.ndim != 2 or not len(rows) or not np.isfinite(rows).all():
            raise InputError(
                f"X must be rows of finite numbers, one example in each, but it has shape "
                f"{rows.shape} or a NaN. Flatten the items of each example, as with X.flatten(1)."
            )
        match_units.warn_unless_repeated(require_relation(relation), rows, stacklevel=2)
        return cls(relation, match_units.estimate_reach(relation, rows), **options)

    def get_extra_state(self) -> Tensor:
        """Put the reach in the `state_dict`, so that resumed training has the same prior."""
        return torch.tensor(self.reach, device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        self.reach = state.double().numpy(force=True).copy()
        wired = match_units.default_layer(self.relation, self.reach)
        move_default(self.matches, "weight", _padded(wired, self.matches)[0])

    def forward(self, x: Tensor) -> Tensor:
        return self.matches(self.comparisons(x).relu()).relu()


@torch.no_grad()
def _start_at(layer: nn.Linear, wired: Layer) -> None:
    """Set the layer's first units to `wired`, and leave the spare ones as they are."""
    units = len(wired.bias)
    weight, bias, _ = _padded(wired, layer)
    layer.weight[:units], layer.bias[:units] = weight[:units], bias[:units]


def _padded(wired: Layer, layer: nn.Linear) -> tuple[Tensor, ...]:
    """Return the default weights and biases of the whole layer, and each unit's share."""
    default, share = with_spare_units(wired, layer.weight.shape, np.float64)
    dtype = torch.promote_types(torch.get_default_dtype(), torch.float32)
    return tuple(torch.from_numpy(array).to(dtype) for array in (*default, share))
