"""The default of a Conv1d layer: the default matrix D, applied to each window."""

import numpy as np
import torch
from torch import nn

from relprior.errors import InputError
from relprior.nn.wiring import Wiring, weight_and_bias
from relprior.relations import Relation, forms_of


def wire_convolution(layer: nn.Conv1d, relation: Relation) -> dict[str, Wiring]:
    """Return the default matrix as a kernel, of shape (out, channels / groups, size).

    Position k·channels + c of the relation is channel c of the window's item k. A comparison takes
    the next two output channels of the group that reads it.
    """
    channels, (size,) = layer.in_channels, layer.kernel_size
    if relation.in_features != size * channels:
        example = f", such as slots({size}, {channels})" if size > 1 else ", or a longer kernel"
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the layer's window has "
            f"{size * channels}: {size} items of {channels} channels. Use a relation of the "
            f"window's size{example}."
        )
    reads, writes = channels // layer.groups, layer.out_channels // layer.groups
    group = np.array([_group(layer, relation, form.positions) for form in forms_of(relation)])
    needed = 2 * np.bincount(group)
    if needed.max() > writes:
        grouped = f" and as many in each of {layer.groups} groups" if layer.groups > 1 else ""
        raise InputError(
            f"{relation} needs {needed.max() * layer.groups} output channels, two for each "
            f"comparison{grouped}, but the layer has {layer.out_channels}. "
            "Widen the layer, or compare fewer positions."
        )
    D = relation.default_matrix().reshape(-1, size, layer.groups, reads)
    kernel = np.zeros((layer.out_channels, reads, size), np.float32)
    bias, default_bias = np.zeros(layer.out_channels, np.float32), relation.default_bias()
    for g in np.unique(group).tolist():
        mine, rows = group.repeat(2) == g, g * writes + np.arange(needed[g])
        kernel[rows], bias[rows] = D[mine, :, g].swapaxes(1, 2), default_bias[mine]
    wired = torch.tensor(kernel.any(axis=(1, 2)))
    return weight_and_bias(layer, torch.from_numpy(kernel), torch.from_numpy(bias), wired)


def _group(layer: nn.Conv1d, relation: Relation, positions: tuple[int, ...]) -> int:
    """Return the group of channels that reads all the positions of one comparison."""
    first, *others = (position % layer.in_channels for position in positions)
    reads = layer.in_channels // layer.groups
    for other in others:
        if other // reads != first // reads:
            raise InputError(
                f"{relation} compares channel {first} with channel {other}, but with "
                f"groups={layer.groups} no unit reads both. Use groups=1."
            )
    return first // reads
