import copy
import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

import relprior as rp
from relprior.errors import InputError
from relprior.models.verification import verify
from relprior.nn.conversion import Rescale
from relprior.relations.scaling import Scaling

RELATION = rp.equality(2)
X = np.array(list(itertools.product([0, 1], repeat=4)), np.float32)
HOLDS = (X[:, :2] == X[:, 2:]).all(axis=1)
LABELS = np.where(HOLDS, "same", "different")


def linear(weight, bias=None):
    weight = torch.as_tensor(np.array(weight, np.float32))
    layer = nn.Linear(*weight.shape[::-1], bias=bias is not None, device="meta")
    layer.weight = nn.Parameter(weight)
    if bias is not None:
        layer.bias = nn.Parameter(torch.tensor(bias, dtype=torch.float32))
    return layer


def compared():
    return linear(RELATION.default_matrix())


def readout(threshold, ignored=0, units=4):
    row = [0] * ignored + [-1] * units
    return linear([row, [0] * len(row)], [threshold, 0])


def plain(threshold=0.5):
    return nn.Sequential(compared(), nn.ReLU(), readout(threshold))


def tied(threshold):
    with torch.random.fork_rng(), torch.no_grad():
        last = rp.nn.TiedReadout(4, 2, RELATION)
        last.shared[0] = 1
        last.shared[0] = -0.5 / last.weight[0, 0]
        last.deviation[0] = -0.5
        last.bias.copy_(torch.tensor([threshold, 0]))
    return nn.Sequential(rp.attach(compared(), RELATION), nn.ReLU(), last)


def repeated(threshold):
    """The halving layer runs twice. Were it read once, the verdicts would change."""
    halve, relu = linear(np.eye(4) / 2), nn.ReLU(inplace=True)
    return nn.Sequential(compared(), relu, halve, relu, halve, relu, readout(threshold / 4))


def rescale():
    return Rescale(Scaling(np.full(4, 0.5), np.full(4, 0.5)))


