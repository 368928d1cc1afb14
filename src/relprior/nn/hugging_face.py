"""Keeping a layer's starting weights when Hugging Face's Transformers initialises a model.

`post_init` draws new weights for every layer that lacks a flag. `from_pretrained` builds the model
on the meta device, flags the parameters that it loads, and initialises the rest if it knows their
layer. Both then flag each module, after its children. Transformers is not imported.
"""

from typing import Any

import torch
from torch import nn

_INITIALISED = "_is_hf_initialized"
_BUILT_EMPTY = "_built_empty"


def keep_weights(module: nn.Module) -> None:
    """Make `post_init` leave the weights of a module and of its children as they are."""
    for each in module.modules():
        vars(each)[_INITIALISED] = True


class SelfInitialising(nn.Module):
    """A module whose starting weights come from its `reset_parameters`, also in Transformers."""

    def reset_parameters(self) -> None:
        raise NotImplementedError

    def _keep_start(self) -> None:
        """Protect the starting weights, or on the meta device note that they are still to come."""
        if any(parameter.is_meta for parameter in self.parameters()):
            vars(self)[_BUILT_EMPTY] = True
        else:
            keep_weights(self)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        super()._load_from_state_dict(state, prefix, *others)
        if any(prefix + name in state for name, _ in self.named_parameters()):
            vars(self).pop(_BUILT_EMPTY, None)
            keep_weights(self)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == _INITIALISED and value and _BUILT_EMPTY in vars(self):
            self._reset_unloaded()

    @torch.no_grad()
    def _reset_unloaded(self) -> None:
        loaded = {p: p.clone() for p in self.parameters() if getattr(p, _INITIALISED, False)}
        self.reset_parameters()
        for parameter, weights in loaded.items():
            parameter.copy_(weights)
        del vars(self)[_BUILT_EMPTY]
        self._keep_start()
