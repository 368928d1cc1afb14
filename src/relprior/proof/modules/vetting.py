"""Refusing a module whose forward pass may be anything but that of the layers we know."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, fx, nn
from torch.jit import ScriptModule
from torch.nn.utils import parametrize

from relprior.errors import InputError
from relprior.nn.conversion import Rescale
from relprior.nn.fusion import DRUnits, EarlyFusion, MidFusion
from relprior.nn.match_units import MatchUnits
from relprior.nn.replaced_layers import marking_hook
from relprior.nn.tied import TiedReadout
from relprior.proof.modules.tracing import WHAT_IS_READ, Step, traced_steps

_DROPOUTS = (
    nn.Dropout,
    nn.Dropout1d,
    nn.Dropout2d,
    nn.Dropout3d,
    nn.AlphaDropout,
    nn.FeatureAlphaDropout,
)
_SQUASHES = (nn.Softmax, nn.LogSoftmax, nn.Sigmoid)
_PLAIN = (nn.Linear, nn.ReLU, nn.LeakyReLU, nn.BatchNorm1d, nn.Identity, nn.Flatten)
_OURS = (TiedReadout, MatchUnits, EarlyFusion, MidFusion, Rescale)
_LAYERS = (*_PLAIN, *_DROPOUTS, *_SQUASHES, *_OURS)
_GENERATED = (ScriptModule, fx.GraphModule)
_STEPS_OF_A_CALL = ("__call__", "_wrapped_call_impl", "_call_impl")
_ALONG_A_ROW = (1, -1)


class Chain(NamedTuple):
    """The layers that compute a module's logits, and the softmax or sigmoid after them, if any."""

    steps: list[Step]
    squash: nn.Module | None


def vetted_chain(module: nn.Module) -> Chain:
    """Return the layers that change a batch of shape (rows, features), first to last."""
    steps: list[Step] = []
    squash, flattening = None, None
    for name, layer in _layers(module, "model"):
        if _does_nothing(layer):
            continue
        if isinstance(layer, nn.Flatten):
            flattening = Step(name, layer)
        elif last := squash or (None if isinstance(layer, nn.Sigmoid) else flattening):
            raise InputError(
                f"{last.name}, a {type(last.layer).__name__}, can be verified only at the model's "
                f"end, but {name} comes after it."
            )
        elif isinstance(layer, _SQUASHES):
            squash = Step(name, layer)
        else:
            steps.append(Step(name, layer))
    return Chain(steps, squash.layer if squash else None)


def _does_nothing(layer: nn.Module) -> bool:
    if isinstance(layer, nn.Flatten):
        return layer.start_dim in _ALONG_A_ROW
    return isinstance(layer, (nn.Identity, *_DROPOUTS))


def _layers(module: nn.Module, name: str) -> Iterator[Step]:
    if _has_code_to_trace(module):
        _vet_call(module, f"{name}, a {type(module).__name__},", nn.Module)
        for step in traced_steps(module, name):
            yield from _layers(step.layer, step.name)
        return
    _vet(module, name, (nn.Sequential, *_LAYERS))
    if isinstance(module, nn.Sequential):
        for index, child in enumerate(module):  # Unlike children(), this keeps a repeated layer.
            yield from _layers(child, f"{name}[{index}]")
        return
    if isinstance(module, MatchUnits):
        for level in ("comparisons", "matches"):
            yield from _layers(getattr(module, level), f"{name}.{level}")
            yield Step(name, nn.ReLU())
        return
    if isinstance(module, EarlyFusion | MidFusion):
        _vet(module.units, f"{name}.units", (DRUnits,))
    if isinstance(module, MidFusion):
        _vet(module.layer, f"{name}.layer", (nn.Linear, TiedReadout))
    yield Step(name, module)


def _has_code_to_trace(module: nn.Module) -> bool:
    if not isinstance(module, nn.Module) or isinstance(module, (*_GENERATED, *_LAYERS)):
        return False
    return not str(type(module).forward.__module__).startswith("torch.")


def _vet(module: nn.Module, name: str, kinds: tuple[type[nn.Module], ...]) -> None:
    subject = f"{name}, a {type(module).__name__},"
    kind = next((kind for kind in kinds if isinstance(module, kind)), None)
    if kind is None:
        raise InputError(f"{subject} cannot be verified. {WHAT_IS_READ}")
    if parametrize.is_parametrized(module):
        raise InputError(
            f"{subject} computes its weights anew in each pass. Fix them first, with "
            "torch.nn.utils.parametrize.remove_parametrizations."
        )
    _vet_call(module, subject, kind, "forward", "weight", "bias")
    _vet_settings(module, subject)
    tensors = chain(module.named_parameters(recurse=False), module.named_buffers(recurse=False))
    for key, tensor in tensors:
        if key != "num_batches_tracked":
            _vet_tensor(tensor, subject)


def _vet_call(module: nn.Module, subject: str, kind: type[nn.Module], *inherited: str) -> None:
    """Refuse a module if calling it may do more than its class's forward."""
    own = [step for step in (*_STEPS_OF_A_CALL, "forward") if step in vars(module)]
    for step in (*_STEPS_OF_A_CALL, *inherited):
        if getattr(type(module), step, None) is not getattr(kind, step, None):
            own.append(step)
    if own:
        raise InputError(
            f"{subject} has its own {own[0]}, so it may not compute what a {kind.__name__} does. "
            "Pass its layers instead, in order, as in nn.Sequential(model.first, model.last)."
        )
    every = nn.modules.module
    if module._forward_hooks or any(
        hook is not marking_hook for hook in module._forward_pre_hooks.values()
    ):
        raise InputError(f"{subject} has a forward hook, which may change its output. Remove it.")
    if every._global_forward_hooks or every._global_forward_pre_hooks:
        raise InputError("A global forward hook may change the model's output. Remove it.")


def _vet_settings(layer: nn.Module, subject: str) -> None:
    if isinstance(layer, (nn.BatchNorm1d, *_DROPOUTS)) and layer.training:
        raise InputError(
            f"{subject} is in training mode, where a row has no fixed output. "
            "Call model.eval(), and use the model that way. F.dropout needs training=self.training."
        )
    if isinstance(layer, nn.BatchNorm1d) and (
        layer.running_mean is None or layer.running_var is None
    ):
        raise InputError(
            f"{subject} keeps no running statistics, so a row's output depends on its batch. "
            "Train it with track_running_stats=True."
        )
    if isinstance(layer, nn.Softmax | nn.LogSoftmax) and layer.dim not in (*_ALONG_A_ROW, None):
        raise InputError(
            f"{subject} has dim={layer.dim}, so it does not run over a row's outputs. Use dim=-1."
        )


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