FORMS = {
    "plain": plain,
    "tied": tied,
    "repeated": repeated,
    "float64": lambda t: plain(t).double(),
    "nested": lambda t: nn.Sequential(nn.Sequential(), plain(t)[:2], nn.Sequential(readout(t))),
    "one logit": lambda t: nn.Sequential(compared(), nn.ReLU(), linear([[-1] * 4], [t])),
    "extra relus": lambda t: nn.Sequential(nn.ReLU(), compared(), nn.ReLU(), nn.ReLU(), readout(t)),
    "final relu": lambda t: nn.Sequential(
        compared(), nn.ReLU(), linear([[-1] * 4, [1] * 4], [t, -t]), nn.ReLU()
    ),
    "consecutive": lambda t: nn.Sequential(
        linear(-np.eye(4)), linear(3 * np.eye(4)), compared(), nn.ReLU(), readout(3 * t)
    ),
    "early": lambda t: nn.Sequential(rp.nn.EarlyFusion(RELATION), readout(t, 4, 2)),
    "mid": lambda t: nn.Sequential(rp.nn.MidFusion(RELATION, compared()), readout(t, 4, 2)),
    "rescaled": lambda t: nn.Sequential(rescale(), plain(2 * t)),
    "rescaled and rectified": lambda t: nn.Sequential(rescale(), nn.ReLU(), plain(t)),
    "rescaled early": lambda t: nn.Sequential(
        rescale(), rp.nn.EarlyFusion(RELATION), readout(2 * t, 4, 2)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_module_is_proved_if_right_and_refuted_if_wrong(form):
    assert verify(FORMS[form](0.75), RELATION).status == "proved"
    verdict = verify(FORMS[form](1.25), RELATION)
    assert verdict.status == "refuted"
    assert RELATION.differences(verdict.counterexample).sum() == 1


def test_a_single_linear_layer_cannot_compute_equality():
    assert verify(linear([[1, 1, -1, -1]], [0.5]), RELATION).status == "refuted"


def test_positive_names_the_output_that_says_holds():
    model = nn.Sequential(compared(), nn.ReLU(), linear([[0] * 4] * 2 + [[-1] * 4], [0, 0, 0.5]))
    assert verify(model, RELATION).status == "refuted"
    assert verify(model, RELATION, positive=2).status == "proved"


def test_a_fusion_supplies_the_relation():
    assert verify(FORMS["mid"](0.5)).status == "proved"


def test_verifying_changes_neither_the_module_nor_the_random_state():
    model = tied(1.5).train()
    before, state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    with torch.autocast("cpu"):
        assert verify(model, RELATION).status == "refuted"
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert model.training
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_module_with_a_weight_that_is_not_finite_is_refuted(value):
    model = plain()
    model[2].weight.data[0, 0] = value
    assert verify(model, RELATION).status == "refuted"


class Negated(nn.Sequential):
    def forward(self, x):
        return -super().forward(x)


def changed(change):
    model = plain()
    change(model)
    return model


REFUSED = {
    r"model\[1\], a Tanh": lambda: nn.Sequential(compared(), nn.Tanh(), readout(0.5)),
    r"model\[0\]\[3\], a Dropout": lambda: nn.Sequential(plain().append(nn.Dropout())),
    "Negated, has the node `neg`": lambda: Negated(*plain()),
    "ReLU, has its own forward": lambda: changed(lambda m: setattr(m[1], "forward", torch.abs)),
    "Linear, has a forward hook": lambda: changed(lambda m: m[0].register_forward_hook(print)),
    "Sequential, has a forward hook": lambda: changed(lambda m: m.register_forward_pre_hook(print)),
    "remove_parametrizations": lambda: changed(
        lambda m: nn.utils.parametrizations.weight_norm(m[0])
    ),
    "float16": lambda: plain().half(),
    "no weights yet": lambda: plain().to("meta"),
    "fails on rows of 4 bits": lambda: changed(lambda m: m[2].double()),
    "no Linear layer": lambda: nn.Sequential(nn.ReLU()),
    "reads 5 values": lambda: nn.Sequential(compared(), nn.ReLU(), readout(0.5, 1)),
    "Put it first": lambda: nn.Sequential(compared(), FORMS["early"](0.5)),
    "the model reads 3": lambda: linear([[1, 2, 3]]),
    "not fitted": rp.RelationalClassifier,
    "given a list": list,
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        verify(REFUSED[message](), RELATION)


def test_a_change_that_no_layer_shows_is_caught_by_running_the_module(monkeypatch):
    monkeypatch.setattr(nn.functional, "relu", lambda x, inplace: x.abs())
    with pytest.raises(InputError, match="does not give what its layers compute"):
        verify(plain(), RELATION)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "which relation"),
        ({"relation": 2}, "must be a relation"),
        ({"relation": RELATION, "timeout": 0}, "timeout"),
        ({"relation": RELATION, "positive": 2}, "from 0 to 1"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        verify(plain(), **options)


@pytest.mark.parametrize("method", ["tied", "early-fusion", "mid-fusion"])
@pytest.mark.parametrize("mislabelled", [False, True])
def test_a_classifier_its_file_and_its_module_get_one_verdict(method, mislabelled, tmp_path):
    y = np.where(HOLDS | (mislabelled & (np.arange(16) == 1)), "same", "different")
    options = {"strength": 0.01, "epochs": 300, "random_state": 0}
    classifier = rp.RelationalClassifier(method=method, **options).fit(X, y)
    classifier.save(tmp_path / "model")
    wrong = X[classifier.predict(X) != LABELS].tolist()
    assert bool(wrong) == mislabelled
    for form in (classifier, tmp_path / "model", nn.Sequential(classifier.to_torch())):
        verdict = verify(form, RELATION)
        assert verdict.status == ("refuted" if wrong else "proved")
        assert not wrong or verdict.counterexample.tolist() in wrong


def test_a_classifiers_positive_is_a_label():
    classifier = rp.RelationalClassifier(strength=0.01, random_state=0).fit(X, LABELS)
    assert verify(classifier, positive="same").status == "proved"
    assert verify(classifier, positive="different").status == "refuted"
    with pytest.raises(InputError, match="one of the labels"):
        verify(classifier, positive=0)
    with pytest.raises(InputError, match="the classifier reads 4"):
        verify(classifier, rp.equality(3))


def test_a_file_is_verified_without_torch(tmp_path):
    rp.RelationalClassifier(strength=0.01, random_state=0).fit(X, LABELS).save(tmp_path / "model")
    code = "import sys, relprior; print(relprior.verify('model').status, 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"proved", b"False"]


def test_a_slice_of_a_classifiers_module_keeps_its_relation_and_positive_output():
    X = np.array(list(itertools.product([0, 1], repeat=6)))
    classifier = rp.RelationalClassifier(random_state=0).fit(X, rp.equality(3).holds(X))
    module = classifier.to_torch().append(nn.Softmax(1))
    assert verify(module).status == verify(module[:-1]).status == "proved"


def test_a_lone_logit_may_say_holds_by_being_negative():
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 1))
    model[0].weight.data, model[0].bias.data = torch.tensor([[1.0, -1], [-1, 1]]), torch.zeros(2)
    model[2].weight.data, model[2].bias.data = torch.ones(1, 2), torch.tensor([-0.5])
    assert "A positive logit was taken" in str(verify(model, rp.equality(1)))
    assert verify(model, rp.equality(1)).status == "refuted"
    assert verify(model, rp.equality(1), positive=0).status == "proved"
