"""From a class's own `forward` to the chain of layers that it calls, by `torch.fx`.

`symbolic_trace` patches `nn.Module` for every thread, and writes constants on the module. So the
trace is of a stand-in, whose children only record that they were called.
"""

import operator
import random
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from relprior.errors import InputError

WHAT_IS_READ = (
    "A model may be only a chain of Linear, ReLU, LeakyReLU, BatchNorm1d, Dropout, Flatten, "
    "Identity and the layers of relprior.nn, with a softmax or a sigmoid at its end."
)


class Step(NamedTuple):
    """A layer, and what to call it in a message."""

    name: str
    layer: nn.Module


def traced_steps(module: nn.Module, name: str) -> list[Step]:
    """Return the children that `forward` calls, and a layer for each function that it applies."""
    subject = f"The forward of {name}, a {type(module).__name__},"
    tracer = _Tracer(name, subject)
    stand_in = tracer.stand_in(module, name)
    attributes, randomness = dict(vars(stand_in)), _random_state()
    try:
        with _NoOtherTensors(tracer):
            output = type(module).forward(stand_in, tracer.start())
    except Exception as error:  # The user's code may raise anything.
        raise tracer.refusal or InputError(f"{subject} cannot be traced: {error}") from error
    if tracer.refusal:  # The forward caught it.
        raise tracer.refusal
    if not isinstance(output, fx.Proxy) or output.node is not tracer.last:
        raise InputError(f"{subject} must return just the output of its last layer.")
    if _random_state() != randomness:
        raise InputError(f"{subject} draws random numbers, so a row has no fixed output.")
    for key, value in vars(stand_in).items():
        if key not in attributes or value is not attributes[key]:
            raise InputError(
                f"{subject} sets self.{key}, so its next call may differ. Remove that."
            )
    return tracer.steps


class _Tracer(fx.proxy.GraphAppendingTracer):
    """Turns each node into a step as it is made, and refuses the first that is not of a chain."""

    def __init__(self, name: str, subject: str) -> None:
        super().__init__(fx.Graph())
        self.name, self.subject = name, subject
        self.last = self.graph.placeholder("x")
        self.steps: list[Step] = []
        self.children: dict[str, nn.Module] = {}
        self.refusal: InputError | None = None

    def start(self) -> fx.Proxy:
        return self.proxy(self.last)

    def stand_in(self, module: nn.Module, name: str) -> nn.Module:
        """Return a shallow copy, which becomes a node if it is called, as its descendants do."""
        self.children[name] = module
        copy = object.__new__(type(module))
        vars(copy).update(
            vars(module),
            forward=lambda *args, **kwargs: self.create_proxy("call_module", name, args, kwargs),
            _modules={
                key: None if child is None else self.stand_in(child, _child_name(name, key))
                for key, child in module._modules.items()
            },
            _forward_hooks=OrderedDict(),
            _forward_pre_hooks=OrderedDict(),
            _compiled_call_impl=None,
        )
        return copy

    def refuse(self, fault: str) -> InputError:
        self.refusal = self.refusal or InputError(f"{self.subject} {fault}")
        return self.refusal

    def create_arg(self, a: Any) -> Any:
        return "a tensor" if isinstance(a, Tensor) else super().create_arg(a)

    def to_bool(self, obj: fx.Proxy) -> bool:
        raise self.refuse(f"branches on the node `{obj.node.name}`. {WHAT_IS_READ}")

    def create_node(self, *args: Any, **kwargs: Any) -> fx.Node:
        node = super().create_node(*args, **kwargs)
        if _is_shape(node) or _is_row_count(node):
            return node
        layer = self._layer(node)
        if node.args[0] is not self.last:
            raise self.refuse(
                f"is not a chain: the node `{node.name}` does not read the output of "
                f"`{self.last.name}`. Pass each result on, that of an in-place layer too."
            )
        name = node.target if node.op == "call_module" else f"`{node.name}` in {self.name}"
        self.steps.append(Step(str(name), layer))
        self.last = node
        return node

    def _layer(self, node: fx.Node) -> nn.Module:
        if node.op == "call_module":
            if len(node.args) == 1 and not node.kwargs:
                return self.children[str(node.target)]
        elif node.target in _FORMS and node.args:
            try:
                return _FORMS[node.target](*node.args[1:], **node.kwargs)
            except TypeError:  # It has arguments that the layer has not.
                pass
        raise self.refuse(f"has the node `{node.name}`, which cannot be verified. {WHAT_IS_READ}")


