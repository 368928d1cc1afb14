"""Where an attention module keeps its projections, and how they divide into heads.

Modules other than PyTorch's are recognised by the names of their parts, so Hugging Face's
Transformers is not imported.
"""

from typing import Any, NamedTuple

import torch
from torch import nn

from relprior.errors import InputError

# The layers for queries, keys and values. A name that comes again holds them in that order.
_LAYOUTS = [
    ("q_proj", "k_proj", "v_proj"),
    ("query", "key", "value"),
    ("q", "k", "v"),
    ("wq", "wk", "wv"),
    ("to_q", "to_k", "to_v"),
    ("q_lin", "k_lin", "v_lin"),
    ("q_attn", "c_attn", "c_attn"),
    *[(name,) * 3 for name in ("qkv", "qkv_proj", "to_qkv", "c_attn")],
]
OUTPUTS = ("o_proj", "out_proj", "c_proj", "proj", "out", "o", "wo", "to_out", "out_lin", "dense")
_HEADS = ("num_heads", "num_attention_heads", "n_heads", "n_head", "nhead", "heads")


class Projection(NamedTuple):
    """The rows of a weight that make queries, keys, values or the output."""

    weight: str  # A path from the attention module, as is the bias.
    bias: str | None
    rows: slice
    shape: tuple[int, int]  # Of those rows: (outputs, inputs).
    transposed: bool = False  # GPT-2 stores its weights as (inputs, outputs).


class Projections(NamedTuple):
    """The parts of an attention module. `core` is the module that computes the scores."""

    core: nn.Module
    head_dim: int
    rotary: bool
    query: Projection
    key: Projection
    value: Projection | None
    output: Projection | None


def projections_of(layer: nn.Module) -> Projections | None:
    """Return the projections of an attention module, or None if it is not one."""
    if isinstance(layer, nn.MultiheadAttention):
        return _of_pytorch(layer)
    # BERT keeps its output projection beside the module that holds the other three.
    core, prefix = (
        (layer.get_submodule("self"), "self.") if "self" in layer._modules else (layer, "")
    )
    for names in _LAYOUTS:
        query, key, value = (_whole(layer, prefix + name) for name in names)
        if query and key:
            break
    else:
        return None
    head_dim = _head_dim(core, query.shape[0] // names.count(names[0]))
    if names[0] == names[1]:
        size = head_dim * (_heads(core) or query.shape[0] // 3 // head_dim)
        shared = (query.shape[0] - size) // 2  # Fewer than the queries', if heads share keys.
        query, key, value = _split(query, [size, shared, shared])
    elif names[1] == names[2]:
        key, value = _split(key, [key.shape[0] // 2] * 2)
    if key.shape[0] <= 0 or key.shape[0] % head_dim or query.shape[0] % key.shape[0]:
        raise InputError(
            f"This {type(core).__name__} has {query.shape[0]} features for queries and "
            f"{key.shape[0]} for keys, which do not divide into heads of {head_dim}. "
            "Check its num_heads and head_dim."
        )
    outputs = (_whole(layer, name) for name in (*OUTPUTS, "output.dense"))
    config = getattr(core, "config", None)
    rotary = any(getattr(config, name, None) for name in ("rope_parameters", "rope_theta"))
    return Projections(core, head_dim, rotary, query, key, value, next(filter(None, outputs), None))


def _of_pytorch(layer: nn.MultiheadAttention) -> Projections:
    size, bias = layer.embed_dim, None if layer.in_proj_bias is None else "in_proj_bias"
    query, key, value = (
        Projection(
            f"{letter}_proj_weight" if layer.in_proj_weight is None else "in_proj_weight",
            bias,
            slice(i * size, (i + 1) * size),
            (size, inputs),
        )
        for i, (letter, inputs) in enumerate([("q", size), ("k", layer.kdim), ("v", layer.vdim)])
    )
    return Projections(layer, layer.head_dim, False, query, key, value, _whole(layer, "out_proj"))


def _whole(layer: nn.Module, path: str) -> Projection | None:
    """Return all the rows of the linear layer at a path, if there is one."""
    part: Any = dict(layer.named_modules(remove_duplicate=False)).get(path)
    transposed = type(part).__name__ == "Conv1D"
    if not (transposed or isinstance(part, nn.Linear)):
        return None
    outputs, inputs = part.weight.shape[::-1] if transposed else part.weight.shape
    bias = f"{path}.bias" if isinstance(part.bias, torch.Tensor) else None
    return Projection(f"{path}.weight", bias, slice(0, outputs), (outputs, inputs), transposed)


def _split(fused: Projection, sizes: list[int]) -> list[Projection]:
    return [
        fused._replace(
            rows=slice(sum(sizes[:i]), sum(sizes[: i + 1])), shape=(size, fused.shape[1])
        )
        for i, size in enumerate(sizes)
    ]


def _heads(core: nn.Module) -> int | None:
    stated = (getattr(o, n, None) for o in (core, getattr(core, "config", None)) for n in _HEADS)
    return next((count for count in stated if isinstance(count, int)), None)


def _head_dim(core: nn.Module, query_features: int) -> int:
    if isinstance(head_dim := getattr(core, "head_dim", None), int):
        return head_dim
    heads = _heads(core)
    if not heads or query_features % heads:
        raise InputError(
            f"The size of a head of this {type(core).__name__} is not known. "
            "Give it an attribute head_dim, or num_heads if queries and keys have as many heads."
        )
    return query_features // heads
