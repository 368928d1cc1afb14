import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize

import relprior as rp
from relprior.prior.noisy_distance import WEIGHTINGS, distance_network
from relprior.training.folds import splits_of

pytestmark = pytest.mark.filterwarnings("error::relprior.RelpriorWarning")


def pairs(rng, draw, classes, rows=600):
    left, same = rng.choice(classes, rows), np.arange(rows) % 2
    right = np.where(same, left, [rng.choice(classes[classes != each]) for each in left])
    return np.hstack([draw(left), draw(right)]), same, np.column_stack([left, right])


def embeddings(noise=1.0, useful=16, units=1.0):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(40, 16)) * (np.arange(16) < useful)
    spread = np.where(np.arange(16) < useful, noise, 2.0)

    def draw(classes):
        return (centres[classes] + spread * rng.normal(size=(len(classes), 16))) * units

    return pairs(rng, draw, np.arange(20)), pairs(rng, draw, np.arange(20, 40), 2000)


def digits():
    rng, (images, shown) = np.random.default_rng(0), load_digits(return_X_y=True)

    def draw(classes):
        return images[[rng.choice(np.flatnonzero(shown == each)) for each in classes]]

    return pairs(rng, draw, np.arange(5)), pairs(rng, draw, np.arange(5, 10), 2000)


def threshold_accuracy(train, test):
    d, d_test = (np.linalg.norm(np.subtract(*np.hsplit(X, 2)), axis=1) for X, *_ in (train, test))
    cut = max(d, key=lambda cut: np.mean((d <= cut) == train[1]))
    return np.mean((d_test <= cut) == test[1])


def fitted(train, **options):
    return rp.RelationalClassifier(random_state=0, epochs=15, **options).fit(*train)


@pytest.mark.parametrize("data", [digits, embeddings])
def test_on_unseen_classes_it_matches_the_euclidean_threshold(data):
    train, test = data()
    assert fitted(train).score(*test[:2]) > threshold_accuracy(train, test) - 0.015


@pytest.mark.parametrize("options", [{"useful": 8, "noise": 0.6}, {"units": 2.0 ** np.arange(16)}])
def test_it_leads_the_threshold_where_features_differ_in_worth_or_unit(options):
    train, test = embeddings(**options)
    classifier = fitted(train)
    assert classifier.score(*test[:2]) > threshold_accuracy(train, test) + 0.1
    assert "a weight for each feature" in classifier.summary()


def test_the_summary_names_the_features_that_are_noise():
    summary = fitted(embeddings(useful=12, noise=0.3)[0]).summary()
    assert "4 of the 16 features count for little: x12, x13, x14, x15." in summary


def test_a_network_still_wins_where_the_label_needs_more_than_a_distance():
    (X, same, groups), (X_test, same_test, _) = embeddings(noise=0.3)
    rng = np.random.default_rng(0)
    flag, flag_test = rng.integers(2, size=len(X)), rng.integers(2, size=len(X_test))
    relation = rp.compare(range(16), range(16, 32), 33)
    classifier = fitted((np.c_[X, flag], same & flag, groups), relation=relation)
    assert classifier.score(np.c_[X_test, flag_test], same_test & flag_test) > 0.9


def test_the_ramps_add_up_to_nearly_the_squared_distance():
    (X, y, _), _ = embeddings()
    network = distance_network(
        WEIGHTINGS["Euclidean distance"], np.ones(16), 1, rp.equality(16), X, y
    )
    squared = (np.subtract(*np.hsplit(X, 2)) ** 2).sum(axis=1)
    assert np.corrcoef(network.logits(X)[:, 1], squared)[0, 1] < -0.995


