"""From a user's module to the plain network that computes the same, or else a refusal."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.network import Network
from relprior.prior.group_lasso import no_comparisons
from relprior.proof.modules.rewriting import Stack
from relprior.proof.modules.vetting import Chain, vetted_chain
from relprior.relations import Relation

_PROBES = 16

Run = Callable[[NDArray], NDArray]


class Reading(NamedTuple):
    """A module's network, the relation to verify, and the module's logits as a function."""

    network: Network
    relation: Relation
    run: Run


def read_module(module: nn.Module, relation: Relation | None) -> Reading:
    """Read a module for a proof on zeros and ones. It is not changed."""
    chain = vetted_chain(module)
    stack = Stack.of(chain.steps, on_bits=True)
    relation = relation or noted(module, "relprior_relation") or stack.fused
    if relation is None:
        raise InputError(
            "A module does not say which relation it should compute. "
            "Pass one, as in verify(model, relprior.equality(10))."
        )
    if relation.in_features != stack.features:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the model reads "
            f"{stack.features}. Use a relation of the model's size."
        )
    network = stack.network(relation)
    return Reading(network, relation, _checked_run(module, chain, stack.like, network, _bits))


def read_network(module: nn.Module) -> tuple[Network, Run]:
    """Return the network that a module computes on any real rows, and a function that runs it.

    The function casts rows to the network's dtype, which is the module's, and returns the logits,
    of shape (rows, outputs): what a final softmax or sigmoid reads.
    """
    chain = vetted_chain(module)
    stack = Stack.of(chain.steps, on_bits=False)
    network = stack.network(no_comparisons(stack.features))
    return network, _checked_run(module, chain, stack.like, network, _reals)


def reading_notes(module: nn.Module) -> tuple[str, ...]:
    """Return what a verdict must say of how the module was read."""
    if (squash := vetted_chain(module).squash) is None:
        return ()
    return (
        f"The verdict is about the logits that the final {type(squash).__name__} reads. "
        "It keeps their order, but its rounding can turn a lead into a tie.",
    )


def noted_positive(module: nn.Module) -> Any:
    """Return the output that `to_torch` noted as saying "holds", or None."""
    return noted(module, "relprior_positive")


def noted(module: nn.Module, name: str) -> Any:
    """Return what was written on the layer that gives the logits, or on the module, or None."""
    return vars(vetted_chain(module).steps[-1].layer).get(name, vars(module).get(name))


def _bits(network: Network) -> NDArray:
    X = np.random.default_rng(0).integers(2, size=(_PROBES, network.relation.in_features))
    X[::2] = X[::2, network.relation.groups()]
    return X


def _reals(network: Network) -> NDArray:
    X = np.random.default_rng(0).normal(size=(_PROBES, network.relation.in_features))
    if network.scaling:
        X = network.scaling.shift + network.scaling.scale * X
    return X.astype(network.dtype)


def _run(layers: Iterable[nn.Module], like: Tensor, X: NDArray) -> NDArray:
    with torch.no_grad(), torch.autocast(like.device.type, enabled=False):
        x = torch.tensor(np.ascontiguousarray(X), dtype=like.dtype, device=like.device)
        for layer in layers:
            x = layer(x)
    if x.dtype != like.dtype:
        raise RuntimeError(f"it turns {like.dtype} into {x.dtype}.")
    return x.numpy(force=True).reshape(len(X), -1 if len(X) else x.shape[-1])


def _checked_run(
    module: nn.Module,
    chain: Chain,
    like: Tensor,
    network: Network,
    probes: Callable[[Network], NDArray],
) -> Run:
    """Return the function that gives the module's logits, if it bears out the reading."""
    outputs = len(network.layers[-1].bias)
    if isinstance(chain.squash, nn.Softmax | nn.LogSoftmax) and outputs == 1:
        raise InputError(
            f"The model ends in a {type(chain.squash).__name__} of one output, which is the same "
            "for every row. Use a Sigmoid, or two outputs."
        )
    layers = [step.layer for step in chain.steps]
    whole = [*layers, chain.squash] if chain.squash else layers
    run = partial(_run, layers if chain.squash else [module], like)
    with np.errstate(all="ignore"):
        X, reals = probes(network), _reals(network)
        try:
            logits = run(X)
            same = np.array_equal(_run([module], like, reals), _run(whole, like, reals), True)
        except (RuntimeError, IndexError, ValueError) as error:
            values = "bits" if probes is _bits else "numbers"
            raise InputError(
                f"The model fails on rows of {X.shape[1]} {values}: {error}"
            ) from error
        expected = network.logits(X, np.float64)
        if same and not (abs(logits - expected) > _slack(network, X)).any():
            return run
    raise InputError(
        "The model's forward pass does not give what its layers compute. Remove whatever changes "
        "it, such as a patched function or reduced-precision matrix products."
    )


def _slack(network: Network, X: NDArray) -> NDArray | float:
    """Return more than float32 can add to each output on X: infinity, if it may overflow."""
    size = inputs = np.abs(network.scaling.apply(X) if network.scaling else X).max(axis=0)
    limits, roundings = np.finfo(np.float32), 0
    for index, (weight, bias) in enumerate(network.layers):
        if index == network.fused_layer:
            size = np.append(size, np.full(network.relation.comparisons, 2 * inputs.max()))
        if not (size < limits.max / 2).all():
            return np.inf
        size = (np.abs(weight) + 2.0**-100) @ size.astype(float) + np.abs(bias) + 2.0**-100
        roundings += weight.shape[1] + 4
    return np.where(size < limits.max / 2, roundings * float(limits.eps) * size, np.inf)
