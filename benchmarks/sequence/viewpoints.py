"""Long-term and short-term PPM models of several viewpoints, combined and tuned as in IDyOM.

The long-term model knows the training tunes and the tune so far; the short-term model only the
latter. Viewpoints are combined within each, and then the two. The search for settings starts from
IDyOM's defaults.
"""

from functools import cache

import numpy as np

from sequence.ppm import ESCAPES, Smoothing, Tune, counted, learnt, smoothed

VALIDATION_SHARE = 0.2
TERMS = {"long": Smoothing("C", None, False, True), "short": Smoothing("AX", None, True, True)}
BIASES = {"terms": 7, "viewpoints": 2}
CHOICES = {
    "escape": tuple(ESCAPES),
    "order": (None, 1, 2, 3, 4, 5, 6, 8, 12),
    "update_exclusion": (False, True),
    "exclusion": (False, True),
    "bias": (0, 0.5, 1, 2, 3, 5, 7, 12),
}

Settings = dict[tuple[str, ...], object]  # The last word of a key is one of CHOICES.


def combined(distributions: list[np.ndarray], bias: float) -> np.ndarray:
    """Return the geometric mean with weights in proportion to entropy^−bias, normalised."""
    logs = np.log(distributions)
    weights = (-(np.exp(logs) * logs).sum(-1, keepdims=True)) ** -bias
    p = np.exp((weights * logs).sum(0) / weights.sum(0))
    return p / p.sum(-1, keepdims=True)


class Listener:
    """The predictions for some tunes, after training on others, under any settings."""

    def __init__(
        self, train: list[Tune], tunes: list[Tune], viewpoints: list[str], alphabet: list[int]
    ) -> None:
        counts = {
            (term, viewpoint): counted(learnt(known, viewpoint), tunes, viewpoint, alphabet)
            for term, known in (("long", train), ("short", []))
            for viewpoint in viewpoints
        }
        self.model = cache(lambda term, view, smoothing: smoothed(counts[term, view], smoothing))
        self.viewpoints = viewpoints
        self.notes = np.searchsorted(alphabet, np.concatenate(tunes))

    def distributions(self, settings: Settings) -> np.ndarray:
        def model(term: str, viewpoint: str) -> np.ndarray:
            values = (settings[term, viewpoint, name] for name in Smoothing._fields)
            return self.model(term, viewpoint, Smoothing(*values))

        terms = [
            combined([model(term, v) for v in self.viewpoints], settings["viewpoints", "bias"])
            for term in TERMS
        ]
        return combined(terms, settings["terms", "bias"])

    def bits(self, settings: Settings) -> float:
        p = self.distributions(settings)
        return float(-np.log2(p[np.arange(len(p)), self.notes]).mean())


def default_settings(viewpoints: list[str]) -> Settings:
    return {(name, "bias"): bias for name, bias in BIASES.items()} | {
        (term, viewpoint, name): value
        for term, smoothing in TERMS.items()
        for viewpoint in viewpoints
        for name, value in smoothing._asdict().items()
    }


def tuned_settings(listener: Listener) -> Settings:
    """Change one setting at a time, until no change lowers the listener's bits."""
    settings, before = default_settings(listener.viewpoints), None
    while settings != before:
        before = settings
        for key in before:
            others = [settings | {key: v} for v in CHOICES[key[-1]] if v != settings[key]]
            settings = min([settings, *others], key=listener.bits)
    return settings


def ppm_bits(train: list[Tune], test: list[Tune], viewpoints: list[str]) -> float:
    """Return the bits a test note, with settings chosen on a part of the shuffled `train`.

    As in IDyOM, the alphabet is every pitch of the data. So it is told the test tunes' too.
    """
    alphabet = sorted(set().union(*train, *test))
    cut = max(1, round(VALIDATION_SHARE * len(train)))
    settings = tuned_settings(Listener(train[cut:], train[:cut], viewpoints, alphabet))
    return Listener(train, test, viewpoints, alphabet).bits(settings)
