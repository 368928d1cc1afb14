import numpy as np
import pytest

import relprior as rp
from relprior.prior.methods import METHODS
from relprior.study.grid import plan
from relprior.study.run import networks, scored_networks
from relprior.tasks.rule_patterns import RULES


def accuracies(study):
    runs = list(plan({"seeds": 1} | study))
    return [scores.test_accuracy for ((_, scores),) in scored_networks(runs)]


@pytest.mark.parametrize("task", RULES)
def test_tied_learns_each_rule_with_nothing_set_but_the_noise(task):
    (accuracy,) = accuracies({"task": task, "method": "tied", "noise": 0.05})
    assert accuracy >= 0.99


def test_every_method_runs_on_a_rule_and_a_standard_network_fails_it():
    found = dict(zip(METHODS, accuracies({"task": "aba-abb"}), strict=True))
    assert None not in found.values()
    assert found["standard"] < 0.75


@pytest.mark.parametrize("method", ["standard", "tied"])
def test_a_rule_is_trained_as_the_classifier_trains_it(method):
    (run,) = plan({"task": "aba-abb", "method": method, "noise": 0.1, "seeds": [3]})
    X, y, X_test, _ = rp.tasks.aba_abb(seed=3, noise=0.1)
    classifier = rp.RelationalClassifier(rp.slots(3, 32), method=method, random_state=3).fit(X, y)
    (network,) = networks(run)
    assert np.array_equal(network.predict(run.problem.X_test), classifier.predict(X_test))


@pytest.mark.parametrize("task", ["reversal", "permutation"])
def test_a_strong_prior_needs_the_tasks_relation_among_its_own(task):
    relations = [task, f"equality + {task}", "equality"]
    own, both, other = accuracies(
        {"task": task, "n": 10, "method": "erbp-l2", "strength": 3, "relation": relations}
    )
    assert min(own, both) > 0.95
    assert other < 0.7
