import pickle
from itertools import product

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import relprior as rp
from relprior.errors import InputError
from relprior.study.proofs_and_lessons import Course, Verification, Verified
from relprior.study.results import collect
from relprior.study.run import networks
from relprior.study.work import perform, schedule


def only(kind, study):
    return [work for work in schedule(study) if isinstance(work, kind)]


def outcome_of(work):
    return list(perform((work,)).values())[-1]


def test_nothing_is_verified_or_taught_unless_asked_for():
    assert only(Verification | Course, {"n": 3}) == []


def test_only_the_headline_networks_are_verified():
    study = {"n": 3, "task": ["equality", "xor"], "strength": [0.1, 1, "auto"], "seeds": 2}
    found = only(Verification, study | {"epochs": [10, 20, 30], "verify": True})
    assert len(found) == 6 * 2
    assert {
        (v.run.setting.task, v.run.setting.strength, v.run.checkpoints, v.timeout) for v in found
    } == {("equality", strength, (20,), 1.0) for strength in (None, 1.0)}


@pytest.mark.parametrize(
    ("task", "relation", "order"),
    [
        ("equality", "equality", [0, 1, 2, 3]),
        ("reversal", "reversal", [3, 2, 1, 0]),
        ("permutation", ["permutation", "equality"], [1, 2, 3, 0]),
    ],
)
def test_verdicts_agree_with_trying_every_input(task, relation, order):
    X = np.array(list(product([0, 1], repeat=8)), np.float32)
    unequal = (X[:, :4] != X[:, 4:][:, order]).any(axis=1)
    study = {"n": 4, "method": ["standard", "tied"], "strength": 30, "epochs": 100, "seeds": 3}
    study |= {"task": task, "relation": relation}
    seen = set()
    for verification in only(Verification, study | {"verify": 60}):
        (network,), outcome = networks(verification.run), Verified(*outcome_of(verification))
        wrong = {"".join(f"{bit:.0f}" for bit in x) for x in X[network.predict(X) != unequal]}
        assert outcome.verdict == ("refuted" if wrong else "proved")
        assert not wrong or outcome.counterexample.replace("|", "") in wrong
        seen.add(outcome.verdict)
    assert seen == {"proved", "refuted"}


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("strength", [1, "auto"])
def test_tied_is_proved_from_the_papers_data_on_either_trainer(strength, device):
    study = {"n": 30, "method": "tied", "strength": strength, "epochs": 2, "batch_size": 64}
    (verification,) = only(Verification, study | {"seeds": 1, "verify": 60})
    *_, outcome = perform((verification,), device).values()
    assert Verified(*outcome).verdict == "proved"


def test_a_verification_that_runs_out_of_time_is_unknown():
    (verification,) = only(Verification, {"n": 10, "method": "tied", "seeds": 1, "verify": 1e-9})
    assert Verified(*outcome_of(verification)).verdict == "unknown"


def test_a_lesson_is_that_of_the_default_classifier():
    (course,) = only(Course, {"n": 3, "seeds": [4], "teach": [10, 10]})
    lesson = rp.teach(rp.RelationalClassifier(random_state=4), rp.equality(10))
    assert outcome_of(course) == ("proved", len(lesson.y))


def test_work_and_outcomes_pickle_small_and_collect_in_any_order():
    study = {"n": 3, "method": "tied", "strength": "auto", "seeds": 2, "verify": 60, "teach": 3}
    done = list(perform(tuple(schedule(study))).items())
    assert max(len(pickle.dumps(each)) for each in [*schedule(study), *done]) < 700
    for table, same in zip(
        collect(dict(done)).tables, collect(dict(done[::-1])).tables, strict=True
    ):
        assert len(table) == 2
        assert_frame_equal(table, same)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"verify": "yes"}, "verify is true, false, or the seconds"),
        ({"verify": -1}, "above 0"),
        ({"verify": True, "task": "xor"}, "no run has such a task"),
        ({"verfy": True}, "Did you mean 'verify'"),
        ({"teach": True}, r"as in teach = \[3, 10\]"),
        ({"teach": [10**6]}, "from 1 to 1,000"),
        ({"teach": list(range(1, 1000)), "seeds": 200}, "199,800 lessons"),
        ({"grid": [{"teach": 3}]}, "Move it above"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(keys, message):
    with pytest.raises(InputError, match=message):
        schedule({"n": 3} | keys)
