import copy
import itertools

import numpy as np
import pytest
import torch
from torch import nn

import relprior as rp
from relprior.errors import InputError
from relprior.proof.modules.reading import read_module, read_network

RELATION = rp.equality(2)
BITS = np.array(list(itertools.product([0, 1], repeat=4)), np.float32)
HOLDS = (BITS[:, :2] == BITS[:, 2:]).all(axis=1)


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def filled(layer, **values):
    with torch.no_grad():
        for name, value in values.items():
            getattr(layer, name).copy_(torch.as_tensor(value))
    return layer.eval()


def norm(width, rng):
    layer = nn.BatchNorm1d(width, affine=bool(rng.integers(4)))
    filled(layer, running_mean=rng.normal(size=width), running_var=rng.uniform(0.2, 3, width))
    if layer.affine:
        filled(layer, weight=rng.normal(size=width), bias=rng.normal(size=width))
    return layer


def random_layer(width, rng):
    inplace = bool(rng.integers(2))
    dropouts = [nn.Dropout, nn.Dropout1d, nn.AlphaDropout, nn.FeatureAlphaDropout]
    return [
        nn.Linear(width, width),
        nn.ReLU(inplace),
        nn.LeakyReLU(float(rng.choice([0.01, 0.3, 0, -0.5, 2])), inplace),
        norm(width, rng),
        [nn.Identity, nn.Flatten, *dropouts][rng.integers(6)](),
    ][rng.integers(5)]


def random_module(rng):
    first, width = [
        (nn.Identity(), 4),
        (nn.Identity(), 4),
        (rp.nn.EarlyFusion(RELATION), 6),
        (rp.nn.MidFusion(RELATION, nn.Linear(4, 3)), 5),
        (rp.nn.MatchUnits(RELATION, 1.0, spare=2), 4),
    ][rng.integers(5)]
    width = getattr(first, "out_features", width)
    middle = [random_layer(width, rng) for _ in range(rng.integers(5))]
    last = [random_layer(2, rng) for _ in range(rng.integers(3))]
    model = nn.Sequential(first, *middle, nn.Linear(width, 2), *last).eval()
    return model.double() if rng.integers(2) else model


def outputs(model, X):
    with torch.no_grad():
        return model(torch.tensor(X).to(next(model.parameters()))).numpy()


def rounding_bounds(network, X):
    """The intervals of docs/proofs.md around a network without a fusion, on rows X."""
    limits = np.finfo(network.dtype)
    low = high = X.astype(np.longdouble)
    for index, layer in enumerate(network.layers):
        weight, bias = (x.astype(np.longdouble) for x in layer)
        if index:
            low, high = np.maximum(low, 0), np.maximum(high, 0)
        k = np.count_nonzero(weight, axis=1) + (bias != 0)
        size = np.maximum(abs(low), abs(high)) @ abs(weight).T + abs(bias)
        error = (k + 1) * float(limits.eps) / 2 * size + 4 * k * float(limits.tiny)
        up, down = np.maximum(weight, 0).T, np.minimum(weight, 0).T
        low, high = low @ up + high @ down + bias - error, high @ up + low @ down + bias + error
    return low, high


def test_the_network_of_a_random_module_computes_the_same_on_any_rows():
    rng = np.random.default_rng(0)
    for _ in range(150):
        model = random_module(rng)
        network, run = read_network(model)
        X = rng.normal(size=(20, 4)) * 3
        expected = outputs(model, X)
        assert {x.dtype for layer in network.layers for x in layer} == {expected.dtype}
        assert np.array_equal(run(X), expected)
        tolerance = 1000 * float(np.finfo(expected.dtype).eps)
        assert network.logits(X, np.float64) == pytest.approx(expected, tolerance, tolerance)
        on_bits = read_module(model, RELATION).network.logits(BITS, np.float64)
        assert on_bits == pytest.approx(outputs(model, BITS), tolerance, tolerance)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("cancelling", ["input", "bias"])
def test_the_bound_allows_a_batch_norm_15_roundings_of_terms_that_cancel(dtype, cancelling):
    rng = np.random.default_rng(0)
    mean = rng.normal(size=50) * 10.0 ** rng.integers(7, size=50)
    variance, weight = 10 ** rng.uniform(-6, 3, 50), rng.normal(size=50)
    alpha = weight / np.sqrt(variance + 1e-5)
    bias = alpha * mean * (cancelling == "bias")
    layer = nn.BatchNorm1d(50).to(dtype)
    filled(layer, running_mean=mean, running_var=variance, weight=weight, bias=bias)
    copying = filled(nn.Linear(50, 50, bias=False), weight=np.eye(50)).to(dtype)
    network, run = read_network(nn.Sequential(copying, layer))
    X = (mean * (cancelling == "input") + rng.normal(size=(200, 50))).astype(network.dtype)
    low, high = rounding_bounds(network, X)
    centred = (torch.tensor(X) - layer.running_mean) * (layer.running_var + layer.eps).rsqrt()
    for computed in (run(X), (centred * layer.weight + layer.bias).numpy(force=True)):
        assert ((low <= computed) & (computed <= high)).all()
    terms = abs(alpha * X) + abs(alpha * mean) + abs(bias)
    roundings = (high - low) / (np.finfo(network.dtype).eps * terms)
    assert 15 <= roundings.min() <= roundings.max() <= 30


