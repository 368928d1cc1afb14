"""A sparse prior on what a network reads: whole groups of its inputs rest at exactly 0."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relprior.checks import real_number
from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.prior.layer_prior import LayerPrior
from relprior.prior.methods import Method, Priors
from relprior.relations import Relation


def group_lasso(groups: ArrayLike, shares: ArrayLike, decay: float) -> Method:
    """Return the method with the norm "group" on the first layer, and "decay" on all the others.

    Input i belongs to groups[i], and group g has the run's strength times shares[g]. The decay
    does not depend on that strength, except that at strength 0 there is no prior at all.
    """
    groups, shares = np.array(groups, np.intp), np.array(shares, np.float64)
    if not np.array_equal(groups, np.sort(groups)) or set(groups) != set(range(len(shares))):
        raise InputError(
            f"With {len(shares)} shares, groups must rise from 0 to {len(shares) - 1} and skip "
            f"none, but it is {groups}. Put the inputs of each group side by side."
        )
    priors = partial(_priors, groups, shares, real_number("decay", decay))
    return Method("Group lasso", priors, cools=True)


def no_comparisons(in_features: int) -> Relation:
    """Return the empty relation, for a network whose inputs hold its comparisons already."""
    return Relation((), (), in_features, f"no_comparisons({in_features})")


def _priors(
    groups: NDArray, shares: NDArray, decay: float, network: Network, strength: float, X: object
) -> Priors:
    first, *later = (Layer(*map(np.zeros_like, layer)) for layer in network.layers)
    if len(groups) != first.weight.shape[1]:
        raise InputError(
            f"The network reads {first.weight.shape[1]} inputs, but groups has {len(groups)} "
            "entries. Give one for each input."
        )
    return (
        LayerPrior(first, strength * shares, "group", groups=groups),
        *(LayerPrior(zero, np.full(len(zero.bias), decay), "decay") for zero in later),
    )
