import importlib
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

ROOT = Path(__file__).parents[2]
ABRACADABRA = [0, 1, 4, 0, 2, 0, 3, 0, 1, 4, 0]  # a, b, c, d and r are 0 to 4.
PITCHES = list(range(5))


@pytest.fixture(scope="module")
def parts():
    names = ("generated", "ppm", "unigram_cache", "viewpoints", "word_lstm")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        return SimpleNamespace(**{n: importlib.import_module(f"sequence.{n}") for n in names})


@pytest.fixture
def tunes():
    return np.random.default_rng(0).integers(5, size=(8, 30)).tolist()


# After "abracadabra": a 5, b 2, c 1, d 1, r 2 in all; and after an a: b 2, c 1, d 1.
@pytest.mark.parametrize(
    ("escape", "update_exclusion", "after_a", "after_nothing"),
    [
        ("A", False, [0, 2, 1, 1, 0, 1], [5, 2, 1, 1, 2, 1]),
        ("B", False, [0, 1, 0, 0, 0, 3], [4, 1, 0, 0, 1, 5]),
        ("C", False, [0, 2, 1, 1, 0, 3], [5, 2, 1, 1, 2, 5]),
        ("D", False, [0, 1.5, 0.5, 0.5, 0, 1.5], [4.5, 1.5, 0.5, 0.5, 1.5, 2.5]),
        ("AX", False, [0, 2, 1, 1, 0, 3], [5, 2, 1, 1, 2, 3]),
        # An a has followed the start, r, c and d; every other letter only one.
        ("C", True, [0, 2, 1, 1, 0, 3], [4, 1, 1, 1, 1, 5]),
    ],
)
def test_ppm_agrees_with_a_worked_example(parts, escape, update_exclusion, after_a, after_nothing):
    expected = np.full(5, 1 / 5)
    for *counts, escapes in (after_nothing, after_a):
        expected = (np.array(counts) + escapes * expected) / (sum(counts) + escapes)
    counts = parts.ppm.counted({}, [[*ABRACADABRA, 0]], "pitch", PITCHES)
    smoothing = parts.ppm.Smoothing(escape, 1, update_exclusion, exclusion=False)
    assert parts.ppm.smoothed(counts, smoothing)[-1] == pytest.approx(expected)


def test_ppm_star_starts_at_the_shortest_deterministic_context(parts):
    counts = parts.ppm.counted({}, [[*ABRACADABRA, 0]], "pitch", PITCHES)
    star, one, two, three = (
        parts.ppm.smoothed(counts, parts.ppm.Smoothing("C", order, False, False))[-1]
        for order in (None, 1, 2, 3)
    )
    assert star == pytest.approx(two)  # Only c has followed "ra".
    assert one[2] < star[2] < three[2]


def test_every_smoothing_gives_positive_probabilities_that_sum_to_one(parts, tunes):
    ppm = parts.ppm
    counts = ppm.counted(ppm.learnt(tunes[:2], "interval"), tunes[2:], "interval", PITCHES)
    for settings in product(ppm.ESCAPES, (None, 2), (False, True), (False, True)):
        p = ppm.smoothed(counts, ppm.Smoothing(*settings))
        assert p.min() > 0
        assert p.sum(-1) == pytest.approx(1)


def test_ppm_uses_no_later_note_and_no_other_test_tune(parts, tunes):
    def last_tune(test):
        views = ["pitch", "interval"]
        listener = parts.viewpoints.Listener(tunes[:6], test, views, PITCHES)
        return listener.distributions(parts.viewpoints.default_settings(views))[-30:]

    tune = tunes[7]
    alone, changed = last_tune([tune]), last_tune([tune[:20] + [(tune[20] + 1) % 5] * 10])
    assert alone.sum(-1) == pytest.approx(1)
    assert last_tune([tune, tune]) == pytest.approx(alone)
    assert changed[:21] == pytest.approx(alone[:21])
    assert changed[21] != pytest.approx(alone[21])


def test_the_unigram_cache_agrees_with_its_formula(parts):
    cache = parts.unigram_cache.Cache(window=3, decay=0.5, power=0, weight=0.5)
    recent = np.array([1, 0, 0.75 / 1.75, 0, 0.5 / 1.75, 0, 0, 0])
    mixed = cache.mixed(np.array([7, 7, 8, 7, 9, 7, 8, 5, 9]), np.full(8, 0.1))
    assert mixed == pytest.approx(0.05 + 0.5 * recent)


def test_a_lane_holds_the_history_of_its_own_article_alone(parts):
    articles = [1000 * number + torch.arange(150) for number in range(8)]
    span = parts.word_lstm.SPAN
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        tokens, starts = map(torch.cat, zip(*parts.word_lstm.lanes(articles, 40), strict=True))
    assert torch.equal(starts, tokens[:, -span - 1] % 1000 == 0)
    assert all((row[row >= 0].diff() == 1).all() for row in tokens)
    targets = tokens[:, -span:]
    assert sorted(targets[targets >= 0]) == list(torch.cat([each[1:] for each in articles]))


def test_the_longest_repeated_context_tells_each_decided_token(parts):
    tokens, decided, _ = parts.generated.motifs(np.random.default_rng(0), 10, range(100))

    def guess(past, longest):
        text = bytes(past.tolist())
        starts = ((text.rfind(text[-n:], 0, -1), n) for n in range(longest, 0, -1))
        return next(text[start + n] for start, n in starts if start >= 0)

    def share_right(longest):
        places = zip(*np.nonzero(decided), strict=True)
        return np.mean([guess(tokens[i, :t], longest) == tokens[i, t] for i, t in places])

    assert decided.mean() > 0.3
    assert share_right(10) == 1
    assert share_right(1) < 0.7
