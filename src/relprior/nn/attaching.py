"""`attach`, which gives a PyTorch layer the prior of a relation."""

import torch
from torch import nn

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.nn.attention import wire_attention
from relprior.nn.convolution import wire_convolution
from relprior.nn.hugging_face import keep_weights
from relprior.nn.linear import wire_linear
from relprior.nn.prior import Module, Term, set_prior
from relprior.nn.recurrence import wire_recurrence
from relprior.nn.wiring import Wiring
from relprior.relations import Relation, require_relation


def attach(
    layer: Module,
    relation: Relation,
    strength: float = 1.0,
    norm: str = "l2",
    *,
    reduction: str = "sum",
    spare_share: float = 1.0,
    start_at_default: bool = False,
) -> Module:
    """Give a layer a prior whose mean makes the relation's comparisons, and return it.

    The relation's positions are:

    - Linear: the inputs.
    - Conv1d: the window, item by item: the first item's channels, then the second's.
    - RNN or RNNCell: the input followed by the previous state, whose default is to remember,
      so that position k·input_size + j is feature j of the input k steps ago.
    - MultiheadAttention: a query's features followed by a key's.

    The layer keeps its class, its state_dict and its forward pass: the prior acts only through
    `penalty` or `proximal_step`. The bias has a prior too. The spare units, those that the
    relation does not need, have one at 0, at `spare_share` times the strength. `reduction="mean"`
    divides the sum by the number of its terms. `start_at_default` sets the needed units to their
    defaults, and leaves the spare ones as they are, since at 0 they would get no gradient.
    """
    with torch.device("cpu"):  # The defaults need values, also in a model on the meta device.
        wirings = _wire(layer, require_relation(relation))
    terms = _terms(wirings, real_number("spare_share", spare_share))
    if start_at_default and any(parameter.is_meta for parameter in layer.parameters()):
        raise InputError(
            "The layer has no weights yet, so start_at_default cannot set them. "
            "Materialise it first, or leave start_at_default out and load its weights."
        )
    if start_at_default and not all(isinstance(getattr(layer, n), nn.Parameter) for n in wirings):
        raise InputError(
            f"The weights of this {type(layer).__name__} are computed from other parameters, "
            "so start_at_default cannot set them. Leave it out."
        )
    set_prior(layer, terms, strength, norm, reduction)
    if start_at_default:
        with torch.no_grad():
            for name, (default, wired, _) in wirings.items():
                # In place, since an RNN keeps its own list of these tensors.
                parameter = getattr(layer, name)
                parameter[wired] = default[wired].to(parameter)
        keep_weights(layer)
    return layer


def _wire(layer: nn.Module, relation: Relation) -> dict[str, Wiring]:
    if isinstance(layer, nn.Module) and any(map(nn.parameter.is_lazy, layer.parameters())):
        raise InputError("The layer has no weights yet. Materialise it, then attach the prior.")
    match layer:
        case nn.Linear():
            return wire_linear(layer, relation)
        case nn.Conv1d():
            return wire_convolution(layer, relation)
        case nn.RNN() | nn.RNNCell():
            return wire_recurrence(layer, relation)
        case nn.MultiheadAttention():
            return wire_attention(layer, relation)
        case nn.LSTM() | nn.LSTMCell() | nn.GRU() | nn.GRUCell():
            fix = (
                "There is no default for its gates: put an RNN or a Conv1d before it, "
                "and attach to that."
            )
        case nn.TransformerEncoderLayer() | nn.TransformerDecoderLayer():
            fix = "Pass its attention, such as layer.self_attn."
        case nn.TransformerEncoder() | nn.TransformerDecoder():
            fix = "Pass the attention of one of its layers, such as model.layers[0].self_attn."
        case nn.Conv2d() | nn.Conv3d():
            fix = "Encode each image with it, and attach to the layer that reads the encodings."
        case _:
            fix = "Pass the layer that reads the inputs, such as model[0]."
    raise InputError(
        "attach needs a torch.nn.Linear, Conv1d, RNN, RNNCell or MultiheadAttention, "
        f"but was given a {type(layer).__name__}. {fix}"
    )


def _terms(wirings: dict[str, Wiring], spare_share: float) -> dict[str, Term]:
    terms = {}
    for name, (default, wired, spare) in wirings.items():
        share = (wired + spare_share * spare.double()).reshape(-1, *[1] * (default.ndim - 1))
        terms[name] = Term(default, None if (share == 1).all() else share)
    return terms
