import numpy as np
import pytest
import torch
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import relprior as rp
from relprior.prior.methods import METHODS

X, y, X_test, y_test = rp.tasks.equality(6)


def classifier(**options):
    return rp.RelationalClassifier(random_state=0, **options)


@pytest.mark.filterwarnings("ignore::relprior.RelpriorWarning")
@parametrize_with_checks([rp.RelationalClassifier()])
def test_it_meets_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), classifier(relation=rp.equality(6)))
    search = GridSearchCV(pipeline, {"relationalclassifier__strength": [0.01, 0.1]}, cv=2)
    assert search.fit(X, y).score(X_test, y_test) > 0.9


def test_it_learns_three_text_labels_and_knows_which_means_equal():
    def name(X, y):
        return np.where(y == 0, "same", np.where(X[:, 0] == 1, "high", "low"))

    X, y, X_test, y_test = rp.tasks.equality(10)
    fitted = classifier().fit(X, name(X, y))
    assert fitted.positive_ == "same"
    assert fitted.score(X_test, name(X_test, y_test)) > 0.95


def test_the_positive_class_is_found_even_when_it_is_rare_and_often_mislabelled():
    labels = np.where((y == 0) & (np.arange(len(y)) % 3 == 0), "b", "a")
    assert classifier(epochs=1).fit(X, labels).positive_ == "b"


def test_paired_columns_share_one_scale():
    def in_units(X):
        return X * np.tile([1e-6, 1, 1e3, 1e200, 7, 1], 2) + np.tile([0, 1e12, 0, 0, -3, 0], 2)

    assert classifier().fit(in_units(X), y).score(in_units(X_test), y_test) > 0.9


def test_an_odd_last_feature_is_left_uncompared_with_a_warning():
    with pytest.warns(rp.RelpriorWarning, match="odd number of features, 13"):
        fitted = classifier(epochs=1).fit(np.column_stack([X, y]), y)
    assert fitted.relation_ == rp.compare(range(6), range(6, 12), 13)


def test_a_scaler_in_front_gets_a_warning():
    with pytest.warns(rp.RelpriorWarning, match="holds on no training row"):
        fitted = make_pipeline(StandardScaler(), classifier(epochs=1)).fit(X, 1 - y)
    assert fitted[-1].positive_ == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1, 50])
def test_the_pytorch_copy_gives_the_same_probabilities(method, scale):
    fitted = classifier(method=method, depth=2, epochs=3, strength=0.1).fit(scale * X, y)
    logits = fitted.to_torch()(torch.from_numpy(scale * X_test))
    expected = fitted.predict_proba(scale * X_test)
    np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-5)


@pytest.mark.parametrize("backend", ["engine", "torch"])
def test_a_seeded_fit_leaves_the_global_generators_alone(backend):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    classifier(backend=backend, epochs=1, strength=0.1).fit(X, y).to_torch()
    assert torch.equal(torch.get_rng_state(), before[0])
    assert np.array_equal(np.random.get_state()[1], before[1])  # noqa: NPY002


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "erbp"}, "method must be one of .* it is 'erbp'"),
        ({"hidden": 5}, "needs 12 hidden units"),
        ({"hidden": 10**9}, "the limit is 100,000,000"),
        ({"lr": 0}, "lr must be a finite number above 0"),
        ({"relation": rp.equality(2)}, "reads rows of 4 features"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
        ({"method": "erbp-l2", "optimizer": "sgd", "lr": 10, "strength": 10}, "diverged"),
    ],
)
def test_a_fit_that_cannot_work_says_why_and_leaves_no_model(options, message):
    estimator = classifier(epochs=1).fit(X, y).set_params(epochs=20, **options)
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_a_row_on_which_the_outputs_overflow_is_refused():
    X = np.array([[1e-300, 1e-300], [1e-300, 3e-300]] * 4)
    clf = rp.RelationalClassifier(random_state=0).fit(X, [0, 1] * 4)
    with pytest.raises(rp.InputError, match="Row 1 of X"):
        clf.predict_proba([X[0], [1e300, -1e300]])


def test_without_a_random_state_it_follows_numpys_global_seed():
    def fitted(seed):
        np.random.seed(seed)  # noqa: NPY002
        return rp.RelationalClassifier(method="standard", epochs=1).fit(X, y).predict_proba(X)

    assert np.array_equal(fitted(0), fitted(0))
    assert not np.array_equal(fitted(0), fitted(1))


@pytest.mark.parametrize("value", [1e12, 1e200, 1e308, -1e308])
def test_a_value_that_dwarfs_the_others_is_named_and_the_learning_rate_is_not_blamed(value):
    rows = X.astype(float)
    rows[5, 2], rows[9, 8] = value, 0.9 * value
    with pytest.warns(rp.RelpriorWarning, match="Column 'x2' holds -?1e"):
        assert classifier(strength=1, epochs=1).fit(rows, y).score(rows, y) > 0


def test_values_whose_differences_overflow_are_refused_by_name():
    rows = X.astype(float)
    rows[:, [2, 8]], rows[5, 2] = -1.7e308, 1.79e308
    with pytest.raises(rp.InputError, match=r"Column 'x2' holds 1.79e\+308"):
        classifier(strength=1, epochs=1).fit(rows, y)
