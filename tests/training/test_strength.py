import numpy as np
import pytest

import relprior as rp

pytestmark = pytest.mark.filterwarnings("ignore:.*holds on no training row")


def fit(X, y, **options):
    return rp.RelationalClassifier(random_state=0, **options).fit(X, y)


def test_on_equality_every_weight_rests_at_its_default():
    X, y, X_test, y_test = rp.tasks.equality(30)
    fitted = fit(X, y)
    assert fitted.strength_ == 30
    assert not fitted.deviation_.any()
    assert fitted.reliance_ == pytest.approx(0.5, abs=0.05)
    assert fitted.score(X_test, y_test) == 1
    assert "0 of the comparison units' 3,600 weights left D." in fitted.summary()


def test_on_another_task_the_prior_gives_way_and_the_summary_says_so():
    X, y, X_test, y_test = rp.tasks.xor(10)
    assert fit(X, y, strength=30).score(X_test, y_test) < 0.7
    fitted = fit(X, y)
    assert fitted.score(X_test, y_test) == 1
    assert fitted.reliance_ == 0
    assert set(np.argsort(abs(fitted.deviation_).sum(axis=0))[-2:]) == {0, 1}
    assert "decide 0%" in fitted.summary()


@pytest.mark.parametrize("task", [rp.tasks.tolerant_equality, rp.tasks.noisy_equality])
def test_a_nearly_right_prior_beats_none(task):
    X, y, *test = task(10)
    assert fit(X, y).score(*test) > fit(X, y, strength=0).score(*test) + 0.02


def test_with_a_few_rows_it_takes_the_strongest_prior_that_fits_them():
    X = np.array([[0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 1, 1], [0, 1, 0, 0]])
    assert fit(X, [0, 0, 1, 1]).strength_ == 30
    unrelated = fit(X, [0, 1, 0, 1])
    assert unrelated.strength_ < 30
    assert unrelated.predict(X).tolist() == [0, 1, 0, 1]


def test_the_chosen_strength_gives_the_same_model_when_it_is_passed():
    X, y, *_ = rp.tasks.majority(5, train_size=200)
    chosen = fit(X, y)
    assert np.array_equal(fit(X, y, strength=chosen.strength_).deviation_, chosen.deviation_)


def test_it_weakens_the_papers_prior_too():
    X, y, *test = rp.tasks.xor(5)
    fitted = fit(X, y, method="erbp-l2")
    assert fitted.strength_ < 1
    assert fitted.score(*test) == 1


def test_a_misspelt_strength_is_refused():
    with pytest.raises(rp.InputError, match="a number or 'auto', but it is 'Auto'"):
        fit(*rp.tasks.equality(3)[:2], strength="Auto")
