import pytest
from polars.testing import assert_frame_equal

import relprior as rp
from relprior.records.entities import sifting


@pytest.fixture(scope="module")
def tables(two_tables):
    return two_tables(1000)


def matched(linkage):
    return set(linkage.matches().select("left_id", "right_id").rows())


def test_sifting_drops_most_pairs_and_no_match(tables, monkeypatch):
    whole = rp.RecordMatcher().match(*tables)
    monkeypatch.setattr(sifting, "LARGE", 0)
    sifted = rp.RecordMatcher().match(*tables)
    assert len(sifted.pairs()) < len(whole.pairs()) / 3
    assert len(matched(whole)) > 450
    assert matched(whole) <= set(sifted.pairs().select("left_id", "right_id").rows())
    assert len(matched(whole) ^ matched(sifted)) <= 5


def test_sifted_tables_give_one_result_in_any_order_and_from_a_fitted_matcher(tables, monkeypatch):
    monkeypatch.setattr(sifting, "LARGE", 0)
    matcher = rp.RecordMatcher()
    pairs = matcher.match(*tables).pairs()
    shuffled = (table.sample(fraction=1, shuffle=True, seed=0) for table in tables)
    assert_frame_equal(matcher.link(*shuffled), pairs, check_exact=True)
