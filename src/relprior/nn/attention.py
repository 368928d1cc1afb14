"""The defaults of attention: a query scores a key by how well their compared features agree.

That extends W_Q·W_Kᵀ = a·I (Boix-Adserà et al., arXiv 2310.09753) to any pairing of features. Here
a = 1, which suits features of unit variance, as does attention's own factor of 1/√head_dim.

The copying default also passes on what it finds, with W_V = I and W_O a multiple of I. Its keys
come from the token before, which no weight can arrange: `shifted_keys.py` does.
"""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np
import torch
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.nn.projections import OUTPUTS, Projection, Projections
from relprior.nn.wiring import Wiring
from relprior.relations import Relation, require_equality

# When copying, one match must outweigh all the other keys together.
COPY_SHARPNESS = 2.0
# And the copy must outweigh the current token, which the residual connection adds to it.
COPY_GAIN = 4.0


def wire_attention(
    layer: nn.Module, parts: Projections, relation: Relation, copy: bool
) -> dict[str, Wiring]:
    """Return the defaults of the projections, by the paths of their parameters."""
    require_equality(
        relation, "Attention, whose score is a dot product,", "Attach it to a Linear layer."
    )
    Q, K = _matching(parts, relation)
    defaults = [(parts.query, Q), (parts.key, K)]
    if copy:
        gain = COPY_SHARPNESS**0.5
        defaults = [(parts.query, gain * Q), (parts.key, gain * K), *_copying(layer, parts)]
    wirings: dict[str, Wiring] = {}
    for part, W in defaults:
        _place(wirings, layer, part, W)
    return wirings


def _matching(parts: Projections, relation: Relation) -> tuple[Tensor, Tensor]:
    """Return W_Q and W_K, such that a head's score is Σ query[i]·key[j] / √head_dim.

    The sum is over the head's comparisons (i, j). Each takes one of its dimensions, so a head that
    is too small for all of them takes the next ones, going round the relation. Heads that share
    their keys make the same comparisons.
    """
    in_query, in_key = _features(parts, relation)
    dimensions = np.arange(parts.head_dim)
    if parts.rotary:
        # Dimensions i and i + head_dim / 2 turn with position, the faster the lower i is.
        dimensions = dimensions[dimensions % (parts.head_dim // 2) >= parts.head_dim // 4]
    dimensions = dimensions[: relation.comparisons]
    heads = parts.key.shape[0] // parts.head_dim
    rows = (parts.head_dim * np.arange(heads)[:, None] + dimensions).ravel()
    dealt = np.arange(len(rows)) % relation.comparisons
    Q, K = torch.zeros(parts.key.shape[0], parts.query.shape[1]), torch.zeros(parts.key.shape)
    Q[rows, in_query[dealt]] = K[rows, in_key[dealt]] = 1
    return _for_each_query_head(Q, parts), K


def _copying(layer: nn.Module, parts: Projections) -> Iterator[tuple[Projection, Tensor]]:
    """Yield W_V and W_O, which return each feature that the values have room for to its place."""
    if parts.value is None or parts.output is None:
        raise InputError(
            f"copy=True sets the projections of values and of the output, but this "
            f"{type(layer).__name__} lacks one. Pass the module that holds all four, such as "
            f"BERT's layer.attention, with the last named one of {', '.join(OUTPUTS)}."
        )
    sharing = parts.query.shape[0] // parts.key.shape[0]
    if parts.output.shape[1] != sharing * parts.value.shape[0]:
        raise InputError(
            f"The heads of this {type(layer).__name__} give {sharing * parts.value.shape[0]} "
            f"features, but {parts.output.weight} reads {parts.output.shape[1]}, so it cannot "
            "pass on a copy. Leave copy out."
        )
    yield parts.value, torch.eye(*parts.value.shape)
    back = _for_each_query_head(torch.eye(parts.value.shape[0], parts.output.shape[0]), parts)
    yield parts.output, COPY_GAIN / sharing * back.T


def _for_each_query_head(W: Tensor, parts: Projections) -> Tensor:
    """Repeat the rows of each key's head for the heads of queries that share it."""
    by_head = W.unflatten(0, (parts.key.shape[0] // parts.head_dim, -1))
    return by_head.repeat_interleave(parts.query.shape[0] // parts.key.shape[0], 0).flatten(0, 1)


def _place(wirings: dict[str, Wiring], layer: nn.Module, part: Projection, W: Tensor) -> None:
    """Write W, and a bias of 0, into the wirings of parameters that projections may share."""
    for path, default in [(part.weight, W), (part.bias, torch.zeros(len(W)))]:
        if path is None:
            continue
        axis = int(part.transposed and path == part.weight)
        shape = attrgetter(path)(layer).shape
        wired, spare = torch.zeros(2, shape[axis], dtype=torch.bool)
        wiring = wirings.setdefault(path, Wiring(torch.zeros(shape), wired, spare, axis))
        rows = part.rows if shape[axis] > len(W) else slice(None)
        wiring.default.movedim(axis, 0)[rows] = default
        wiring.wired[rows], wiring.spare[rows] = W.any(dim=1), ~W.any(dim=1)


def _features(parts: Projections, relation: Relation) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each comparison, the query's feature and the key's."""
    (dimensions, size), (_, key_size) = parts.query.shape, parts.key.shape
    if relation.in_features != size + key_size:
        example = f"equality({size})" if size == key_size else "one from relprior.compare"
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the layer has "
            f"{size + key_size}: a query's {size} followed by a key's {key_size}. "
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
    if relation.comparisons > dimensions:
        raise InputError(
            f"{relation} needs {relation.comparisons} dimensions, one for each comparison, but "
            f"the layer's heads have {dimensions} in all. Compare fewer positions."
        )
    return low, high - size
