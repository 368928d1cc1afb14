import itertools

import numpy as np
import pandas as pd
import pytest

import relprior as rp


def every_input(features):
    return np.array(list(itertools.product([0, 1], repeat=features)))


@pytest.mark.parametrize("n", [1, 3, 10, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_labels_earn_a_proof(n, seed):
    relation = rp.equality(n)
    lesson = rp.teach(rp.RelationalClassifier(random_state=seed), relation, max_labels=16)
    assert lesson.verdict.status == "proved"
    assert ((lesson.y == 0) == relation.holds(lesson.X)).all()


@pytest.mark.parametrize("relation", [rp.equality(4), rp.compare([0, 1, 4], [1, 2, 5], 8)])
def test_a_taught_classifier_is_right_on_every_input(relation):
    taught = rp.teach(rp.RelationalClassifier(random_state=0), relation).classifier
    X = every_input(8)
    assert ((taught.predict(X) == 0) == relation.holds(X)).all()


def test_a_lesson_ends_at_max_labels_with_the_last_counterexample():
    standard = rp.RelationalClassifier(method="standard", random_state=0)
    lesson = rp.teach(standard, rp.equality(8), max_labels=5)
    assert (len(lesson.X), lesson.verdict.status) == (5, "refuted")
    x = lesson.verdict.counterexample[None]
    assert (lesson.classifier.predict(x) == 0) != rp.equality(8).holds(x)


def test_a_fitted_classifier_lends_its_labels_and_is_left_as_it_was():
    X, y, _, _ = rp.tasks.equality(5)
    fitted = rp.RelationalClassifier(random_state=0).fit(X, np.array(["same", "other"])[y])
    before = fitted.predict_proba(X)
    lesson = rp.teach(fitted)
    assert lesson.classifier.predict([[1] * 10, [1] * 9 + [0]]).tolist() == ["same", "other"]
    assert np.array_equal(fitted.predict_proba(X), before)


def test_teaching_needs_a_relation():
    with pytest.raises(rp.InputError, match=r"relprior\.equality"):
        rp.teach(rp.RelationalClassifier())


def test_a_taught_classifier_keeps_the_column_names():
    X, y, _, _ = rp.tasks.equality(2)
    fitted = rp.RelationalClassifier(random_state=0).fit(pd.DataFrame(X, columns=list("abcd")), y)
    assert rp.teach(fitted).classifier.feature_names_in_.tolist() == list("abcd")


def test_the_reduction_does_not_weaken_the_chosen_prior():
    pupil = rp.RelationalClassifier(reduction="mean", random_state=0)
    assert rp.teach(pupil, rp.equality(10), max_labels=16).verdict.status == "proved"
