"""Hooks that give each token the key of the token before it, so that attention can copy.

A query then finds the tokens that followed its own kind. The first token has no key to take, and
gets zeros; so does one that a mask parts from the token before, as after padding on the left.
No hook keeps anything from one call to the next.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.nn.hooks import CallHook, Hook, before_scripting, parameter_names
from relprior.nn.projections import Projections

_CACHES = ("cache", "past_key_values", "past_key_value")  # As versions of Transformers name it.
_OTHER_SEQUENCES = ("encoder_hidden_states", "key_value_states")
# Signs of a cache in any other module.
_CACHE_ARGUMENTS = ("cache", "past", "start_pos", "input_pos")
_CACHE_ATTRIBUTES = ("kv_cache", "k_cache", "cache_k")


def key_shifter(layer: nn.Module, parts: Projections) -> Callable[[], object]:
    """Return a function that makes the layer shift its keys. Refuse a layer that cannot."""
    core, names = parts.core, parameter_names(parts.core)
    if isinstance(core, nn.MultiheadAttention):
        if torch.__version__ < "2.5":
            raise InputError(
                f"copy=True needs a hook, which the fused Transformer of PyTorch "
                f"{torch.__version__} would skip. Upgrade to PyTorch 2.5 or later."
            )
        if "key" not in names:
            raise InputError(
                f"copy=True shifts the argument named key, but this {type(core).__name__} takes "
                "none. Keep a MultiheadAttention as a part of your module, and attach to that."
            )
        return partial(_register, core, ShiftInputs(core))
    if getattr(layer, "is_cross_attention", False):
        raise _cross_attention(layer)
    if hasattr(core, "layer_idx") and hasattr(core, "config") and {*names} & {*_CACHES}:
        return partial(_register, core, ShiftCache(core))
    cached = [name for name in names if any(sign in name for sign in _CACHE_ARGUMENTS)]
    cached += [name for name in _CACHE_ATTRIBUTES if hasattr(core, name)]
    if cached:
        raise InputError(
            f"This {type(core).__name__} has {cached[0]}, so it seems to keep keys between "
            "calls, where copy=True cannot shift them. Train and run a module without the cache."
        )
    projection = layer.get_submodule(parts.key.weight.rpartition(".")[0])
    hook = ShiftOutputs(parts.key.rows, -2 if getattr(core, "batch_first", True) else 0)
    return partial(_register, projection, hook)


def _register(module: nn.Module, hook: "CallHook | ShiftOutputs") -> None:
    if isinstance(hook, CallHook):
        module.register_forward_pre_hook(hook, with_kwargs=True)
    else:
        module.register_forward_hook(hook)
    before_scripting(module, _refuse_scripting)


def _refuse_scripting(module: nn.Module) -> nn.Module:
    raise InputError("TorchScript cannot compile the hook of copy=True. Use torch.export.")


def shift(keys: Tensor, dim: int) -> Tensor:
    """Move keys one step later along a dimension, with zeros first."""
    steps = keys.movedim(dim, 0)
    return torch.cat([torch.zeros_like(steps[:1]), steps[:-1]]).movedim(0, dim)


def visible(mask: Tensor, *, true_hides: bool) -> Tensor:
    """Return where a mask, of booleans or of terms to add to the scores, lets attention through."""
    if mask.is_floating_point():
        return mask > -1e3  # A hidden key has −∞, the least float, or by an old habit −10,000.
    return ~mask.bool() if true_hides else mask.bool()


def _follows(seen: Tensor) -> Tensor:
    """Say for each key, from a mask (..., queries, keys), if a query sees it and the one before."""
    return (seen & shift(seen, -1)).any(dim=-2)


class ShiftInputs(CallHook):
    """Shifts the `key` argument of a MultiheadAttention."""

    def changes(self, module: Any, arguments: dict[str, Any]) -> dict[str, Any]:
        key = arguments["key"]
        if key.is_nested:
            raise InputError(
                "copy=True cannot shift the keys of a nested tensor. Build the "
                "TransformerEncoder with enable_nested_tensor=False, or pass a padded batch."
            )
        time_first = key.ndim == 3 and not module.batch_first
        key = shift(key.transpose(0, 1) if time_first else key, -2)
        if (padding := arguments.get("key_padding_mask")) is not None:
            key = key.where(shift(visible(padding, true_hides=True), -1)[..., None], 0)
        if (mask := arguments.get("attn_mask")) is not None:
            follows = _follows(visible(mask, true_hides=True))
            if mask.ndim == 3:  # One for each head of each sequence.
                follows = follows.unflatten(0, (*key.shape[:-2], module.num_heads)).any(dim=-2)
            key = key.where(follows[..., None], 0)
        return {"key": key.transpose(0, 1) if time_first else key}


class ShiftOutputs(Hook):
    """Shifts the keys among the outputs of a linear layer."""

    def __init__(self, rows: slice, time: int) -> None:
        self.start, self.stop, self.time = rows.start, rows.stop, time

    def __call__(self, module: nn.Module, args: Any, output: Tensor) -> Tensor:
        before, keys, after = output.tensor_split([self.start, self.stop], dim=-1)
        return torch.cat([before, shift(keys, self.time), after], dim=-1)


class ShiftCache(CallHook):
    """Hands an attention module of Transformers a stand-in for its cache, even if it has none."""

    def changes(self, module: Any, arguments: dict[str, Any]) -> dict[str, Any]:
        if any(arguments.get(name) is not None for name in _OTHER_SEQUENCES if name in self.names):
            raise _cross_attention(module)
        name = next(name for name in [*arguments, *self.names] if name in _CACHES)
        cache, mask = arguments.get(name), arguments.get("attention_mask")
        cache = getattr(cache, "self_attention_cache", cache)
        if any(getattr(cache, "is_sliding", [])[module.layer_idx :][:1]):
            raise InputError(
                "copy=True needs the key before the oldest in view, which the cache of a sliding "
                "window drops. Pass use_cache=False, or attach to a layer with full attention."
            )
        if not isinstance(mask, Tensor | None):
            raise InputError(
                f"copy=True cannot read a {type(mask).__name__}. "
                'Build the model with attn_implementation="sdpa" or "eager".'
            )
        return {name: _ShiftedCache(cache, mask)}


class _ShiftedCache:
    """Stores keys as they come, and shifts them as they are read.

    So the real cache may be cropped, reordered or reused, as beam search and its like do.
    """

    def __init__(self, cache: Any, mask: Tensor | None) -> None:
        self.cache, self.mask = cache, mask

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        """Return all the keys and values so far, of shape (batch, heads, steps, head_dim)."""
        if self.cache is not None:
            keys, values = self.cache.update(keys, values, *args, **kwargs)
        keys = shift(keys, -2)
        if self.mask is not None:
            seen = visible(self.mask, true_hides=False)[..., : keys.shape[-2]]
            follows = _follows(seen.reshape(len(seen), -1, seen.shape[-1]))
            keys = keys.where(follows[:, None, :, None], 0)
        return keys.contiguous(), values


def _cross_attention(layer: nn.Module) -> InputError:
    return InputError(
        f"This {type(layer).__name__} is cross-attention, whose cached keys copy=True cannot "
        "shift. Attach it to the self-attention, or leave copy out."
    )
