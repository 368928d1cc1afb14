"""The two-level prior in the classifier."""

import numpy as np
import pytest

import relprior as rp
from relprior.prior.match_units import estimate_reach
from relprior.tasks.rule_patterns import RULES, Rule
from relprior.tasks.rule_vectors import vectors


def fitted(X, y, width=8, **options):
    relation = rp.slots(X.shape[1] // width, width)
    return rp.RelationalClassifier(relation, random_state=0, **options).fit(X, y)


@pytest.mark.parametrize("name", RULES)
def test_every_rule_carries_over_to_new_symbols(name):
    X, y, X_test, y_test = vectors(RULES[name], 16, noise=0.05)
    assert fitted(X, y, 16).score(X_test, y_test) >= 0.99


def test_a_standard_network_does_not():
    X, y, X_test, y_test = rp.tasks.hierarchical_equality(8)
    assert fitted(X, y, method="standard").score(X_test, y_test) < 0.7


def test_a_rule_that_the_library_has_never_heard_of_works_too():
    def first_is_last(rng, answer, turn):
        return [0, *rng.integers(5, size=3), answer]

    X, y, X_test, y_test = vectors(Rule(first_is_last, 5, 2, 5, examples=64), 16)
    assert fitted(X, y, 16).score(X_test, y_test) >= 0.99


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_items_may_have_any_scale(scale, shift):
    X, y, X_test, y_test = rp.tasks.aba_abb(16, noise=0.05)
    clf = fitted(scale * X.astype(float) + shift, y, 16)
    assert clf.score(scale * X_test.astype(float) + shift, y_test) >= 0.99


def test_one_hot_items_work_on_positions_that_training_never_set():
    rule, rng = RULES["aba-abb"], np.random.default_rng(0)
    (seen, y), (unseen, y_test) = rule.draw(rng, 5, 16), rule.draw(rng, 15, 100)
    codes = np.eye(20)
    clf = fitted(codes[seen].reshape(16, -1), y, 20)
    assert clf.score(codes[5 + unseen].reshape(100, -1), y_test) == 1


def test_noise_in_features_that_training_hardly_uses_stays_small():
    rule, rng = RULES["aba-abb"], np.random.default_rng(0)
    (seen, y), (unseen, y_test) = rule.draw(rng, 5, 16), rule.draw(rng, 25, 100)
    X, X_test = (np.eye(30)[rows].reshape(-1, 90) for rows in (seen, 5 + unseen))
    clf = fitted(X + rng.normal(0, 0.005, X.shape), y, 30)
    assert clf.score(X_test + rng.normal(0, 0.005, X_test.shape), y_test) == 1


def test_whole_numbers_work_as_items_even_if_new_ones_lie_close_together():
    rule, rng = RULES["aba-abb"], np.random.default_rng(0)
    (seen, y), (unseen, y_test) = rule.draw(rng, 5, 16), rule.draw(rng, 10, 100)
    clf = fitted(np.array([10, 200, 450, 700, 990])[seen], y, 1)
    assert clf.score(300 + unseen, y_test) == 1


def test_one_wrong_label_among_few_does_not_loosen_the_prior():
    X, y, *_ = rp.tasks.aba_abb(16)
    y[0] ^= 1
    assert fitted(X, y, 16).strength_ == 30


def test_a_rule_may_also_depend_on_what_an_item_is():
    rng = np.random.default_rng(0)
    codes = rng.normal(size=(12, 16))
    a = rng.integers(12, size=400)
    b = np.where(rng.random(400) < 0.6, a, rng.integers(12, size=400))
    X, y = np.hstack([codes[a], codes[b]]), (a == b) & (a < 6)
    assert fitted(X[:200], y[:200], 16).score(X[200:], y[200:]) >= 0.98
    assert fitted(X[:200], y[:200], 16, strength=30).score(X[200:], y[200:]) < 0.8


def test_the_reach_lies_between_a_noisy_repeat_and_another_item():
    X, y, *_ = rp.tasks.same_different(32, noise=0.05, train_size=50)
    d = np.abs(X[:, :32] - X[:, 32:]).sum(axis=1)
    (reach,) = estimate_reach(rp.slots(2, 32), X)
    assert 2 * d[y == 0].max() < reach < d[y == 1].min()


def test_rows_without_a_repeated_item_get_a_warning():
    X = np.random.default_rng(0).normal(size=(20, 64))
    with pytest.warns(rp.RelpriorWarning, match="no item twice"):
        fitted(X, np.arange(20) % 2, 32, strength=30)


def test_a_saved_model_gives_the_same_answers_and_summary(tmp_path):
    X, y, X_test, _ = rp.tasks.aba_abb(8)
    clf = fitted(X, y)
    clf.save(tmp_path / "rule.safetensors")
    loaded = rp.load(tmp_path / "rule.safetensors")
    np.testing.assert_array_equal(loaded.predict_proba(X_test), clf.predict_proba(X_test))
    assert loaded.relation_ == rp.slots(3, 8)
    assert "read 2 of the 3 match units" in loaded.summary()


@pytest.mark.parametrize(
    "relation",
    [rp.reversal(4), rp.permutation([2, 0, 1]), rp.slots(3, 3), rp.equality(4) + rp.reversal(4)],
    ids=str,
)
def test_every_relation_can_be_taught_to_a_true_proof(relation):
    lesson = rp.teach(rp.RelationalClassifier(random_state=0), relation, max_labels=30)
    assert lesson.verdict.status == "proved"
    every = np.arange(2**relation.in_features)[:, None] >> np.arange(relation.in_features) & 1
    assert ((lesson.classifier.predict(every) == 0) == relation.holds(every)).all()


def ids(rows, seed, jitter=0):
    """Five ids from 0 to 99. In half of the rows the last repeats another, within the jitter."""
    rng = np.random.default_rng(seed)
    X = rng.integers(100, size=(rows, 5))
    again = X[np.arange(rows), rng.integers(4, size=rows)] + rng.integers(-jitter, jitter + 1, rows)
    X[::2, 4] = again[::2]
    return X, (abs(X[:, :4] - X[:, 4:]) <= jitter).any(axis=1)


def test_ids_that_repeat_exactly_are_told_from_their_neighbours():
    assert fitted(*ids(400, seed=0), width=1).score(*ids(1000, seed=1)) == 1


@pytest.mark.parametrize("jitter", [1, 2])
def test_ids_that_repeat_with_noise_stay_within_reach(jitter):
    assert estimate_reach(rp.slots(5, 1), ids(1000, 0, jitter)[0]).min() > jitter