def near_the_edge(rng):
    """Return equality through random layers that undo each other, with a slight margin."""
    mean = float(rng.choice([0, 1, 1e3, 1e6, 3e7]))
    shifted = filled(nn.Linear(4, 4), weight=RELATION.default_matrix(), bias=mean)
    variance = rng.uniform(0.1, 9, 4)
    layers = [
        shifted,
        filled(nn.BatchNorm1d(4), running_mean=mean, running_var=variance, weight=variance**0.5),
        nn.LeakyReLU(float(rng.choice([0, 0.01, 0.5, -1])), inplace=True),
        nn.Dropout(),
    ]
    step = 1 - layers[2].negative_slope
    threshold = step * (rng.integers(2) + rng.choice([-1, 1]) * 10 ** rng.uniform(-7, 0))
    layers.append(filled(nn.Linear(4, 1), weight=-1, bias=threshold))
    return nn.Sequential(*layers).eval()


def test_verdicts_near_the_edge_agree_with_brute_force():
    rng, statuses = np.random.default_rng(0), []
    for _ in range(80):
        model = near_the_edge(rng)
        wrong = np.where(HOLDS, 1, -1) * outputs(model, BITS)[:, 0] <= 0
        verdict = rp.verify(model, RELATION)
        statuses.append(verdict.status)
        assert (verdict.status == "refuted") == wrong.any()
        assert not wrong.any() or verdict.counterexample.tolist() in BITS[wrong].tolist()
    assert min(statuses.count(status) for status in ("proved", "refuted", "unknown")) >= 5


def test_verdicts_on_a_rule_about_random_modules_agree_with_brute_force():
    rng, statuses = np.random.default_rng(1), []
    X = np.array(list(itertools.product(range(-2, 3), repeat=4)), float)
    X = X[X[:, 0] >= X[:, 1]]
    domain = {f"x{i}": [-2, -1, 0, 1, 2] for i in range(4)}
    for _ in range(30):
        model = nn.Sequential(random_module(rng), nn.Linear(2, 1))
        model.to(next(model.parameters()))
        with torch.no_grad():  # The worst row comes to lie just on either side of the boundary.
            margin = rng.choice([-1, 1]) * 10 ** rng.uniform(-7, -1)
            model[1].bias += margin - outputs(model, X).min()
        verdict = rp.verify(model, when="x0 >= x1", then=1, domain=domain)
        statuses.append(verdict.status)
        if verdict.status == "refuted":
            assert outputs(model, verdict.counterexample[None]) <= 0
        elif verdict.status == "proved":
            assert (outputs(model, X) > 0).all()
        else:
            assert abs(margin) < 1e-4
    assert min(statuses.count(status) for status in ("proved", "refuted")) >= 5


def equality(*ending, bias=0.5):
    compared = filled(nn.Linear(4, 4), weight=RELATION.default_matrix(), bias=0)
    readout = filled(nn.Linear(4, 2), weight=[[-1] * 4, [0] * 4], bias=[bias, 0])
    return nn.Sequential(compared, nn.ReLU(), readout, *ending).eval()


@pytest.mark.parametrize("squash", [nn.Softmax(1), nn.LogSoftmax(-1), nn.Sigmoid()])
def test_a_verdict_behind_a_softmax_or_sigmoid_says_that_it_is_about_the_logits(squash):
    for claim in ({"relation": RELATION}, {"when": "x0 == x2 and x1 == x3", "then": 0}):
        verdict = rp.verify(equality(squash), **claim)
        assert verdict.status == "proved"
        assert f"logits that the final {type(squash).__name__} reads" in str(verdict)
    assert rp.verify(equality(squash, bias=1.5), RELATION).status == "refuted"
    assert "logits" not in str(rp.verify(equality(), RELATION))


@pytest.mark.parametrize(("size", "status"), [(1e30, "proved"), (1e37, "unknown")])
def test_nothing_is_proved_where_a_step_within_a_batch_norm_may_overflow(size, status):
    huge = filled(nn.Linear(4, 4), weight=size * RELATION.default_matrix(), bias=0)
    # α is 1e-7, but a kernel may multiply by the weight first.
    layer = filled(nn.BatchNorm1d(4), running_var=1e20, weight=1e3)
    model = nn.Sequential(huge, layer, *equality(bias=0.5e-7 * size)[1:])
    assert rp.verify(model, RELATION).status == status


def test_a_module_in_training_mode_is_refused_and_left_as_it_was():
    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
    before = copy.deepcopy(model.state_dict())
    with pytest.raises(InputError, match=r"model\[1\], a BatchNorm1d, is in training.*\.eval\(\)"):
        read_network(model)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert model[1].training


REFUSED = {
    "no running statistics": lambda: equality(nn.BatchNorm1d(2, track_running_stats=False)),
    "Unit 1 of model.3. has weight 1e-35": lambda: equality(
        filled(nn.BatchNorm1d(2), weight=[1, 1e-35])
    ),
    "variance -1": lambda: equality(filled(nn.BatchNorm1d(2), running_var=-1)),
    "reads 3 values": lambda: equality(nn.BatchNorm1d(3)),
    "cannot be verified": lambda: torch.fx.symbolic_trace(equality()),
    "dim=0": lambda: equality(nn.Softmax(0)),
    "Softmax of one output": lambda: nn.Sequential(nn.Linear(4, 1), nn.Softmax(1)),
    "Sigmoid, can be verified only at the model's end": lambda: equality(nn.Sigmoid(), nn.ReLU()),
    "Flatten, can be verified only": lambda: equality(nn.Flatten(0), nn.Softmax(-1)),
    "Put it first": lambda: nn.Sequential(nn.ReLU(), rp.nn.MidFusion(RELATION, nn.Linear(4, 2))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_layer_that_a_proof_cannot_cover_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read_network(REFUSED[message]())
