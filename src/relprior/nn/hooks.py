"""The hooks that `attach` leaves on attention, and their removal."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from torch import nn

Call = tuple[tuple[Any, ...], dict[str, Any]]

_BEFORE_SCRIPTING = "__prepare_scriptable__"


class Hook:
    """A hook that `detach` removes. Pickles name its subclasses, and hold their attributes."""


class CallHook(Hook):
    """A hook that reads the arguments of a module by name, however they were passed."""

    def __init__(self, module: nn.Module) -> None:
        self.names = parameter_names(module)

    def __call__(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        positional = dict(zip(self.names, args, strict=False))
        changes = self.changes(module, positional | kwargs)
        head = tuple(changes.get(name, value) for name, value in positional.items())
        rest = {name: value for name, value in changes.items() if name not in positional}
        return head + args[len(head) :], kwargs | rest

    def changes(self, module: nn.Module, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments to replace."""
        raise NotImplementedError


def parameter_names(module: nn.Module) -> list[str]:
    """Return the names of the parameters of a module's forward pass, less *args and **kwargs."""
    parameters = inspect.signature(module.forward).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


class _BeforeScripting(partial):
    """Tells ours from one that the user has set."""


def before_scripting(module: nn.Module, prepare: Callable[[nn.Module], nn.Module]) -> None:
    """Have TorchScript, which cannot compile our hooks, call `prepare(module)` first."""
    vars(module)[_BEFORE_SCRIPTING] = _BeforeScripting(prepare, module)


def remove_hooks(module: nn.Module) -> nn.Module:
    """Remove our hooks from one module, and return it."""
    for hooks in (module._forward_pre_hooks, module._forward_hooks):
        for key in [key for key, hook in hooks.items() if isinstance(hook, Hook)]:
            hooks.pop(key, None)  # The replicas of DataParallel share their hooks.
            module._forward_pre_hooks_with_kwargs.pop(key, None)
    if isinstance(vars(module).get(_BEFORE_SCRIPTING), _BeforeScripting):
        del vars(module)[_BEFORE_SCRIPTING]
    return module
