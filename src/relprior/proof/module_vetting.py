"""Refusing a module whose forward pass may be anything but that of the layers we know."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from relprior.errors import InputError
from relprior.nn.conversion import Rescale
from relprior.nn.fusion import DRUnits, EarlyFusion, MidFusion
from relprior.nn.match_units import MatchUnits
from relprior.nn.replaced_layers import marking_hook
from relprior.nn.tied import TiedReadout

_OURS = (TiedReadout, MatchUnits, EarlyFusion, MidFusion, Rescale)
_LAYERS = (nn.Sequential, nn.Linear, nn.ReLU, *_OURS)
_STEPS_OF_A_CALL = ("__call__", "_wrapped_call_impl", "_call_impl", "forward")
_AS_SEQUENTIAL = (
    "If it only chains Linear and ReLU layers, pass those instead, in order, as in "
    "nn.Sequential(model.first, nn.ReLU(), model.last)."
)


def vetted_layers(module: nn.Module, name: str = "model") -> Iterator[tuple[str, nn.Module]]:
    """Yield the layers of nested Sequentials in the order that they run, each with its name."""
    _vet(module, name, _LAYERS)
    if isinstance(module, nn.Sequential):
        for index, child in enumerate(module):  # Unlike children(), this keeps a repeated layer.
            yield from vetted_layers(child, f"{name}[{index}]")
        return
    if isinstance(module, MatchUnits):
        for level in ("comparisons", "matches"):
            yield from vetted_layers(getattr(module, level), f"{name}.{level}")
            yield name, nn.ReLU()
        return
    if isinstance(module, EarlyFusion | MidFusion):
        _vet(module.units, f"{name}.units", (DRUnits,))
    if isinstance(module, MidFusion):
        _vet(module.layer, f"{name}.layer", (nn.Linear, TiedReadout))
    yield name, module


def _vet(module: nn.Module, name: str, kinds: tuple[type[nn.Module], ...]) -> None:
    subject = f"{name}, a {type(module).__name__},"
    kind = next((kind for kind in kinds if isinstance(module, kind)), None)
    if kind is None:
        raise InputError(f"{subject} cannot be verified. {_advice(module)}")
    if parametrize.is_parametrized(module):
        raise InputError(
            f"{subject} computes its weights anew in each pass. Fix them first, with "
            "torch.nn.utils.parametrize.remove_parametrizations."
        )
    for step in (*_STEPS_OF_A_CALL, "weight", "bias"):
        replaced = step in _STEPS_OF_A_CALL and step in vars(module)
        if replaced or getattr(type(module), step, None) is not getattr(kind, step, None):
            raise InputError(
                f"{subject} has its own {step}, so it may not compute what a {kind.__name__} "
                f"does. {_AS_SEQUENTIAL}"
            )
    every = nn.modules.module
    if module._forward_hooks or any(
        hook is not marking_hook for hook in module._forward_pre_hooks.values()
    ):
        raise InputError(f"{subject} has a forward hook, which may change its output. Remove it.")
    if every._global_forward_hooks or every._global_forward_pre_hooks:
        raise InputError("A global forward hook may change the model's output. Remove it.")
    for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
        _vet_tensor(tensor, subject)


def _vet_tensor(tensor: Tensor, subject: str) -> None:
    if nn.parameter.is_lazy(tensor) or tensor.is_meta:
        raise InputError(f"{subject} has no weights yet. Materialise it, then verify it.")
    if type(tensor) not in (nn.Parameter, Tensor) or tensor.layout != torch.strided:
        raise InputError(f"{subject} has sparse or wrapped weights. Make them ordinary tensors.")
    if tensor.dtype not in (torch.float32, torch.float64):
        raise InputError(
            f"{subject} is in {tensor.dtype}, but a proof covers only float32 and float64. "
            "Convert the model with .float(), and use it that way."
        )


def _advice(module: nn.Module) -> str:
    if isinstance(module, nn.Softmax | nn.LogSoftmax | nn.Sigmoid):
        return "If it is the last layer, verify the logits before it: model[:-1]."
    if isinstance(module, nn.Dropout | nn.Identity):
        return "It does nothing to a model in use, so verify a Sequential that leaves it out."
    if not isinstance(module, nn.Module) or type(module).__module__.startswith("torch.nn.modules"):
        return "A model may hold only Sequential, Linear, ReLU and the layers of relprior.nn."
    return f"Its forward pass is code of its own, which cannot be read. {_AS_SEQUENTIAL}"
