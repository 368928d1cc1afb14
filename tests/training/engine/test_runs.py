import numpy as np
import pytest

import relprior as rp
from relprior.training.engine.kernel import run_epochs
from relprior.training.engine.layout import pack, pack_examples
from relprior.training.settings import Settings
from relprior.training.start import start_of
from relprior.training.trainers import choose_backend, train

X, y, X_test, y_test = rp.tasks.equality(10)


def settings(**changes):
    return Settings(**{"relation": rp.equality(10), "method": "erbp-l2", "hidden": 30} | changes)


def test_a_checkpoint_equals_a_run_that_stops_there():
    early, late = train(settings(epochs=5), X, y, checkpoints=[2, 5])
    for network, epochs in [(early, 2), (late, 5)]:
        (alone,) = train(settings(epochs=epochs), X, y)
        assert np.array_equal(network.layers[0].weight, alone.layers[0].weight)


def test_the_prior_learns_equality_and_stays_near_its_default():
    networks = [train(settings(seed=seed), X, y)[0] for seed in range(10)]
    assert np.mean([network.predict(X_test) == y_test for network in networks]) > 0.93
    assert abs(networks[0].layers[0].weight - rp.equality(10).default_matrix(30)).max() < 0.2


@pytest.mark.parametrize("backend", ["engine", "torch"])
def test_divergence_shows_in_the_weights(backend):
    unstable = settings(optimizer="sgd", lr=1, strength=30, epochs=1)
    (network,) = train(unstable, X[:60], y[:60], backend=backend)
    assert not network.finite


@pytest.mark.parametrize("adam", [True, False])
def test_decaying_weights_never_turn_denormal(adam):
    start = start_of(settings(strength=3), X, 2)
    machine = pack(start, settings(strength=3), 1)
    orders = np.tile(np.arange(750), (30, 1))
    examples = pack_examples(start.network, X, y, np.ones(len(y), X.dtype))
    run_epochs(machine, examples, orders, np.full(30, 0.01), adam)
    assert abs(machine.state[machine.state != 0]).min() >= np.finfo(np.float32).tiny
    assert np.float32(1e-38) / np.float32(100) > 0, "the process must still have its denormals"


def test_rows_that_do_not_fit_never_reach_the_kernel():
    with pytest.raises(rp.InputError, match=r"X has shape \(750, 19\)"):
        train(settings(), X[:, 1:], y)
    with pytest.raises(rp.InputError, match="from 0 to 1, not 1 to 2"):
        train(settings(), X, y + 1)


def test_auto_sends_other_devices_to_pytorch():
    assert [choose_backend("auto", device) for device in ("cpu", "cuda")] == ["engine", "torch"]
    with pytest.raises(rp.InputError, match="The engine runs on the CPU"):
        choose_backend("engine", "cuda")
