"""The prior that a PyTorch layer carries. `penalty.py` applies it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from relprior.checks import one_of, real_number
from relprior.errors import InputError
from relprior.nn.computed_weights import current_weight
from relprior.nn.hooks import remove_hooks
from relprior.nn.norms import NORMS
from relprior.nn.replaced_layers import children_in_use, is_adapter, is_marked, mark, unmark
from relprior.prior.penalty import REDUCTIONS

Module = TypeVar("Module", bound=nn.Module)

_PRIOR = "_relprior"


class Term(NamedTuple):
    """The prior on one parameter: its mean, and each element's share of the strength."""

    default: Tensor
    share: Tensor | None = None  # Broadcasts against the parameter. None means 1.


@dataclass(eq=False)
class Prior:
    """The prior on one layer: a term for each parameter, a strength and a norm.

    Its tensors are not buffers of the layer, which `.half()` would round, `to_empty` would erase,
    and DistributedDataParallel would send to every process at every step.
    """

    terms: dict[str, Term]
    strength: Tensor
    first_strength: float
    norm: str
    divisor: int
    placed: dict[str, tuple[torch.dtype, Term]] = field(default_factory=dict)

    def term_for(self, name: str, parameter: Tensor) -> Term:
        """Return a term on its parameter's device, in float32 or wider."""
        if name in self.placed:
            dtype, term = self.placed[name]
            if dtype == parameter.dtype and term.default.device == parameter.device:
                return term
        if torch.compiler.is_compiling():  # A compiled graph may reuse the memory of its outputs.
            return _place(self.terms[name], parameter)
        with torch.inference_mode(False):  # A validation pass may be the first to ask.
            term = _place(self.terms[name], parameter)
        self.placed[name] = parameter.dtype, term
        return term

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"placed": {}}


def set_prior(
    layer: nn.Module, terms: Mapping[str, Term], strength: float, norm: str, reduction: str = "sum"
) -> None:
    """Give the named parameters of a layer a prior. One of a part, "key.weight", stays with it."""
    parts: dict[nn.Module, dict[str, Term]] = {}
    for path, term in terms.items():
        owner, _, name = path.rpartition(".")
        parts.setdefault(layer.get_submodule(owner), {})[name] = _copy(term)
    if any(_PRIOR in vars(part) for part in parts):
        raise InputError(f"{layer} already has a prior. Call relprior.detach on it first.")
    mean = one_of("reduction", reduction, REDUCTIONS) == "mean"
    strength = as_number("strength", strength)
    norm = one_of("norm", norm, NORMS)
    divisor = sum(term.default.numel() for term in terms.values()) if mean else 1
    for part, own in parts.items():
        prior = Prior(own, _as_input(strength), strength, norm, divisor)
        for name in own:
            prior.term_for(name, current_weight(part, name))
        setattr(part, _PRIOR, prior)
        unmark(part)
        mark(part)


def move_default(layer: nn.Module, name: str, default: Tensor) -> None:
    """Change the mean of the prior on one parameter, in a layer and in any copies that it wraps."""
    for _, prior in _find(layer):
        prior.terms[name] = prior.terms[name]._replace(default=default)
        prior.placed.pop(name, None)


def set_strength(model: nn.Module, strength: float, *, relative: bool = False) -> None:
    """Give every prior in a model or layer this strength, as if it had been attached with it.

    With `relative`, each gets that multiple of the strength that it was attached with, so that
    layers of different strengths keep their proportions. Calls do not compound.

    It may be called at every step: a compiled `penalty` follows it without compiling again.
    """
    strength = as_number("strength", strength)
    for _, prior in priors(model):
        prior.strength = _as_input(strength * prior.first_strength if relative else strength)


def detach(model: Module) -> Module:
    """Remove every prior from a model or layer, leave its weights as they are, and return it.

    Attention that was attached with `copy=True` stops shifting its keys, so its outputs change.
    """
    if not (isinstance(model, nn.Module) and any(map(is_marked, model.modules()))):
        priors(model)  # Refuses a model that never had one.
    for layer in model.modules():
        vars(layer).pop(_PRIOR, None)
        unmark(layer)
        if not isinstance(layer, torch.jit.ScriptModule):
            remove_hooks(layer)
    return model


def priors(model: nn.Module) -> list[tuple[nn.Module, Prior]]:
    """Return each layer of a model that has a prior, with that prior. There is at least one."""
    _require_module(model)
    return _at_least_one(model, _find(model))


def has_priors(model: nn.Module) -> bool:
    """Say whether any layer of a model has a prior."""
    return bool(_find(model))


def acting_priors(model: nn.Module) -> list[tuple[nn.Module, Prior]]:
    """Return `priors`, less those of unused copies. Refuse a prior that can no longer act."""
    _require_module(model)
    found: dict[nn.Module, Prior] = {}  # A layer that is used twice counts once.
    pending = [model]
    while pending:
        layer = pending.pop()
        if _PRIOR in vars(layer):
            found[layer] = getattr(layer, _PRIOR)
        elif is_marked(layer) and not _find(layer):  # Fusing moves the mark to a container.
            raise InputError(
                f"{_path(model, layer)} took the place of a layer with a prior, and has none. "
                "Attach the prior after prepare_qat, leave the layer out of quantisation or "
                "TorchScript until it is trained, or give the prior up with relprior.detach."
            )
        if layer._modules:
            if is_adapter(layer) and _PRIOR in vars(layer.base_layer):
                raise InputError(
                    f"{_path(model, layer)} has a prior on its frozen weights, which cannot act on "
                    "its adapter. List the layer in modules_to_save and not in target_modules, or "
                    "give the prior up with relprior.detach."
                )
            pending += children_in_use(layer)[::-1]
    return _at_least_one(model, list(found.items()))


def _find(model: nn.Module) -> list[tuple[nn.Module, Prior]]:
    # vars, not getattr: wrappers such as torch.compile's pass attributes on to what they wrap.
    return [(layer, getattr(layer, _PRIOR)) for layer in model.modules() if _PRIOR in vars(layer)]


def _require_module(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"Expected a torch.nn.Module, but got a {type(model).__name__}.")


def _at_least_one(
    model: nn.Module, found: list[tuple[nn.Module, Prior]]
) -> list[tuple[nn.Module, Prior]]:
    if not found:
        raise InputError(
            f"No layer of this {type(model).__name__} has a prior. "
            "Call relprior.attach(layer, relation) first."
        )
    return found


def _path(model: nn.Module, layer: nn.Module) -> str:
    return next(name for name, each in model.named_modules(prefix="model") if each is layer)


def _copy(term: Term) -> Term:
    default, share = term
    return Term(default.detach().clone(), None if share is None else share.detach().clone())


def _place(term: Term, parameter: Tensor) -> Term:
    """Return the term on the parameter's device, rounded so that a weight can equal its default."""
    wide = torch.promote_types(parameter.dtype, torch.float32)  # A sum overflows float16.
    share = None if term.share is None else term.share.to(parameter.device, wide)
    return Term(term.default.to(parameter).to(wide).expand_as(parameter), share)


def _as_input(strength: float) -> Tensor:
    """Return the strength as a tensor: torch.compile would compile a float in as a constant."""
    with torch.inference_mode(False):
        return torch.tensor(strength, dtype=torch.float64, device="cpu")


def as_number(name: str, value: float | Tensor) -> float:
    """Return a checked float. Schedulers may keep their values in tensors."""
    if isinstance(value, Tensor) and value.numel() == 1:
        value = value.item()
    return real_number(name, value)
