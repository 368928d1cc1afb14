"""The search finds the true comparison of each kind, and nothing where there is none."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import gammaln

import relprior as rp
from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear
from relprior.models.table.search.candidates import Candidate
from relprior.models.table.search.cuts import Pool, leaves_of
from relprior.models.table.search.evidence import partition

ROWS = 400


def distractors(rng, rows):
    look_alike = rng.integers(0, 500, rows)
    return {
        "noise": rng.normal(size=rows),
        "sent": look_alike,
        "received": np.where(rng.random(rows) < 0.5, look_alike, rng.integers(0, 500, rows)),
        "colour": rng.choice(["red", "green", "blue"], rows),
    }


def equal_codes(rng, rows):
    a, other = (np.char.add("K", rng.integers(0, 10**6, rows).astype(str)) for _ in "ab")
    b = np.where(rng.random(rows) < 0.3, a, other)
    return {"a": a, "b": b}, a == b


def later(rng, rows):
    a = np.datetime64("2024-01-01") + rng.integers(0, 700, rows)
    b = a + rng.integers(-5, 6, rows)
    return {"a": a, "b": b}, b > a


def much_later(rng, rows):
    columns, _ = later(rng, rows)
    return columns, columns["b"] - columns["a"] > np.timedelta64(2, "D")


def near(rng, rows):
    a, cents = rng.integers(1000, 90_000, rows), rng.integers(-15, 16, rows)
    return {"a": a / 100, "b": (a + cents) / 100}, abs(cents) <= 5


def in_proportion(rng, rows):
    b, share = rng.lognormal(4, 1.5, rows), rng.uniform(-0.3, 0.3, rows)
    return {"a": b * (1 + share), "b": b}, abs(share) <= 0.1


def total(rng, rows):
    a, b = rng.integers(1, 10_000, (2, rows))
    off = rng.choice([0, 0, 0, 0, -1, 1, 700], rows)
    return {"a": a / 100, "b": b / 100, "c": (a + b + off) / 100}, off != 0


def votes(rng, rows):
    cells = rng.choice(["for", "against"], (4, rows))
    return dict(zip("abcd", cells, strict=True)), (cells == "for").sum(axis=0) == 2


def repeats(rng, rows):
    cells = rng.integers(0, 7, (4, rows))
    return dict(zip("abcd", cells, strict=True)), np.diff(np.sort(cells, axis=0), axis=0).all(0)


def table(kind, seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    columns, y = kind(rng, rows)
    return pl.DataFrame(columns | distractors(rng, rows)), y


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (equal_codes, "a == b"),
        (later, "b > a"),
        (much_later, "b - a >= 3"),
        (near, "abs(a - b) <= 0.05"),
        (in_proportion, "abs(a - b) <= 0.1 * abs(b)"),
        (total, "a + b != c"),
        (votes, "exactly 2 of a, b, c, d are"),
        (repeats, "no two of a, b, c, d are equal"),
    ],
)
def test_each_kind_of_comparison_is_found_alone_and_holds_on_new_rows(kind, words):
    model = rp.TableClassifier(random_state=0).fit(*table(kind, 0))
    (comparison,) = model.comparisons_
    assert str(comparison).startswith(words)
    assert model.score(*table(kind, 1)) > 0.99


@pytest.mark.parametrize("kinds", [(later, near), (equal_codes, in_proportion, total)])
def test_an_exclusive_or_is_found_though_no_part_of_it_tells_the_label(kinds):
    def made(seed):
        rng, columns, y = np.random.default_rng(seed), {}, False
        for number, kind in enumerate(kinds):
            own, holds = kind(rng, 800)
            columns |= {f"{name}{number}": cells for name, cells in own.items()}
            y = y ^ holds
        return pl.DataFrame(columns), y

    assert rp.TableClassifier(random_state=0).fit(*made(0)).score(*made(1)) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_bring_no_comparison(seed):
    X, y = table(total, seed)
    shuffled = np.random.default_rng(seed).permutation(y)
    assert rp.TableClassifier(random_state=0).fit(X, shuffled).comparisons_ == []


def test_a_column_that_does_not_matter_is_in_no_comparison():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    model = rp.TableClassifier(random_state=0).fit(X, X[:, :4].sum(1) + rng.logistic(size=3000) > 0)
    assert {name for each in model.comparisons_ for name in each.columns} <= {
        "x0",
        "x1",
        "x2",
        "x3",
    }


def test_two_columns_that_each_matter_a_little_are_no_comparison():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3))
    y = X[:, 0] - X[:, 1] + 1.5 * rng.logistic(size=500) > 0
    assert rp.TableClassifier(random_state=0).fit(X, y).comparisons_ == []


def evidence_of(labels, classes):
    counts = np.bincount(labels, minlength=classes)
    return (gammaln(counts + 1 / classes) - gammaln(1 / classes)).sum() - gammaln(len(labels) + 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_scan_finds_the_cut_that_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    V = rng.integers(0, 9, (1, 200)).astype(float)
    leaf, y = rng.integers(2, size=200), (V[0] > seed + 1) * rng.integers(1, 3, 200)
    V[0, rng.random(200) < 0.1] = np.nan
    leaves = leaves_of(leaf, y, 3)

    def gain(condition):
        yes, parts = condition(V), [leaf == number for number in (0, 1)]
        split = [evidence_of(y[p & yes], 3) + evidence_of(y[p & ~yes], 3) for p in parts]
        whole = [evidence_of(y[part], 3) for part in parts]
        return np.maximum(np.subtract(split, whole) - leaves.toll, 0).sum()

    ((_, cut),) = Pool([Candidate(Linear((0,)), 0)], V).best(leaves, 1)
    tried = [Condition(Linear((0,)), sign, t) for sign, t in product(["<=", ">"], range(8))]
    assert cut.gain + cut.cost == pytest.approx(max(map(gain, tried)))
    assert gain(cut.condition) == pytest.approx(cut.gain + cut.cost)


def test_a_tree_splits_only_where_the_labels_need_it():
    p, q, noise = np.random.default_rng(0).random((3, 300)) < 0.5
    leaves, evidence = partition(np.array([noise, p, q]), (p & q).astype(int), 2)
    assert len(set(leaves)) == 3
    sizes = np.bincount(leaves)
    assert evidence == pytest.approx(sum(evidence_of([0] * n, 2) for n in sizes) - 2 * np.log(4))


def test_a_condition_is_the_relation_of_that_name():
    X = np.random.default_rng(0).integers(0, 6, (300, 3)) / 10
    difference = Linear((0,), (1,))
    for condition, relation in [
        (Condition(difference, "==", 0), rp.compare([0], [1], 3)),
        (Condition(difference, "<", 0), rp.order([0], [1], 3)),
        (Condition(Linear((0,), (1,), True), "<=", 0.1), rp.compare([0], [1], 3, tolerance=0.1)),
        (Condition(Linear((0, 1), (2,)), "==", 0), rp.linear([[1, 1, -1]])),
    ]:
        assert np.array_equal(condition(X.T), relation.holds(X))
        assert 0 < relation.holds(X).mean() < 1


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_one_group_count_as_one_where_the_group_decides_the_label(seed):
    rng, groups = np.random.default_rng(seed), np.arange(40).repeat(15)
    X, y = rng.normal(size=(40, 6))[groups], rng.integers(2, size=40)[groups]
    assert rp.TableClassifier(random_state=0).fit(X, y, groups=groups).comparisons_ == []


def test_rows_that_weigh_next_to_nothing_do_not_hide_a_comparison():
    X, y = table(later, 0, rows=800)
    light = np.arange(800) % 2 == 0
    model = rp.TableClassifier(random_state=0).fit(X, y ^ light, np.where(light, 1e-4, 1))
    assert list(map(str, model.comparisons_)) == ["b > a"]


@pytest.mark.parametrize("seed", range(4))
def test_one_row_more_than_whole_batches_does_not_upset_training(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(897, 6))
    rule = (X[:, 0] > X[:, 1]) & (X[:, 2] > X[:, 3])
    model = rp.TableClassifier(random_state=seed).fit(X, rule ^ (rng.random(897) < 0.1))
    assert model.predict_proba(X[rule])[:, 1].mean() == pytest.approx(0.9, abs=0.1)


def test_a_blank_that_training_never_showed_gets_the_classes_shares():
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = X[:, 0] - X[:, 1] > 1.2
    model = rp.TableClassifier(random_state=0).fit(X, y)
    assert model.predict_proba([[np.nan, 0, 0]])[0, 1] == pytest.approx(y.mean(), abs=0.2)
