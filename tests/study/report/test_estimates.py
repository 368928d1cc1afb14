import pytest
from scipy import stats

from relprior.study.report.estimates import estimate
from relprior.study.report.wording import percent


def test_the_interval_is_students():
    values = [0.5, 0.6, 0.55, 0.7]
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert estimate([*values, None]) == pytest.approx((0.5875, *expected, 4))


def test_one_seed_gives_no_interval_and_none_gives_no_mean():
    assert estimate([0.5]) == (0.5, None, None, 1)
    assert estimate([None]) is None


def test_only_a_perfect_score_reads_100():
    assert [percent(share) for share in (1, 0.9999, 0.5, -1e-9)] == ["100", "99.9", "50.0", "0.0"]