def test_a_distance_is_a_network_like_any_other(tmp_path):
    (X, y, groups), _ = embeddings()
    classifier = fitted((X, np.where(y, "one", "two"), pd.DataFrame(groups).astype(str)))
    classifier.save(tmp_path / "model")
    again, expected = rp.load(tmp_path / "model"), classifier.predict_proba(X)
    assert again.summary() == classifier.summary()
    assert "Euclidean" in again.summary()
    assert (again.positive_, again.deviation_.any()) == ("one", False)
    assert again.reliance_ > 0.4
    np.testing.assert_array_equal(again.predict_proba(X), expected)
    in_torch = classifier.to_torch()(torch.from_numpy(X).float()).softmax(1).detach()
    np.testing.assert_allclose(in_torch, expected, atol=1e-4)


def test_a_stored_distance_still_opens_and_is_known_for_one():
    stored = rp.load(Path(__file__).parents[1] / "fixtures/classifier-1-distance.safetensors")
    assert "1 of the 3 features count for little: x2." in stored.summary()
    rows = [[0, 0, 0, 0.1, -0.1, 0], [0, 0, 0, 0, 0, 4], [0, 0, 0, 2, 0, 0]]
    assert stored.predict(rows).tolist() == ["same", "same", "other"]


@pytest.mark.parametrize("spoil", [lambda v: v[:, ::-1], lambda v: 100 * v, lambda v: v + 30])
def test_wrong_columns_or_units_are_not_taken_for_noise(spoil):
    (X, y, _), _ = embeddings()
    X = np.hstack([X[:, :16], spoil(X[:, 16:])])
    with pytest.warns(rp.RelpriorWarning, match="holds on no training row"):
        fitted((X, y), strength=1)


def test_splits_share_no_group_on_either_side_and_keep_the_shares_of_the_classes():
    (_, y, groups), _ = embeddings()
    splits = splits_of(y, 0, groups)
    assert len(splits) > 3
    for taught, held in splits:
        assert not set(groups[taught].flat) & set(groups[held].flat)
        assert y[taught].mean() == y[held].mean() == 0.5


def test_one_label_a_row_will_do_and_too_few_groups_are_named():
    (X, y, groups), test = embeddings()
    assert fitted((X, y, groups[:, 0])).score(*test[:2]) > 0.75
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert "Euclidean" in fitted((X, y, groups % 2)).summary()
    assert "2 groups" in str(caught[0].message)


def test_the_summary_claims_no_contest_where_too_few_rows_allow_none():
    (X, y, _), _ = embeddings(noise=0.3)
    assert fitted((X[:12], y[:12])).summary() == (
        "Like pairs are near but not equal, so the model is a threshold on their "
        "Euclidean distance."
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (X, 1 - y),
        lambda X, y: ((X > 0).astype(float), y),
        lambda X, y: (X * (np.arange(32) % 16 > 2), y),
        lambda X, y: (np.hstack([normalize(side) for side in np.hsplit(X, 2)]), y),
    ],
    ids=["labels reversed", "bits", "constant columns", "unit norm"],
)
def test_it_matches_the_threshold_on_other_forms_of_the_same_pairs(change):
    (X, y, groups), (X_test, y_test, _) = embeddings(noise=0.5)
    train, test = change(X, y), change(X_test, y_test)
    threshold = threshold_accuracy((train[0], y), (test[0], y_test))
    assert fitted((*train, groups)).score(*test) > threshold - 0.015 > 0.8


def test_a_single_group_on_both_sides_is_named():
    (X, y, groups), _ = embeddings()
    with pytest.warns(rp.RelpriorWarning, match="With 1 group, no split"):
        fitted((X, y, 0 * groups))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (np.zeros((600, 3)), "two: one for each side"),
        (np.zeros(599), "600 rows"),
        ([("a", None if row == 7 else "b") for row in range(600)], "blank in row 7"),
        (np.zeros(600), "one value"),
    ],
)
def test_groups_that_cannot_be_used_are_refused(groups, message):
    with pytest.raises(rp.InputError, match=message):
        fitted((*embeddings()[0][:2], groups))
