"""The tightest boundary: exact equality, where the rows show nothing looser.

If a class always has uᵢ = vᵢ, the loss leaves its boundary anywhere short of the nearest other row,
and descent puts it midway. Nor can descent make the readout steep enough for a miss that is small
beside its column's spread. But many differences of exactly 0 would be a coincidence under any
looser rule. So, unless the rows argue against it, the class's logit becomes

    its logit on a match − 2·lead·Σ|uᵢ − vᵢ| / stepᵢ,

which loses its lead over the other classes within half a step of the data's grid.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.prior.layer_prior import first_layer
from relprior.relations import forms_of

_MISLABELLED = 1 / 4
"""The largest share of rows that is put down to wrong labels."""
_STRAYS, _ROWS_PER_STRAY = 2, 50
"""So many rows may speak for a looser rule by accident, if the class has so many rows for each."""
_COINCIDENCE = 1e-3


class _Exact(NamedTuple):
    """The comparisons that a class meets exactly, and the rows that meet all of those."""

    label: int
    compared: NDArray[np.bool_]
    matches: NDArray[np.bool_]


def tightened(network: Network, X: NDArray, y: NDArray, steps: NDArray) -> Network:
    """Return the network with the tightest boundary that explains the rows as well as it does.

    steps[i] is the least amount by which the values of comparison i can differ.
    """
    apart = network.relation.differences(X)
    apart[apart < steps / 2] = 0
    equalities = np.array([form.kind == "equal" for form in forms_of(network.relation)])
    found = [_exact(apart, equalities, y, label) for label in np.unique(y)]
    most = max(exact.compared.sum() for exact in found)
    tightest = [exact for exact in found if exact.compared.sum() == most > 0]
    if not tightest:
        return network

    def errors(candidate: Network) -> int:
        return int(np.sum(candidate.predict(X) != y))

    before, rows = errors(network), int(np.sum(y == tightest[0].label))
    wired = _wired(network, tightest, y, steps)
    if wired and errors(wired) <= before + _by_accident(before, rows):
        return wired
    # Of many noisy columns, one may show its noise on just a row or two. So those are no strays.
    steeper = _steeper(network, tightest, X, y, steps)
    return steeper if steeper and errors(steeper) <= before + np.sqrt(before) else network


def _exact(apart: NDArray, equalities: NDArray[np.bool_], y: NDArray, label: int) -> _Exact:
    """Find the equalities that a class meets on all its rows, but for what wrong labels explain."""
    labelled = y == label
    rows, distance = int(labelled.sum()), apart.sum(axis=1)
    compared = equalities & ((apart[labelled] > 0).mean(axis=0) <= _MISLABELLED)
    for i in np.flatnonzero(compared):
        differ = apart[:, i] > 0
        compared[i] = not _tolerates(distance[differ], labelled[differ], rows)
    misses = np.asarray(apart[:, compared].any(axis=1))
    too_many = misses[labelled].mean() > _MISLABELLED
    if too_many or _tolerates(distance[misses], labelled[misses], rows):
        compared[:] = False
    return _Exact(label, compared, ~misses)


def _tolerates(distance: NDArray, labelled: NDArray[np.bool_], rows: int) -> bool:
    """Return whether the nearest misses have the label, out of a class of so many rows.

    Noise in the values gives it to the nearest ones, while a wrong label falls anywhere.
    """
    if not labelled.any():
        return False
    _, rank = np.unique(distance, return_inverse=True)
    majority = np.cumsum(np.bincount(rank, np.where(labelled, 1, -1))).max(initial=0)
    return bool(majority > _by_accident(labelled.sum() - majority, rows))


def _by_accident(wrong_labels: int, rows: int) -> float:
    """Return by how many rows a looser rule may do better, and still be no better."""
    return float(np.sqrt(wrong_labels) + min(_STRAYS, rows // _ROWS_PER_STRAY))


def _wired(network: Network, found: list[_Exact], y: NDArray, steps: NDArray) -> Network | None:
    """If two labels are the relation itself, return it as a network whose other units rest at 0."""
    label, compared, matches = found[0]
    sides = y[matches] == label, y[~matches] != label
    is_relation = all(len(right) and right.mean() >= 1 - _MISLABELLED for right in sides)
    if not (is_relation and compared.all() and len(network.layers[-1].bias) == 2):
        return None
    first, *middle, readout = layers = [Layer(*map(np.zeros_like, like)) for like in network.layers]
    first.weight[: 2 * len(steps)] = first_layer(network).weight
    distance = _in_steps(compared, steps, len(first.bias))
    for layer in middle:  # The first unit of each hands the distance on.
        layer.weight[0] = distance
        distance = np.eye(1, len(layer.bias))[0]
    lead = np.log((sides[0].sum() + 0.5) / ((~sides[0]).sum() + 0.5))  # The odds among the matches.
    readout.weight[label], readout.bias[label] = -2 * lead * distance, lead
    return replace(network, layers=tuple(layers))


def _steeper(
    network: Network, found: list[_Exact], X: NDArray, y: NDArray, steps: NDArray
) -> Network | None:
    """Return the network as it is on the matches, with a readout that no miss gets past.

    That takes a readout that reads the comparison units, and only those that rest at D can serve.
    """
    if len(network.layers) > 2:
        return None
    first, readout = network.layers
    D, weight, logits = first_layer(network), readout.weight.copy(), network.logits(X)
    units = len(D.bias)
    at_rest = (first.weight[:units] == D.weight).all(axis=1) & (first.bias[:units] == D.bias)
    for label, compared, matches in found:
        if matches.mean() ** np.sum(matches & (y == label)) > _COINCIDENCE:
            continue
        lead = max(1, (logits[:, label] - np.delete(logits, label, axis=1).max(axis=1)).max())
        usable = compared & at_rest.reshape(-1, 2).all(axis=1)
        weight[label] -= 2 * lead * _in_steps(usable, steps, len(first.bias))
    return replace(network, layers=(first, Layer(weight, readout.bias)))


def _in_steps(compared: NDArray[np.bool_], steps: NDArray, hidden: int) -> NDArray[np.float64]:
    """Return the weights on the first layer that add up to Σ|uᵢ − vᵢ| / stepᵢ."""
    return np.pad(np.repeat(compared / steps, 2), (0, hidden - 2 * len(steps)))
