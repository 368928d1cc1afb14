"""Bounds on the margins of a model of words, over all the codes that a case can have.

Where a pair's comparison units are at their default, they are all 0 if its words are the same, and
otherwise one is 1 for each bit that differs. Every other unit of the first layer is bounded over
all bits, given which items share a code. Intervals carry both through the remaining layers.
"""

from collections.abc import Sequence
from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from relprior.models.words.cases import Cases
from relprior.models.words.codes import WIDTH, codes
from relprior.network import Layer, Network

Floats = NDArray[np.float64]
Interval = tuple[Floats, Floats]

MOST_APART = 20
"""A proof never assumes that codes differ in more bits: one pair of words in 1,300 falls short."""

# A match unit this near to 0 counts as off. What is left of it is bounded like everything else.
_OFF = 1e-4


def chance_of_closeness(apart: int) -> float:
    """Return the chance that two different words' codes differ in fewer than `apart` bits."""
    return sum(comb(WIDTH, bits) for bits in range(apart)) / 2**WIDTH


class Margins:
    """How far one class's output lies above each other's, in a network without fusion or scaling.

    `words` are the named words of the cases, and begin with the model's `keywords`. The bounds hold
    wherever the codes of a row's different words differ in at least `apart` bits.
    """

    def __init__(
        self, network: Network, items: int, words: Sequence[str], keywords: int, target: int
    ) -> None:
        layers = [Layer(*(a.astype(np.float64) for a in layer)) for layer in network.layers]
        self._slack = _rounding_error(layers)
        weight, bias = layers.pop()
        others = np.arange(len(bias)) != target
        layers.append(Layer(weight[target] - weight[others], bias[target] - bias[others]))
        first, second, *self._rest = layers

        compared = comb(items, 2) * WIDTH
        ends = np.array([network.relation.left[:compared], network.relation.right[:compared]])
        self._left, self._right = ends[:, ::WIDTH] // WIDTH
        intact = _intact_units(first, network.relation.default_matrix()[: 2 * compared])
        # Shape (second layer's units, pairs, bits, the two ways in which a bit can differ).
        outgoing = _padded(second.weight * intact, 2 * compared).reshape(
            -1, len(self._left), WIDTH, 2
        )
        self.apart = _reach(outgoing, second.bias) if self._rest else 1
        self._differing = (
            -_largest_sum(-outgoing.min(axis=-1), self.apart).T,
            _largest_sum(outgoing.max(axis=-1), self.apart).T,
        )

        loose = ~intact & second.weight.any(axis=0)
        self._second = Layer(second.weight[:, loose], second.bias)
        self._loose = _LooseUnits(
            Layer(first.weight[loose], first.bias[loose]), items, words, keywords
        )

    def settle(self, cases: Cases, wins: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Say where the class is surely predicted if it `wins`, and surely not otherwise."""
        low, high = self.bounds(cases)
        return np.where(wins, low.min(axis=1), -high.min(axis=1)) > self._slack

    def bounds(self, cases: Cases) -> Interval:
        """Return bounds of shape (cases, other classes), which hold but for rounding."""
        differs = (cases[:, self._left] != cases[:, self._right]).astype(np.float64)
        low, high = _through(self._second, self._loose.bounds(cases))
        low, high = low + differs @ self._differing[0], high + differs @ self._differing[1]
        for layer in self._rest:
            low, high = _through(layer, (low, high))
        return low, high


class _LooseUnits:
    """The units of the first layer that read keywords' flags, or codes in some way of their own."""

    def __init__(self, layer: Layer, items: int, words: Sequence[str], keywords: int) -> None:
        units = len(layer.bias)
        bits, flags, one = np.split(layer.weight, [items * WIDTH, items * (WIDTH + keywords)], 1)
        self._bits = bits.reshape(units, items, WIDTH)
        self._bias = layer.bias + one.sum(axis=1)
        # What each named word adds at each place. The last, for any other word, is 0.
        self._named = np.zeros((items, len(words) + 1, units))
        self._named[:, :-1] = np.einsum("uib,wb->iwu", self._bits, codes(words))
        self._named[:, :keywords] += flags.reshape(units, keywords, items).T
        self._added_by = cache(self._block_bounds)

    def bounds(self, cases: Cases) -> Interval:
        """Return bounds of shape (cases, units) on their values before the ReLU."""
        items, named = cases.shape[1], self._named.shape[1] - 1
        total = np.tile(self._bias, (len(cases), 2, 1))
        for i in range(items if len(self._bias) else 0):
            total += self._named[i, np.minimum(cases[:, i], named), None]
            blocks, which = np.unique(
                (cases == named + i) @ 2 ** np.arange(items), return_inverse=True
            )
            total += np.array([self._added_by(block) for block in blocks.tolist()])[which]
        return total[:, 0], total[:, 1]

    def _block_bounds(self, block: int) -> Interval:
        """Bound what one unknown code adds, at the places that the bits of `block` mark."""
        places = [i for i in range(self._bits.shape[1]) if block >> i & 1]
        weight = self._bits[:, places].sum(axis=1)
        return np.minimum(weight, 0).sum(axis=1), np.maximum(weight, 0).sum(axis=1)


def _intact_units(layer: Layer, D: NDArray) -> NDArray[np.bool_]:
    """Return which units belong to a comparison whose two units are both exactly as in D."""
    count = min(len(D), len(layer.bias)) // 2 * 2
    same = (layer.weight[:count] == D[:count]).all(axis=1) & (layer.bias[:count] == 0)
    return _padded(same.reshape(-1, 2).all(axis=1).repeat(2), len(layer.bias))


def _padded(array: NDArray, length: int) -> NDArray:
    """Cut the last axis to a length, or fill it up with zeros."""
    result = np.zeros((*array.shape[:-1], length), array.dtype)
    result[..., : array.shape[-1]] = array[..., :length]
    return result


def _reach(outgoing: Floats, bias: NDArray) -> int:
    """Return how many differing bits switch off every match unit, whichever bits they are."""
    pairs = np.arange(min(outgoing.shape[:2]))
    weakest_first = -np.sort(-outgoing[pairs, pairs].max(axis=-1))
    still_on = bias[pairs, None] + weakest_first.cumsum(axis=1) > _OFF
    return min(1 + int(still_on.sum(axis=1).max()), MOST_APART)


def _largest_sum(weights: Floats, fewest: int) -> Floats:
    """Return the largest sum of at least `fewest` of the weights along the last axis."""
    ascending = np.sort(weights)
    return ascending[..., -fewest:].sum(axis=-1) + ascending[..., :-fewest].clip(0).sum(axis=-1)


def _through(layer: Layer, inputs: Interval) -> Interval:
    """Return bounds on layer(relu(x)), given bounds on x."""
    low, high = (np.maximum(bound, 0) for bound in inputs)
    centre = (low + high) / 2 @ layer.weight.T + layer.bias
    radius = (high - low) / 2 @ np.abs(layer.weight.T)
    return centre - radius, centre + radius


def _rounding_error(layers: Sequence[Layer]) -> float:
    """Bound what rounding does to a margin, in `predict` and in these bounds, both in float64.

    A sum of k terms is off by at most about k·2⁻⁵³ of the sum of their sizes, which are at most
    those with all weights made positive and all inputs 1. The factor 32 covers two outputs in two
    computations, and the added 1 a softmax that rounds near outputs to one probability.
    """
    size = np.ones(layers[0].weight.shape[1])
    for weight, bias in layers:
        size = np.abs(weight) @ size + np.abs(bias)
    terms = sum(layer.weight.shape[1] + 8 for layer in layers)
    return float(32 * 2.0**-53 * terms * (size.max() + 1))
