"""The default of an LSTM or a GRU: an RNN's delay line, with gates that compare.

A memory unit holds its gates so that it forgets its own past and passes its candidate on. A
comparison unit has a constant candidate, behind a gate σ(SLOPE·z − THRESHOLD) that opens as the
difference z grows. So it rests near 0 where the comparison holds, as under a ReLU.
"""

import warnings

import torch
from torch import nn

from relprior.errors import InputError, RelpriorWarning
from relprior.nn.recurrence import delay_line, directions, require_steps
from relprior.nn.wiring import Wiring, weight_and_bias
from relprior.relations import Relation, forms_of

HELD = 7.0  # The bias of a gate that is held open. It lets through all but 0.1%.
# For inputs of unit variance, the gate stays shut at the error of the memory, about 0.2, and is
# open at the usual difference of two inputs, about 1.
SLOPE = 6.0
THRESHOLD = 4.0
CANDIDATE = 2.0  # Its tanh is nearly 1.

Gated = nn.LSTM | nn.LSTMCell | nn.GRU | nn.GRUCell


def wire_gates(layer: Gated, relation: Relation) -> dict[str, Wiring]:
    """Return the default of the first layer, the same in each direction."""
    _require_fit(layer, relation)
    n, hidden = layer.input_size, layer.hidden_size
    line, comparing = delay_line(relation, n, hidden, tanh=True)
    wired = line.any(dim=1)

    # PyTorch stacks an LSTM's rows as input, forget, candidate and output, and a GRU's as reset,
    # update and candidate. In both, the first lets the candidate in and the second keeps the past.
    blocks = 4 if isinstance(layer, nn.LSTM | nn.LSTMCell) else 3
    W, bias = torch.zeros(blocks, hidden, n + hidden), torch.zeros(blocks, hidden)
    bias[:, wired] = torch.tensor([HELD, -HELD, 0, HELD])[:blocks, None]
    W[2] = line
    W[2, comparing], bias[2, comparing] = 0, CANDIDATE
    W[0, comparing] = SLOPE * line[comparing]
    bias[0, comparing] = SLOPE * torch.from_numpy(relation.default_bias()).to(bias) - THRESHOLD

    W, bias, wired = W.flatten(0, 1), bias.flatten(), wired.repeat(blocks)
    wirings: dict[str, Wiring] = {}
    for direction in directions(layer):
        # The biases go with the state, since a GRU's reset gate acts on that side alone.
        wirings |= weight_and_bias(layer, W[:, :n], 0 * bias, wired, f"_ih{direction}")
        wirings |= weight_and_bias(layer, W[:, n:], bias, wired, f"_hh{direction}")
    return wirings


def warn_if_far(layer: Gated, wirings: dict[str, Wiring]) -> None:
    """Warn unless the gates are about where the default holds them, as in a model just loaded."""
    name = f"bias_hh{directions(layer)[0]}"
    bias, (default, wired, *_) = getattr(layer, name).detach(), wirings[name]
    if not bias.is_meta and (bias.cpu() - default)[wired].abs().mean() > HELD / 4:
        warnings.warn(
            f"This {type(layer).__name__} is far from its default, and until training gets there "
            "the prior does harm. Pass start_at_default=True.",
            RelpriorWarning,
            stacklevel=3,
        )


def _require_fit(layer: Gated, relation: Relation) -> None:
    kind = type(layer).__name__
    if not layer.bias:
        raise InputError(
            f"This {kind} has no bias, so nothing can hold its gates. Build it with bias=True."
        )
    if size := getattr(layer, "proj_size", 0):
        raise InputError(
            f"This {kind} has proj_size={size}, which mixes the units that would remember its "
            "inputs. Build it without, and put a Linear layer after it."
        )
    if any(form.margin for form in forms_of(relation)):
        raise InputError(
            f"{relation} needs units that are 0 over a range of inputs, and a gate is nowhere "
            'flat. Use an RNN with nonlinearity="relu".'
        )
    require_steps(relation, layer.input_size, layer.hidden_size)
