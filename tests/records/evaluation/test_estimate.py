"""The sample, and what is estimated from its answers."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

import relprior as rp
from relprior.records.evaluation.estimate import estimate
from relprior.records.evaluation.result import read_result
from relprior.records.evaluation.strata import Blocks, Sample, population
from relprior.tables.frames import as_table

FIXTURE = Path(__file__).parents[2] / "fixtures/sample-v1.csv"


@pytest.fixture(scope="module")
def pairs():
    """5,000 pairs of two tables, of which those with a `true` are the same."""
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(rng.normal(5, 5, 5000)))
    columns = {"left_id": range(5000), "right_id": range(5000), "probability": chance}
    return pl.DataFrame(columns | {"match": chance > 0.5, "true": rng.random(5000) < chance})


def answered(asked, pairs):
    return asked.select(
        "left_id", "right_id", match=pairs["true"].gather(asked["left_id"].cast(int))
    )


def truth_of(pairs):
    right = (pairs["match"] & pairs["true"]).sum()
    return np.array([right / pairs["match"].sum(), right / pairs["true"].sum()])


def test_blocks_number_each_of_their_pairs_once():
    groups = np.random.default_rng(0).permutation(np.repeat(range(5), [1, 2, 4, 5, 3]))
    blocks = Blocks(groups, np.array([[0, 0], [1, 1], [2, 2], [3, 3], [0, 4], [2, 3]]))
    wanted = [
        [a, b]
        for a, b in combinations(range(15), 2)
        if sorted(groups[[a, b]]) in blocks.blocks.tolist()
    ]
    assert sorted(blocks.pairs(np.arange(blocks.counts.sum())).tolist()) == wanted


def test_the_estimates_are_centred_on_the_truth_and_their_intervals_cover_it(pairs):
    result = read_result(as_table(pairs, "pairs"))
    true = pairs["true"].gather(result.records["id"].cast(int)).to_numpy().astype(np.int8)
    pool, truth = population(result, print), truth_of(pairs)
    samples = (pool.draw(200, seed) for seed in range(100))
    found = [estimate(sample, true[sample.pairs[:, 0]])[:3] for sample in samples]
    value, low, high = np.array(found)[..., :2].transpose(1, 0, 2)
    assert value.mean(axis=0) == pytest.approx(truth, abs=0.015)
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.9
    assert (high - low).mean(axis=0).max() < 0.25


def test_the_interval_of_precision_is_jeffreys():
    sample = Sample(np.zeros((80, 2), int), np.zeros(80, int), np.array([10**7]))
    found = estimate(sample, np.repeat([1, 0], [70, 10]))
    ends = found.low.precision, found.high.precision
    assert ends == pytest.approx(beta.ppf([0.025, 0.975], 70.5, 10.5), abs=0.005)
    assert np.isnan(found.value.recall)
    assert estimate(sample, np.ones(80, int)).high.precision == 1


def test_a_sample_of_every_pair_gives_the_truth_with_no_doubt(pairs):
    few = pairs.head(150)
    found = rp.evaluate(few, labels=answered(few, pairs))
    assert found.pairwise[:2] == pytest.approx(truth_of(few))
    assert found.intervals["recall"] == pytest.approx((found.pairwise.recall,) * 2)


def test_the_sample_depends_on_neither_the_order_of_rows_nor_labels_and_a_larger_one_extends_it(
    pairs,
):
    sample = rp.evaluate(pairs).sample
    assert rp.evaluate(pairs.reverse(), labels=answered(pairs[:900], pairs)).sample.equals(sample)
    larger = rp.evaluate(pairs, sample=sample, size=300).sample
    assert larger.drop("sample_size")[:200].equals(sample.drop("sample_size"))
    assert len(rp.evaluate(pairs, sample=larger).sample) == 300


def test_labels_that_were_not_reached_in_the_order_of_the_sample_do_not_move_the_estimate(pairs):
    sample = rp.evaluate(pairs).sample
    first = answered(sample[:60], pairs)
    mistakes = answered(pairs.filter(pl.col("match") != pl.col("true")), pairs).cast(first.schema)
    chosen = mistakes.filter(pl.col("left_id") != sample["left_id"][60])
    plain, mixed = (rp.evaluate(pairs, labels=each) for each in (first, pl.concat([chosen, first])))
    assert len(mixed.pending) < len(plain.pending) == 140
    assert (mixed.pairwise, mixed.intervals) == (plain.pairwise, plain.intervals)
    assert "rest on its first 60, with 140 pairs still to answer" in plain.summary()
    assert rp.evaluate(pairs, labels=first[:5]).pairwise is None


def test_with_skips_the_intervals_hold_those_of_either_answer(pairs):
    labels = answered(rp.evaluate(pairs).sample, pairs)

    def with_answer(answer):
        some = pl.when(pl.int_range(pl.len()) % 10 == 0).then(answer).otherwise("match")
        return rp.evaluate(pairs, labels=labels.with_columns(match=some))

    skipped = with_answer(None)
    assert "20 skips" in skipped.summary()
    assert not len(skipped.pending)
    for answer, name in product((True, False), ("precision", "recall")):
        (low, high), (least, most) = with_answer(answer).intervals[name], skipped.intervals[name]
        assert least - 0.01 <= low < high <= most + 0.01


def test_a_result_that_has_changed_gets_a_new_sample_and_the_old_estimate_is_told(pairs):
    sample = rp.evaluate(pairs).sample
    labels = answered(sample, pairs)
    before = rp.evaluate(pairs, labels=labels)
    after = rp.evaluate(pairs.with_columns(match="true"), labels=labels, sample=sample)
    assert after.pairwise is None
    assert len(after.pending) > 100
    assert before.summary().splitlines()[1] in after.summary()


def test_matches_alone_give_precision_and_say_what_recall_needs(pairs):
    matches = pairs.filter("match")
    found = rp.evaluate(matches, labels=answered(rp.evaluate(matches).sample, pairs))
    assert found.intervals["precision"][0] < truth_of(pairs)[0] < found.intervals["precision"][1]
    assert np.isnan(found.pairwise.recall)
    assert "--all" in found.summary()


def test_the_missed_matches_of_clusters_are_found_from_their_cells(one_table):
    table, people = one_table(40)
    people = np.array(people)
    clusters = table.with_columns(cluster=2 * people + (np.arange(len(people)) % 4 == 0))
    sample = rp.evaluate(clusters, size=5000).sample
    person = dict(zip(table["id"].cast(str), people, strict=True))
    same = [person[a] == person[b] for a, b in sample.select("left_id", "right_id").rows()]
    found = rp.evaluate(clusters, labels=sample.with_columns(match=np.array(same)), sample=sample)
    exact = rp.evaluate(clusters, table.with_columns(entity=people)).pairwise
    assert exact.recall < 0.8
    assert found.pairwise == pytest.approx(exact, abs=0.01)


def test_labels_that_could_be_of_either_table_answer_nothing():
    clusters = pl.DataFrame({"source_table": ["crm", "shop"], "id": 1, "cluster": 1})
    labels = pl.DataFrame({"left_id": 1, "right_id": 1, "match": 1})
    with pytest.warns(rp.RelpriorWarning, match="answers none"):
        assert rp.evaluate(clusters, labels=labels).pairwise is None
    named = labels.with_columns(left_table=pl.lit("shop"), right_table=pl.lit("crm"))
    assert rp.evaluate(clusters, labels=named).pairwise.precision == 1


def stored():
    result = pl.DataFrame({"left_id": range(40), "right_id": range(40)})
    result = result.with_columns(match=pl.col("left_id") < 20, probability=0.01)
    return result, pl.read_csv(FIXTURE, infer_schema=False)


def test_a_sample_of_version_1_is_still_read_in_any_order_of_rows():
    result, sample = stored()
    labels = sample.with_columns(match=pl.col("stratum").is_in(["0", "1"]))
    found = rp.evaluate(result, labels=labels, sample=sample.reverse())
    assert found.sample.cast(pl.String).equals(sample)
    assert found.pairwise[:2] == (1, 20 / (20 + int(sample.filter(stratum="1")["stratum_size"][0])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sample: sample[:-1], "lost or gained rows"),
        (lambda sample: sample.with_columns(sample_version=2), "format '2'.*Upgrade"),
        (lambda sample: sample.with_columns(stratum=pl.lit("x")), "'x' as a stratum"),
        (lambda sample: sample.with_columns(stratum_size=1), "do not fit"),
        (lambda sample: sample.drop("sample_version"), "no column sample_version"),
    ],
)
def test_a_sample_that_was_edited_is_refused(change, message):
    result, sample = stored()
    with pytest.raises(rp.InputError, match=message):
        rp.evaluate(result, sample=change(sample))
