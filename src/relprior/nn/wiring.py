"""What each kind of layer returns to `attach`: a default for each of its parameters."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Wiring(NamedTuple):
    """One parameter's default, with two masks over its rows. A row in neither has no prior."""

    default: Tensor
    wired: Tensor  # The rows that the relation needs.
    spare: Tensor  # The rows that it does not need, whose prior is at 0.


def weight_and_bias(
    layer: nn.Module, default: Tensor, wired: Tensor, suffix: str = ""
) -> dict[str, Wiring]:
    """Return the wirings, by name, of a weight at `default` and of its bias, if any, at 0."""
    wirings = {f"weight{suffix}": Wiring(default, wired, ~wired)}
    if getattr(layer, f"bias{suffix}", None) is not None:
        wirings[f"bias{suffix}"] = Wiring(torch.zeros(len(default)), wired, ~wired)
    return wirings
