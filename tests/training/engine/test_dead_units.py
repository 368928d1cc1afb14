import numpy as np
import pytest

import relprior as rp
from relprior.training import engine
from relprior.training.engine.layout import BLOCKS, LIVE
from relprior.training.settings import Settings
from relprior.training.trainers import train

X, y, *_ = rp.tasks.equality(10, train_size=100)


def settings(**changes):
    usual = {"relation": rp.equality(10), "method": "standard", "hidden": 70, "epochs": 20}
    return Settings(lr=0.1, **usual | changes)


@pytest.mark.parametrize(
    "changes", [{}, {"method": "mid-fusion"}, {"depth": 2}, {"batch_size": 2, "epochs": 40}]
)
def test_setting_dead_units_aside_changes_no_weight(changes, monkeypatch):
    spared, set_aside = [], engine.set_aside_dead

    def watched(machine, inputs):
        set_aside(machine, inputs)
        spared.append(machine.layers[0, BLOCKS] - machine.layers[0, LIVE])

    monkeypatch.setattr(engine, "set_aside_dead", watched)
    (without,) = train(settings(**changes), X, y, dtype=np.float64)
    monkeypatch.setattr(engine, "set_aside_dead", lambda machine, inputs: None)
    (whole,) = train(settings(**changes), X, y, dtype=np.float64)
    assert max(spared) > 0
    for ours, theirs in zip(without.layers, whole.layers, strict=True):
        np.testing.assert_allclose(ours.weight, theirs.weight, atol=1e-6, rtol=0)
        np.testing.assert_allclose(ours.bias, theirs.bias, atol=1e-6, rtol=0)


def test_checkpoints_do_not_change_a_run_whose_units_die():
    *_, watched = train(settings(), X, y, checkpoints=range(1, 21))
    (alone,) = train(settings(), X, y)
    assert np.array_equal(watched.layers[0].weight, alone.layers[0].weight)
