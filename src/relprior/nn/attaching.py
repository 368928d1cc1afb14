"""`attach`, which gives a PyTorch layer the prior of a relation."""

from operator import attrgetter

import torch
from torch import nn

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.nn.attention import wire_attention
from relprior.nn.convolution import wire_convolution
from relprior.nn.gates import Gated, warn_if_far, wire_gates
from relprior.nn.hugging_face import keep_weights
from relprior.nn.linear import wire_linear
from relprior.nn.prior import Module, Term, set_prior
from relprior.nn.projections import projections_of
from relprior.nn.recurrence import wire_recurrence
from relprior.nn.self_matches import warn_if_causal
from relprior.nn.shifted_keys import key_shifter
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
    copy: bool | None = None,
) -> Module:
    """Give a layer a prior whose mean makes the relation's comparisons, and return it.

    The relation's positions are:

    - Linear: the inputs.
    - Conv1d: the window, item by item: the first item's channels, then the second's.
    - RNN, LSTM, GRU or a cell: the input followed by the previous state, whose default is to
      remember, so that position k·input_size + j is feature j of the input k steps ago.
    - MultiheadAttention, or a module with projections for queries and keys, such as those of
      GPT-2, BERT and Llama: a query's features followed by a key's.

    The layer keeps its class, its state_dict and its forward pass: the prior acts only through
    `penalty` or `proximal_step`. The bias has a prior too. The spare units, those that the
    relation does not need, have one at 0, at `spare_share` times the strength. `reduction="mean"`
    divides the sum by the number of its terms. `start_at_default` sets the needed units to their
    defaults, and leaves the spare ones as they are, since at 0 they would get no gradient.

    `copy=True` gives attention the default that predicts a repeat: find what followed this token
    before, and pass it on. It does change the forward pass: until `detach`, each token has the key
    of the one before. A state_dict does not record that, so attach again before you load one.
    Causal self-attention warns unless `copy` is given, since without it a token finds itself.
    """
    require_relation(relation)
    if not isinstance(copy, bool | None):
        raise InputError(f"copy must be True or False, but is {copy!r}.")
    if isinstance(layer, nn.Module) and any(map(nn.parameter.is_lazy, layer.parameters())):
        raise InputError("The layer has no weights yet. Materialise it, then attach the prior.")
    attention = projections_of(layer) if isinstance(layer, nn.Module) else None
    with torch.device("cpu"):  # The defaults need values, also in a model on the meta device.
        if attention:
            wirings = wire_attention(layer, attention, relation, bool(copy))
        else:
            wirings = _wire(layer, relation)
    if copy and not attention:
        raise InputError(
            f"copy=True is a default of attention, but was given for a {type(layer).__name__}. "
            "Leave it out, or add the head relprior.nn.Repeats to the model."
        )
    shift_keys = key_shifter(layer, attention) if attention and copy else None
    terms = _terms(wirings, real_number("spare_share", spare_share))
    if start_at_default:
        _require_settable(layer, wirings)
    set_prior(layer, terms, strength, norm, reduction)
    if start_at_default:
        _start(layer, wirings)
    elif isinstance(layer, Gated):
        warn_if_far(layer, wirings)
    if shift_keys:
        shift_keys()
    elif attention and copy is None:
        warn_if_causal(attention.core)
    return layer


def _require_settable(layer: nn.Module, wirings: dict[str, Wiring]) -> None:
    if any(parameter.is_meta for parameter in layer.parameters()):
        raise InputError(
            "The layer has no weights yet, so start_at_default cannot set them. "
            "Materialise it first, or leave start_at_default out and load its weights."
        )
    if not all(isinstance(attrgetter(path)(layer), nn.Parameter) for path in wirings):
        raise InputError(
            f"The weights of this {type(layer).__name__} are computed from other parameters, "
            "so start_at_default cannot set them. Leave it out."
        )


@torch.no_grad()
def _start(layer: nn.Module, wirings: dict[str, Wiring]) -> None:
    for path, (default, wired, _, axis) in wirings.items():
        # In place, since an RNN keeps its own list of these tensors.
        rows = attrgetter(path)(layer).movedim(axis, 0)
        rows[wired] = default.movedim(axis, 0)[wired].to(rows)
        keep_weights(layer.get_submodule(path.rpartition(".")[0]))


def _wire(layer: nn.Module, relation: Relation) -> dict[str, Wiring]:
    match layer:
        case nn.Linear():
            return wire_linear(layer, relation)
        case nn.Conv1d():
            return wire_convolution(layer, relation)
        case nn.RNN() | nn.RNNCell():
            return wire_recurrence(layer, relation)
        case nn.LSTM() | nn.LSTMCell() | nn.GRU() | nn.GRUCell():
            return wire_gates(layer, relation)
        case nn.TransformerEncoderLayer() | nn.TransformerDecoderLayer():
            fix = "Pass its attention, such as layer.self_attn."
        case nn.TransformerEncoder() | nn.TransformerDecoder():
            fix = "Pass the attention of one of its layers, such as model.layers[0].self_attn."
        case nn.Conv2d() | nn.Conv3d():
            fix = "Encode each image with it, and attach to the layer that reads the encodings."
        case _:
            fix = (
                "Pass the layer that reads the inputs, such as model[0], or the module that holds "
                "an attention's Linear layers, named q_proj and k_proj, or qkv."
            )
    raise InputError(
        "attach needs a torch.nn.Linear, Conv1d, RNN, LSTM, GRU, cell or attention module, "
        f"but was given a {type(layer).__name__}. {fix}"
    )


def _terms(wirings: dict[str, Wiring], spare_share: float) -> dict[str, Term]:
    terms = {}
    for name, (default, wired, spare, axis) in wirings.items():
        share = (wired + spare_share * spare.double()).reshape(-1, *[1] * (default.ndim - 1))
        share = share.movedim(0, axis)
        terms[name] = Term(default, None if (share == 1).all() else share)
    return terms
