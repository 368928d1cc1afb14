"""The warning that in causal self-attention, the matching default makes a token find itself."""

import warnings
from typing import Any

import torch
from torch import nn

from relprior.errors import RelpriorWarning
from relprior.nn.hooks import CallHook, before_scripting, remove_hooks
from relprior.nn.shifted_keys import visible

_MESSAGE = (
    "This prior makes each token of a causal self-attention attend to itself, which harms the "
    "prediction of the next token. To copy what followed a token before, attach with copy=True. "
    "To keep this prior without the warning, pass copy=False."
)


def warn_if_causal(core: nn.Module) -> None:
    """Warn now if the module says that it is causal. PyTorch's shows it only when it is called."""
    if isinstance(core, nn.MultiheadAttention):
        core.register_forward_pre_hook(FirstCall(core), with_kwargs=True)
        before_scripting(core, remove_hooks)
    elif any(getattr(core, name, None) is True for name in ("is_causal", "causal")):
        warnings.warn(_MESSAGE, RelpriorWarning, stacklevel=3)


class FirstCall(CallHook):
    """Looks at one call, and then leaves, since any hook turns PyTorch's fused kernels off."""

    def changes(self, module: nn.Module, arguments: dict[str, Any]) -> dict[str, Any]:
        if torch.compiler.is_compiling():
            return {}
        remove_hooks(module)
        mask, query = arguments.get("attn_mask"), arguments.get("query")
        if mask is not None and not mask.is_meta and query is arguments.get("key"):
            seen = visible(mask, true_hides=True)
            if seen.diagonal(0, -2, -1).all() and seen.tril(-1).any() and not seen.triu(1).any():
                warnings.warn(_MESSAGE, RelpriorWarning, stacklevel=1)
        return {}
