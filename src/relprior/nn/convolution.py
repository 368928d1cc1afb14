"""The default of a Conv1d layer: the default matrix D, applied to each window."""

import numpy as np
import torch
from torch import nn

from relprior.errors import InputError
from relprior.nn.wiring import Wiring, weight_and_bias
from relprior.relations import Relation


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
    item, channel = np.divmod([relation.left, relation.right], channels)
    group, local = np.divmod(channel, reads)
    if (apart := group[0] != group[1]).any():
        first, second = channel[:, apart.argmax()]
        raise InputError(
            f"{relation} compares channel {first} with channel {second}, but with "
            f"groups={layer.groups} no unit reads both. Use groups=1."
        )
    needed = 2 * np.bincount(group[0])
    if needed.max() > writes:
        grouped = f" and as many in each of {layer.groups} groups" if layer.groups > 1 else ""
        raise InputError(
            f"{relation} needs {needed.max() * layer.groups} output channels, two for each "
            f"comparison{grouped}, but the layer has {layer.out_channels}. "
            "Widen the layer, or compare fewer positions."
        )
    kernel = np.zeros((layer.out_channels, reads, size), np.float32)
    for g in np.unique(group):
        (mine,) = np.nonzero(group[0] == g)
        rows = g * writes + 2 * np.arange(len(mine))
        kernel[rows, local[0, mine], item[0, mine]] = 1
        kernel[rows, local[1, mine], item[1, mine]] = -1
        kernel[rows + 1] -= kernel[rows]
    return weight_and_bias(layer, torch.from_numpy(kernel), torch.tensor(kernel.any(axis=(1, 2))))
