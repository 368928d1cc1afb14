"""What each kind of layer returns to `attach`: a default for each of its parameters."""

from typing import NamedTuple

from torch import Tensor, nn

from relprior.errors import InputError


class Wiring(NamedTuple):
    """One parameter's default, with two masks over its rows. A row in neither has no prior."""

    default: Tensor
    wired: Tensor  # The rows that the relation needs.
    spare: Tensor  # The rows that it does not need, whose prior is at 0.
    axis: int = 0  # Of the rows, which is 1 in a weight that is stored transposed.


def weight_and_bias(
    layer: nn.Module, weight: Tensor, bias: Tensor, wired: Tensor, suffix: str = ""
) -> dict[str, Wiring]:
    """Return the wirings, by name, of a weight and its bias. A bias of 0 may be absent."""
    wirings = {f"weight{suffix}": Wiring(weight, wired, ~wired)}
    if getattr(layer, f"bias{suffix}", None) is not None:
        wirings[f"bias{suffix}"] = Wiring(bias, wired, ~wired)
    elif bias.any():
        raise InputError(
            f"The relation has a tolerance, an order or an offset, which is a bias, but this "
            f"{type(layer).__name__} has none. Build it with bias=True."
        )
    return wirings
