"""Layers that a tool has wrapped, copied or replaced since they were given a prior.

A replacement has no prior, but it inherits a mark, by which the loss of the prior is noticed.
peft is recognised by the attributes of its wrappers, and is not imported.
"""

from typing import Any

from torch import Tensor, nn
from torch.jit import ScriptModule

_MARK = "_relprior_mark"
_SWAPPED_BY_QUANTISATION = (nn.Linear.forward, nn.Conv1d.forward)


def mark(layer: nn.Module) -> None:
    """Leave what a replacement inherits: TorchScript keeps a flag, and quantisation a hook."""
    setattr(layer, _MARK, True)
    if type(layer).forward in _SWAPPED_BY_QUANTISATION:
        layer.register_forward_pre_hook(marking_hook)


def unmark(layer: nn.Module) -> None:
    """Remove the marks from a layer, or from its replacement."""
    vars(layer).pop(_MARK, None)
    if isinstance(layer, ScriptModule) and hasattr(layer, _MARK):
        setattr(layer, _MARK, False)
    for key in [key for key, hook in layer._forward_pre_hooks.items() if hook is marking_hook]:
        del layer._forward_pre_hooks[key]


def is_marked(layer: nn.Module) -> bool:
    """Return whether a layer, or one that it replaces, was given a prior."""
    if isinstance(layer, ScriptModule):
        return getattr(layer, _MARK, False)
    return marking_hook in layer._forward_pre_hooks.values()


def marking_hook(layer: nn.Module, inputs: tuple[Tensor]) -> None:
    """Do nothing. Pickles name this function, and TorchScript reads its signature."""


def is_adapter(wrapper: nn.Module) -> bool:
    """Return whether this is a peft adapter, such as LoRA, which adds to a frozen `base_layer`."""
    return "base_layer" in wrapper._modules and _is_peft(wrapper)


def children_in_use(module: Any) -> list[nn.Module]:
    """Return a module's children. Of the copies in peft's `modules_to_save`, only one is in use."""
    children = module._modules
    if "original_module" in children and "modules_to_save" in children and _is_peft(module):
        active = [] if module.disable_adapters else module.active_adapters
        if active and active[0] in module.modules_to_save:
            return [module.modules_to_save[active[0]]]
        return [module.original_module]
    return [child for child in children.values() if child is not None]


def _is_peft(wrapper: nn.Module) -> bool:
    return hasattr(type(wrapper), "adapter_layer_names")
