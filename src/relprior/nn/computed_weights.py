"""Weights that PyTorch computes from other parameters: pruned, normalised or parametrized ones."""

from collections.abc import Iterator

from torch import Tensor, nn
from torch.nn.utils.prune import BasePruningMethod
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm


def current_weight(layer: nn.Module, name: str) -> Tensor:
    """Return a layer's weight or bias, as its parameters give it now.

    Pruning and the hook-based norms refresh `layer.weight` only in a forward pass. Between passes
    it misses the last step of the optimiser, and its graph has been freed.
    """
    if (parameter := layer._parameters.get(name)) is not None:
        return parameter
    for hook in layer._forward_pre_hooks.values():
        if isinstance(hook, BasePruningMethod) and hook._tensor_name == name:
            return hook.apply_mask(layer)
        if isinstance(hook, WeightNorm) and hook.name == name:
            return hook.compute_weight(layer)
        if isinstance(hook, SpectralNorm) and hook.name == name:
            W, u, v = (getattr(layer, f"{name}_{part}") for part in ("orig", "u", "v"))
            # Copies, since a forward pass before the backward one overwrites u and v.
            return W / (u.clone() @ hook.reshape_weight_to_matrix(W) @ v.clone())
    return getattr(layer, name)


def parameters_behind(layer: nn.Module, name: str) -> Iterator[nn.Parameter]:
    """Yield the parameter of that name, or those that PyTorch computes it from.

    Pruning and the hook-based weight and spectral norms keep theirs under a suffix.
    """
    own = {name, f"{name}_orig", f"{name}_g", f"{name}_v"}
    for path, parameter in layer.named_parameters(remove_duplicate=False):
        if path in own or path.startswith(f"parametrizations.{name}."):
            yield parameter
