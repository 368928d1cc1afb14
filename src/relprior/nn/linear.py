"""The default of a Linear layer: the default matrix D."""

import torch
from torch import nn

from relprior.errors import InputError
from relprior.nn.wiring import Wiring, weight_and_bias
from relprior.relations import Relation


def wire_linear(layer: nn.Linear, relation: Relation) -> dict[str, Wiring]:
    """Return D as the default weight, and the relation's default bias."""
    if layer.in_features != relation.in_features:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the layer has "
            f"{layer.in_features} inputs. Use a relation of the layer's size."
        )
    D = torch.from_numpy(relation.default_matrix(layer.out_features))
    bias = torch.from_numpy(relation.default_bias(layer.out_features))
    return weight_and_bias(layer, D, bias, torch.arange(len(D)) < 2 * relation.comparisons)