class _NoOtherTensors(TorchFunctionMode):
    """Refuses work that does not involve the input, such as torch.rand: fx would not show it."""

    def __init__(self, tracer: _Tracer) -> None:
        super().__init__()
        self.tracer = tracer

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        leaves: list[Any] = []
        fx.node.map_aggregate((args, kwargs), leaves.append)
        if func is torch._C._set_grad_enabled or any(isinstance(x, fx.Proxy) for x in leaves):
            return func(*args, **(kwargs or {}))
        raise self.tracer.refuse(f"calls `{func.__name__}` beside its layers. {WHAT_IS_READ}")


def _child_name(parent: str, key: str) -> str:
    return f"{parent}[{key}]" if key.isdigit() else f"{parent}.{key}"


def _random_state() -> tuple[Any, ...]:
    _, key, *position = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(key).tobytes(), position


def _is_shape(node: Any) -> bool:
    """Return whether this is x.shape or x.size()."""
    forms = [(getattr, ("shape",)), ("size", ())]
    return isinstance(node, fx.Node) and (node.target, node.args[1:]) in forms and not node.kwargs


def _is_row_count(node: Any) -> bool:
    """Return whether this is x.size(0) or x.shape[0]."""
    if not isinstance(node, fx.Node) or node.args[1:] != (0,):
        return False
    return node.target == "size" or (node.target is operator.getitem and _is_shape(node.args[0]))


def _plain(*values: Any) -> None:
    if not all(isinstance(value, int | float | None) for value in values):
        raise TypeError


def _relu(inplace: bool = False) -> nn.Module:
    return nn.ReLU()


def _leaky_relu(negative_slope: float = 0.01, inplace: bool = False) -> nn.Module:
    _plain(negative_slope)
    return nn.LeakyReLU(negative_slope)


def _dropout(p: float, training: bool, inplace: bool = False) -> nn.Module:
    _plain(training)
    return nn.Dropout().train(bool(training))


def _softmax(kind: type, dim: int | None = None, dtype: Any = None, _stacklevel: int = 3) -> Any:
    _plain(dim, dtype)
    return kind(dim)


def _flatten(start_dim: int = 0, end_dim: int = -1) -> nn.Module:
    _plain(start_dim, end_dim)
    return nn.Flatten(start_dim, end_dim)


def _squeeze(dim: int | None = None) -> nn.Module:
    """Like flattening the batch, this keeps the values in order but may lose an axis."""
    _plain(dim)
    return nn.Flatten(0)


def _reshape(*shape: Any) -> nn.Module:
    if shape == (-1,):
        return nn.Flatten(0)
    if shape[1:] == (-1,) and _is_row_count(shape[0]):
        return nn.Flatten()
    raise TypeError


_SPELLINGS: list[tuple[Callable[..., nn.Module], list[Any]]] = [
    (_relu, [functional.relu, torch.relu, torch.relu_, "relu", "relu_"]),
    (_leaky_relu, [functional.leaky_relu, functional.leaky_relu_]),
    (
        _dropout,
        [functional.dropout, functional.alpha_dropout, functional.feature_alpha_dropout],
    ),
    (_dropout, [functional.dropout1d, functional.dropout2d, functional.dropout3d]),
    (partial(_softmax, nn.Softmax), [functional.softmax, torch.softmax, "softmax"]),
    (
        partial(_softmax, nn.LogSoftmax),
        [functional.log_softmax, torch.log_softmax, "log_softmax"],
    ),
    (nn.Sigmoid, [torch.sigmoid, "sigmoid"]),
    (_flatten, [torch.flatten, "flatten"]),
    (_squeeze, [torch.squeeze, "squeeze"]),
    (_reshape, ["view", "reshape"]),
]
_FORMS = {target: layer for layer, targets in _SPELLINGS for target in targets}
