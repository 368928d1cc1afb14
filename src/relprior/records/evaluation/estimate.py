"""Precision and recall, with 95% intervals, from the answers to a sample.

A stratum of N pairs, with y matches among n answers, is estimated to hold N·y/n. For an interval,
the matches among its N − n other pairs are drawn from a beta-binomial distribution, many times.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.records.evaluation.lookup import NO, OPEN, SKIPPED, YES
from relprior.records.evaluation.measures import Accuracy
from relprior.records.evaluation.strata import Sample

JEFFREYS = 0.5
FADING = 1 / 3
"""How the allowance for unseen matches shrinks with each stratum past the last that showed one.

Chosen on generated cases: an even allowance nearly doubled the width, and 1/5 covered too seldom.
"""
_DRAWS, _TAIL = 4000, 0.025


class Estimate(NamedTuple):
    """What a sample says. Without non-matches to draw from, recall and F1 are NaN."""

    value: Accuracy
    low: Accuracy
    high: Accuracy
    used: int
    skipped: int


def estimate(sample: Sample, answers: NDArray[np.int8]) -> Estimate | None:
    """Return the estimate, or None until every stratum has been reached.

    Answers past the first open pair are not used. They were not reached in the sample's order, but
    by someone's choice, as when the matcher asked about a doubtful pair.

    A skip is left out of the value. For each end of an interval it is the answer that widens it.
    """
    used = int(np.argmax(np.append(answers, OPEN) == OPEN))
    sizes, strata = sample.sizes, sample.strata[:used]
    yes, no, skipped = (
        np.bincount(strata[answers[:used] == each], minlength=len(sizes))
        for each in (YES, NO, SKIPPED)
    )
    asked = yes + no + skipped
    if ((asked == 0) & (sizes > 0)).any() or skipped.sum() == used:
        return None
    share = np.divide(yes, yes + no, out=np.full(len(sizes), 0.5), where=yes + no > 0)
    value = _accuracy((sizes * share)[None], sizes, np.nan)[:, 0]

    rng, called = np.random.default_rng(0), np.arange(len(sizes)) == 0

    def drawn(found: NDArray, for_match: NDArray, against: NDArray) -> NDArray[np.int64]:
        shapes = found + for_match, asked - found + against
        one, other = (rng.gamma(shape, size=(_DRAWS, len(sizes))) for shape in shapes)
        return found + rng.binomial(sizes - asked, one / np.maximum(one + other, 1e-300))

    # At the low end few of the matches are right, and many of the non-matches are missed matches.
    worst, best = yes + skipped * ~called, yes + skipped * called
    past = np.arange(len(sizes)) - np.flatnonzero(called | (worst > 0))[-1]
    unseen = JEFFREYS * np.where(called, worst > 0, FADING ** np.maximum(past - 1, 0))
    low = drawn(worst, unseen, JEFFREYS * (called | (worst < asked)))
    high = drawn(best, JEFFREYS * called, JEFFREYS * (~called | (best < asked)))
    lowest = np.quantile(_accuracy(low, sizes, 0), _TAIL, axis=1)
    highest = np.quantile(_accuracy(high, sizes, 1), 1 - _TAIL, axis=1)

    ends = value, np.fmin(lowest, value), np.fmax(highest, value)
    known = [sizes[0] > 0, len(sizes) > 1, len(sizes) > 1]
    middle, least, most = (Accuracy(*np.where(known, end, np.nan).tolist()) for end in ends)
    return Estimate(middle, least, most, used, int(skipped.sum()))


def _accuracy(matches: NDArray, sizes: NDArray, undefined: float) -> NDArray[np.float64]:
    """Return rows of precision, recall and F1, given the (draws, strata) true matches."""
    true, called = matches.sum(axis=1), np.full(len(matches), sizes[0])
    wholes = np.stack([called, true, (called + true) / 2])
    return np.divide(
        matches[:, 0], wholes, out=np.full(wholes.shape, float(undefined)), where=wholes > 0
    )
