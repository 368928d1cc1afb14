"""What the decisions and the review page rely on, in the scores of either format."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.records.labels import Labels
from relprior.records.scores import pairs_to_score
from relprior.records.tables import pair_keys

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEFT, RIGHT = (
    pl.read_csv(FIXTURES / f"matcher-1-{side}.csv", infer_schema=False)
    for side in ("left", "right")
)


@pytest.fixture(scope="module", params=[(1, 1), (1, 2), (2, 1), (2, 2)])
def scores(request):
    version, sides = request.param
    matcher = rp.load(FIXTURES / f"matcher-{version}.safetensors")
    tables = [LEFT, RIGHT] if sides == 2 else [pl.concat([LEFT, RIGHT]).drop("id")]
    return matcher.match(*tables, fit=False)._scores


def test_the_evidence_adds_up_to_the_logit(scores):
    logits, evidence = scores.logits(scores.candidates), scores.evidence(scores.candidates)
    assert evidence.shape == (len(logits), len(scores.sources))
    assert logits[np.isfinite(logits)].min() < 0 < logits.max()
    total = np.where(logits > -np.inf, scores.start + evidence.sum(axis=1), -np.inf)
    np.testing.assert_allclose(total, logits, atol=1e-3)


def test_a_pair_scores_the_same_either_way_round_and_whatever_else_is_scored(scores):
    pairs = scores.candidates
    np.testing.assert_allclose(
        scores.logits(pairs[::-3, ::-1]), scores.logits(pairs)[::-3], atol=1e-4
    )


def test_no_pair_is_decided_twice(scores):
    labels = Labels(scores.candidates[:2], np.array([True, False]))
    keys = pair_keys(pairs_to_score(scores, labels))
    assert len(set(keys)) == len(keys) >= len(scores.candidates)


def test_a_record_equals_itself_wherever_it_is_filled(scores):
    itself = np.arange(len(scores.tables)).repeat(2).reshape(-1, 2)
    assert scores.equal(itself)[scores.filled()].all()
    assert not scores.equal(scores.candidates).all()


def test_agreeing_in_all_weighs_more_than_differing_in_all(scores):
    agreeing, differing = scores.extremes()
    assert len(agreeing) == len(scores.sources)
    assert agreeing.sum() > -scores.start > differing.sum()
