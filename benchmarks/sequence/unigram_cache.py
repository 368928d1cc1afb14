"""A unigram cache: a network's probabilities, mixed with the recent words of the article.

    p(w) = (1 − weight)·p_network(w) + weight·Σ_d k(d)·[the word d back is w] / Σ_d k(d)

for d up to the window, with k(d) = decay^d / d^power.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

WINDOWS = (500, 1000, 2000, 4000, 8000)
DECAYS = (1.0, 0.9998, 0.9995, 0.999, 0.998, 0.995)
POWERS = (0.0, 0.25, 0.5, 0.75)
WEIGHTS = np.arange(1, 26) / 50


class Cache(NamedTuple):
    window: int
    decay: float
    power: float
    weight: float

    def mixed(self, article: np.ndarray, network: np.ndarray) -> np.ndarray:
        """Return the probability of each word but the first, given the network's."""
        recent = shares(repeats(article, self.window), len(article), *self[:3])
        return (1 - self.weight) * network + self.weight * recent


def repeats(article: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the later position and the distance of each pair of equal words in the window."""
    places = [d + np.flatnonzero(article[d:] == article[:-d]) for d in range(1, window + 1)]
    return np.concatenate(places), np.repeat(np.arange(1, window + 1), list(map(len, places)))


def shares(pairs: tuple, length: int, window: int, decay: float, power: float) -> np.ndarray:
    """Return the share that each word but the first has of the cache before it."""
    places, distances = pairs
    d = np.arange(1, max(window, length) + 1)
    kernel = decay**d / d**power * (d <= window)
    return np.bincount(places, kernel[distances - 1], length)[1:] / kernel.cumsum()[: length - 1]


def tuned_cache(articles: list[np.ndarray], network: np.ndarray) -> Cache:
    """Return the cache under which these articles are likeliest."""
    found = [(repeats(article, max(WINDOWS)), len(article)) for article in articles]
    likelihoods = {}
    for kernel in product(WINDOWS, DECAYS, POWERS):
        recent = np.concatenate([shares(pairs, length, *kernel) for pairs, length in found])
        for weight in WEIGHTS.tolist():
            mixed = (1 - weight) * network + weight * recent
            likelihoods[Cache(*kernel, weight)] = np.log(mixed).sum()
    return max(likelihoods, key=likelihoods.get)
