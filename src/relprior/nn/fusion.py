"""The paper's hard-wired comparisons: DR units, appended to the input or to a hidden layer."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.relations import Relation, is_equality, require_relation


class DRUnits(nn.Module):
    """Differentiator-rectifier units: |x[left[i]] − x[right[i]]| for each comparison i.

    Beyond equality they are the relation's `differences`. Maps (..., in_features) to
    (..., comparisons), and has no parameters.
    """

    def __init__(self, relation: Relation) -> None:
        super().__init__()
        self.relation = require_relation(relation)
        self._read_relation(torch.get_default_device())

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1] != self.in_features:
            raise InputError(
                f"{self._name} reads {self.in_features} features, but the input has "
                f"{x.shape[-1]}. Use a relation of the input's size."
            )
        if self.D.numel():
            x = x if x.is_floating_point() else x.float()
            units = nn.functional.linear(x, self.D.to(x), self.b.to(x)).relu()
            return units[..., 0::2] + units[..., 1::2]
        left, right = self.left.to(x.device), self.right.to(x.device)
        return (x.index_select(-1, left) - x.index_select(-1, right)).abs()

    def _read_relation(self, device: torch.device) -> None:
        """Copy what `forward` needs into attributes that TorchScript can read.

        These tensors are not buffers, which `to_empty` erases and `AveragedModel` averages.
        """
        self._name, self.in_features = repr(self.relation), self.relation.in_features
        relation, device = self.relation, torch.device("cpu") if device.type == "meta" else device
        # Equality needs no matrix: picking out its two sides is exact, and quicker.
        dense = (
            ((), ())
            if is_equality(relation)
            else (relation.default_matrix(), relation.default_bias())
        )
        with torch.inference_mode(False):
            self.left, self.right, self.D, self.b = (
                torch.tensor(values, device=device)
                for values in (relation.left, relation.right, *dense)
            )

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Follow the model to another device, so that `forward` has nothing to copy."""
        self._read_relation(fn(self.left).device)
        return super()._apply(fn, recurse)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "D" not in state:  # A pickle of version 0.1, which may hold the positions as buffers.
            device = self.left.device
            del self.left, self.right
            self._read_relation(device)

    def extra_repr(self) -> str:
        return repr(self.relation)


class EarlyFusion(nn.Module):
    """Append the DR units to the input: (..., in_features) to (..., in_features + comparisons)."""

    def __init__(self, relation: Relation) -> None:
        super().__init__()
        self.units = DRUnits(relation)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self.units(x)], dim=-1)


class MidFusion(nn.Module):
    """A hidden layer with the DR units appended: relu(layer(x)), then the comparisons of x.

    Maps (..., in_features) to (..., layer.out_features + comparisons).
    """

    def __init__(self, relation: Relation, layer: nn.Linear) -> None:
        super().__init__()
        self.units = DRUnits(relation).to(layer.weight.device)
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.layer(x).relu(), self.units(x)], dim=-1)
