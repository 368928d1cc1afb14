"""The default of an RNN: a state that remembers earlier inputs, and compares them."""

import warnings

import torch
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.nn.wiring import Wiring, weight_and_bias
from relprior.relations import Relation, forms_of

# tanh(z) + tanh(−z) is 0, but tanh(z − 2) + tanh(−z − 2) grows with |z|.
TANH_BIAS = -2.0
# Memory is kept at this scale, where tanh is nearly linear for inputs of unit variance.
TANH_GAIN = 0.25


def wire_recurrence(layer: nn.RNN | nn.RNNCell, relation: Relation) -> dict[str, Wiring]:
    """Return the default of the first layer, the same in each direction."""
    n, hidden, tanh = layer.input_size, layer.hidden_size, layer.nonlinearity == "tanh"
    require_steps(relation, n, hidden)
    if tanh and not layer.bias:
        raise InputError(
            "The layer has tanh and no bias, so the two units of a comparison would cancel. "
            'Build it with bias=True or with nonlinearity="relu".'
        )
    if tanh and any(form.margin for form in forms_of(relation)):
        raise InputError(
            f"{relation} needs units that are 0 over a range of inputs, and tanh is nowhere flat. "
            'Build the layer with nonlinearity="relu".'
        )
    W, comparing = delay_line(relation, n, hidden, tanh)
    bias = torch.zeros(hidden)
    bias[comparing] += torch.from_numpy(relation.default_bias()) + tanh * TANH_BIAS
    wired = W.any(dim=1)
    wirings: dict[str, Wiring] = {}
    for direction in directions(layer):
        wirings |= weight_and_bias(layer, W[:, :n], bias, wired, f"_ih{direction}")
        wirings |= weight_and_bias(layer, W[:, n:], torch.zeros(hidden), wired, f"_hh{direction}")
    return wirings


def require_steps(relation: Relation, n: int, hidden: int) -> None:
    """Refuse a relation that covers neither whole steps nor the input and the whole state."""
    if relation.in_features % n and relation.in_features != n + hidden:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the layer has {n} inputs "
            f"followed by a state of {hidden}. Use a relation over all {n + hidden}, or over "
            f"whole steps of {n}, such as equality({n})."
        )


def directions(layer: nn.RNNBase | nn.RNNCellBase) -> list[str]:
    """Return how the names of the first layer's parameters end, in each direction."""
    if isinstance(layer, nn.RNNCellBase):
        return [""]
    return ["_l0", "_l0_reverse"] if layer.bidirectional else ["_l0"]


def delay_line(relation: Relation, n: int, hidden: int, tanh: bool) -> tuple[Tensor, list[int]]:
    """Return W, of shape (hidden, n + hidden), for h′ = f(W·[x, h] + b), and its comparison units.

    Memory unit s copies position s of [x, h], and is itself position n + s. So the state is a
    delay line, in which position k·n + j is feature j of the input k steps ago. A ReLU keeps only
    the positive part of a value, so there each memory unit has a twin for the negative part, and
    is read as their difference. The twins, then the comparison units, take the first units left.
    """
    memory = _memory(relation, n, hidden, copies=1 if tanh else 2)
    others = sorted({*range(hidden)} - {*memory})
    twins = [] if tanh else others[: len(memory)]
    comparing = others[len(twins) :][: 2 * relation.comparisons]

    gain = TANH_GAIN if tanh else 1.0
    value = torch.eye(n + hidden)  # Row p reads the value at position p from [x, h].
    value[n:, n:][memory, memory] = 1 / gain
    W = torch.zeros(hidden, n + hidden)
    if twins:
        value[n:, n:][memory, twins] = -1
        W[twins] -= value[memory]
    W[memory] += gain * value[memory]
    D = torch.from_numpy(relation.default_matrix()).to(value.dtype)
    W[comparing] += D[:, : len(value)] @ value[: relation.in_features]
    return W, comparing


def _memory(relation: Relation, n: int, hidden: int, copies: int) -> list[int]:
    """Return the units that carry an input to the positions that the relation reads."""
    read = {position for form in forms_of(relation) for position in form.positions}
    furthest = {position % n: position for position in sorted(read)}
    remembering = copies * sum(position // n for position in furthest.values())
    needed = max(remembering + 2 * relation.comparisons, max(furthest.values()) - n + 1)
    if hidden >= needed:
        return sorted(unit for j, position in furthest.items() for unit in range(j, position, n))
    shortfall = (
        f"{relation} needs {needed} hidden units, with two for each comparison and {remembering} "
        f"to remember earlier inputs, but the layer has {hidden}."
    )
    if relation.in_features != n + hidden or hidden < 2 * relation.comparisons:
        raise InputError(
            f"{shortfall} Widen the layer, or compare fewer or nearer positions: position "
            f"k·{n} + j is feature j of the input k steps ago."
        )
    warnings.warn(
        f"{shortfall} So the default compares with the state as it comes, and remembers nothing. "
        f"To compare a step with the one before, use equality({n}) and "
        f"hidden_size={(2 + copies) * n} or more.",
        stacklevel=6,
    )
    return []
