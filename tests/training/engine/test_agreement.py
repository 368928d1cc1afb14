"""The engine against the PyTorch reference, step for step."""

import numpy as np
import pytest

import relprior as rp
from relprior.prior.methods import METHODS
from relprior.training.settings import OPTIMIZERS, Settings
from relprior.training.trainers import train


def flat(network):
    return np.concatenate([array.ravel() for layer in network.layers for array in layer])


def assert_agree(settings, X, y, *, dtype=np.float64, tolerance=1e-8, classes=2):
    checkpoints = range(1, settings.epochs + 1)
    engine, reference = (
        train(settings, X, y, classes=classes, checkpoints=checkpoints, backend=name, dtype=dtype)
        for name in ("engine", "torch")
    )
    assert len(engine) == len(reference) == settings.epochs
    for ours, theirs in zip(engine, reference, strict=True):
        np.testing.assert_allclose(flat(ours), flat(theirs), atol=tolerance, rtol=0)
    moved = abs(flat(engine[-1]) - flat(settings.initial_network(classes, dtype)))
    assert moved.max() > 100 * tolerance


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture(params=OPTIMIZERS)
def settings(request, method):
    def make(**changes):
        usual = {"relation": rp.equality(5), "hidden": 19, "strength": 0.3, "epochs": 3}
        return Settings(method=method, optimizer=request.param, **usual | changes)

    return make


def test_each_single_step_agrees_in_float32(settings):
    X, y, *_ = rp.tasks.equality(5, train_size=1)
    assert_agree(settings(epochs=8), X, y, dtype=np.float32, tolerance=2e-6)


@pytest.mark.parametrize("batch_size", [1, 7, 1000])
def test_whole_epochs_agree_in_float64(settings, batch_size):
    X, y, *_ = rp.tasks.equality(5, train_size=29)
    assert_agree(settings(batch_size=batch_size), X, y)


@pytest.mark.parametrize("batch_size", [1, 6])
def test_deep_networks_agree_on_real_inputs_and_many_classes(settings, batch_size):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 37)), rng.integers(18, size=20)
    relation = rp.compare(range(17), range(36, 19, -1), 37)
    deep = settings(relation=relation, hidden=48, depth=3, batch_size=batch_size, epochs=2)
    assert_agree(deep, X, y, classes=18)


@pytest.mark.parametrize("method", ["tied"])
@pytest.mark.parametrize("strength", [0.3, 30])
@pytest.mark.parametrize("batch_size", [1, 7])
def test_the_two_level_prior_agrees_free_or_held(settings, strength, batch_size):
    X, y, *_ = rp.tasks.aba_abb(4, noise=0.05)
    on_items = settings(
        relation=rp.slots(3, 4), hidden=29, strength=strength, batch_size=batch_size
    )
    assert_agree(on_items, X, y)


@pytest.mark.parametrize("method", ["erbp-l1", "erbp-l2"])
def test_a_truncated_prior_with_the_mean_reduction_agrees(settings):
    X, y, *_ = rp.tasks.equality(5, train_size=20)
    assert_agree(settings(hidden=5, truncate=True, reduction="mean", strength=30), X, y)
