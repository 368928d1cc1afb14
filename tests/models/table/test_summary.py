import re

import numpy as np
import pandas as pd
import pytest

import relprior as rp

rng = np.random.default_rng(0)
SENT = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 300), "D")
DAYS = rng.integers(0, 8, 300)
X = pd.DataFrame(
    {
        "order_id": rng.permutation(300),
        "sent": SENT,
        "arrived": SENT + pd.to_timedelta(DAYS, "D"),
        "carrier": rng.choice(["air", "road", "sea"], 300),
        "size": rng.random(300),
    }
)


def summary(X, y):
    return rp.TableClassifier(random_state=0).fit(X, y).summary()


def test_each_column_is_accounted_for_and_a_span_has_its_unit():
    text = summary(X, (DAYS > 3) | (X.carrier == "sea"))
    first, comparison, *_ = text.splitlines()
    assert first == "Found 1 comparison:"
    assert "arrived - sent >" in comparison
    assert comparison.endswith("(in days)")
    assert "also asks of single columns: carrier" in text
    assert "no use for 'size'" in text
    assert "Left out: 'order_id' (an id)" in text


def test_a_difference_is_written_the_way_round_that_is_positive():
    assert "arrived - sent (in days)" in summary(X, DAYS // 3)


def test_a_span_of_times_is_in_minutes():
    start = pd.to_timedelta(rng.integers(0, 900, 300), "min")
    times = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(5 * DAYS, "min")})
    assert "(in minutes)" in summary(times, DAYS > 3)


@pytest.mark.parametrize("unit", ["hours", "minutes", "seconds"])
def test_a_part_of_a_day_is_also_told_in_a_unit_that_suits_it(unit):
    sent = SENT + pd.to_timedelta(np.random.default_rng(1).integers(0, 86_400, 300), "s")
    stamps = pd.DataFrame({"sent": sent, "arrived": sent + pd.to_timedelta(DAYS, unit)})
    told = re.search(rf"\(in days: about (\S+) {unit}\)", summary(stamps, DAYS > 3))
    assert 3 <= float(told[1]) <= 4


@pytest.mark.parametrize(("sign", "told"), [(1, "net + tax < gross"), (-1, "net + tax > gross")])
def test_a_sum_that_misses_on_one_side_is_told_by_its_miss(sign, told):
    net, tax, miss = np.random.default_rng(1).integers([100, 10, 1], [9000, 900, 50], (300, 3)).T
    bills = pd.DataFrame({"net": net, "tax": tax, "gross": net + tax + sign * miss * (DAYS == 0)})
    assert told in summary(bills, DAYS == 0)


def test_a_label_of_one_column_gets_no_comparison():
    assert summary(X, X.carrier == "sea").startswith("Found no comparison")


def test_constant_columns_tell_nothing():
    assert summary(np.ones((40, 2)), [0, 1] * 20).startswith("Found nothing")


def test_there_is_no_summary_before_a_fit():
    with pytest.raises(ValueError, match="not fitted"):
        rp.TableClassifier().summary()
