"""The default of attention: a query scores a key by how well their compared features agree.

It extends W_Q·W_Kᵀ = a·I (Boix-Adserà et al., arXiv 2310.09753) to any pairing of features. Here
a = 1, which suits features of unit variance, as does attention's own factor of 1/√head_dim.
"""

import numpy as np
import torch
from torch import nn

from relprior.errors import InputError
from relprior.nn.wiring import Wiring
from relprior.relations import Relation, require_equality


def wire_attention(layer: nn.MultiheadAttention, relation: Relation) -> dict[str, Wiring]:
    """Return W_Q and W_K, such that a head's score is Σ query[i]·key[j] / √head_dim.

    The sum is over the head's comparisons (i, j). Each takes one of its dimensions, so a head that
    is too small for all of them takes the next head_dim, going round the relation.
    """
    require_equality(
        relation, "Attention, whose score is a dot product,", "Attach it to a Linear layer."
    )
    size = layer.embed_dim
    in_query, in_key = _features(layer, relation)
    per_head = min(relation.comparisons, layer.head_dim)
    wired = torch.arange(size) % layer.head_dim < per_head
    dealt = np.arange(layer.num_heads * per_head) % relation.comparisons
    Q, K = torch.zeros(size, size), torch.zeros(size, layer.kdim)
    Q[wired, in_query[dealt]] = K[wired, in_key[dealt]] = 1

    # PyTorch stacks the rows for queries, keys and values. The last have no prior.
    values = torch.zeros(size, dtype=torch.bool)
    stacked = torch.cat([wired, wired, values]), torch.cat([~wired, ~wired, values])
    if layer.in_proj_weight is None:
        wirings = {
            "q_proj_weight": Wiring(Q, wired, ~wired),
            "k_proj_weight": Wiring(K, wired, ~wired),
        }
    else:
        wirings = {"in_proj_weight": Wiring(torch.cat([Q, K, torch.zeros_like(Q)]), *stacked)}
    if layer.in_proj_bias is not None:
        wirings["in_proj_bias"] = Wiring(torch.zeros(3 * size), *stacked)
    return wirings


def _features(layer: nn.MultiheadAttention, relation: Relation) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each comparison, the query's feature and the key's."""
    size = layer.embed_dim
    if relation.in_features != size + layer.kdim:
        example = f"equality({size})" if size == layer.kdim else "one from relprior.compare"
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the layer has "
            f"{size + layer.kdim}: a query's {size} followed by a key's {layer.kdim}. "
            f"Use a relation of that size, such as {example}."
        )
    low, high = np.sort([relation.left, relation.right], axis=0)
    if (together := (low < size) == (high < size)).any():
        i = together.argmax()
        raise InputError(
            f"Attention compares a query's feature, below position {size}, with a key's, but "
            f"{relation} pairs positions {low[i]} and {high[i]} of one token. "
            "Compare those in a Linear layer."
        )
    if relation.comparisons > size:
        raise InputError(
            f"{relation} needs {relation.comparisons} dimensions, one for each comparison, but "
            f"the layer's heads have {size} in all. Compare fewer positions."
        )
    return low, high - size
