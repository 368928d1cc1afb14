"""The tightest boundary: exact equality, where the rows show nothing looser.

If every match lies at distance 0, the loss leaves the boundary anywhere short of the nearest other
row, and descent puts it midway. Nor can descent make the readout steep enough for a miss that is
small beside its column's spread. But many distances of exactly 0 would be a coincidence under any
looser rule. So the network at the prior's mean, with the readout

    logit of a match = log odds · (1 − 2·Σ|uᵢ − vᵢ| / stepᵢ),

takes the trained one's place unless the rows argue against it. Its boundary is at half a step.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.prior.layer_prior import first_layer

_MISLABELLED = 1 / 4
"""If more of the matches, or of the other rows, have the wrong label, it is not equality."""
_STRAYS, _MATCHES_PER_STRAY = 2, 50
"""So many rows may speak for a looser rule by accident, if there are so many matches for each."""


class _ExactRule(NamedTuple):
    """A row has `label` just where all the `compared` positions are equal, as in the `matches`."""

    label: int
    compared: NDArray[np.intp]
    matches: NDArray[np.bool_]
    errors: int


def tightened(network: Network, X: NDArray, y: NDArray, steps: NDArray) -> Network:
    """Return the network of exact equality if it explains the two labels as well, or `network`.

    steps[i] is the least amount by which the values of comparison i can differ.
    """
    differences = network.relation.differences(X)
    rules = (_best_rule(differences == 0, y, label) for label in (0, 1))
    rule = min(rules, key=lambda rule: rule.errors)
    labelled = y == rule.label
    sides = labelled[rule.matches], ~labelled[~rule.matches]
    if not all(len(right) and right.mean() >= 1 - _MISLABELLED for right in sides):
        return network
    distance = differences[:, rule.compared].sum(axis=1)
    looser = min(np.sum(network.predict(X) != y), _errors_with_tolerance(distance, labelled))
    strays = min(_STRAYS, len(sides[0]) // _MATCHES_PER_STRAY)
    if rule.errors > looser + np.sqrt(looser) + strays:
        return network
    odds = (sides[0].sum() + 0.5) / ((~sides[0]).sum() + 0.5)
    return _wired(network, rule, steps, np.log(odds))


def _best_rule(equal: NDArray[np.bool_], y: NDArray, label: int) -> _ExactRule:
    """Take the comparisons that most often hold under `label`, as many as err the least."""
    labelled = y == label
    order = np.argsort(-equal[labelled].sum(axis=0), kind="stable")
    holds = np.logical_and.accumulate(equal[:, order], axis=1)
    errors = (holds != labelled[:, None]).sum(axis=0)
    # A wrong label can flatter a shorter rule, but only if there are wrong labels.
    last = np.flatnonzero(errors <= errors.min() + np.sqrt(errors.min()))[-1]
    return _ExactRule(label, order[: last + 1], holds[:, last], int(errors[last]))


def _errors_with_tolerance(distance: NDArray, labelled: NDArray[np.bool_]) -> int:
    """Return the fewest errors of a rule that gives the label to all rows within some distance."""
    _, rank = np.unique(distance, return_inverse=True)
    gains = np.cumsum(np.bincount(rank, np.where(labelled, 1, -1)))
    return int(labelled.sum() - gains.max())


def _wired(network: Network, rule: _ExactRule, steps: NDArray, log_odds: float) -> Network:
    """Return a network of the same shape that computes the rule, with all other units at rest."""
    first, *middle, readout = layers = [Layer(*map(np.zeros_like, like)) for like in network.layers]
    D = first_layer(network)
    units = len(D.bias)
    first.weight[:units] = D.weight
    distance = np.zeros(len(first.bias))  # In steps, as weights on the layer before.
    distance[:units].reshape(-1, 2)[rule.compared] = 1 / steps[rule.compared, None]
    for layer in middle:
        layer.weight[0] = distance
        distance = np.eye(1, len(layer.bias))[0]
    signs = np.where(np.arange(2) == rule.label, 1, -1)
    readout.weight[:] = -log_odds * np.outer(signs, distance)
    readout.bias[:] = log_odds * signs / 2
    return replace(network, layers=tuple(layers))
